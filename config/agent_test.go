package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/copane/copane/internal/text/textfile"
)

const minimal = "name: A\nsystemPrompt: B\n"

func proposing(schema string) string {
	return minimal + "clientProposals:\n- name: propose\n  description: d\n  inputSchema: " + schema + "\n"
}

func TestFaultsOfADefinitionNameTheirLine(t *testing.T) {
	many := minimal + "clientProposals:\n"
	for i := range maxProposals + 1 {
		many += fmt.Sprintf("- {name: p%d, description: %s, inputSchema: {type: object}}\n", i, strings.Repeat("d", 9000))
	}
	for text, wants := range map[string][]string{
		"":                               {":1: a name is needed", ":1: a prompt is needed"},
		minimal + "tools:\n":             {":3: tools is empty"},
		minimal + "skills: [../a, b, b]": {`:3: "../a" is not a name`, "listed twice"},
		minimal + "requiredReferences:\n- {kind: skil, id: a}\n- {kind: subagent, id: a}\nrequiredMcpServers: [x]": {
			`:4: "skil" is not a kind`, `:5: "a" is required, but not listed`, ":6: \"x\" is required",
		},
		many:                        {"the limit is 64", "the limit is 512 KiB"},
		proposing("{type: string}"): {`:6: an inputSchema with "type: object"`},
		proposing("{type: object, $ref: x, properties: {pattern: {format: date, default: 1, pattern: a}}}"): {`"$ref"`, `"format"`, `"default"`, `"pattern" is not supported`},
		proposing("{type: object, const: !env HOME}"):                                                       {"not plain data"},
		proposing("&a {type: object, items: *a}"):                                                           {"more than 32 deep"},
		proposing("{enum: [" + strings.Repeat("1,", maxSchemaNodes) + "]}"):                                 {"more than 10000 values"},
		proposing("{title: " + strings.Repeat("a", maxSchemaBytes) + "}"):                                   {"over 128 KiB"},
		proposing("{type: object}") + "- {name: propose, description: " + strings.Repeat("é", 32_001) + "}": {":7: another proposal", "this has 32001"},
	} {
		_, err := ParseAgent("a.yaml", []byte(text))
		for _, want := range wants {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%.120q: want %q, got %.600v", text, want, err)
			}
		}
	}
}

func TestAliasesCannotMultiplyAFile(t *testing.T) {
	again := strings.Repeat(", *a", 5000)
	for name, text := range map[string]string{
		"lists":   "mode: voice\nvoice: {procedures: [&a {toolAliases: [" + strings.Repeat("x, ", 5000) + "x]}" + again + "]}",
		"text":    "skills: [&a " + strings.Repeat("x", 100_000) + again + "]",
		"schemas": "clientProposals: [&a {inputSchema: {enum: [" + strings.Repeat("1, ", 9000) + "1]}}" + again + "]",
	} {
		if _, err := ParseAgent("a.yaml", []byte(minimal+text)); err == nil || !strings.HasPrefix(err.Error(), "a.yaml:1: with its aliases written out") {
			t.Errorf("%s: %.200v", name, err)
		}
	}
}

func TestMarkdownAsPeopleSaveItGivesTheSameAgent(t *testing.T) {
	text := "---\nname: Zoë\ntools: read_file, run\n---\nLook.\n---\nTwice.\n"
	for _, encoding := range []textfile.Encoding{textfile.UTF8, textfile.UTF8BOM, textfile.UTF16LE} {
		data, _ := encoding.Encode(strings.ReplaceAll(text, "\n", "\r\n"))
		a, err := ParseAgent("a.md", data)
		if err != nil || a.Name != "Zoë" || a.SystemPrompt != "Look.\n---\nTwice." || !slices.Equal(a.Tools, []string{"read_file", "run"}) {
			t.Errorf("%s: %+v, %v", encoding, a, err)
		}
	}
}

type published struct {
	Properties  map[string]published
	Definitions map[string]published
	Items       *published
	AnyOf       []published
}

func TestThePublishedSchemaHasEveryField(t *testing.T) {
	var root published
	if err := json.Unmarshal([]byte(AgentSchema()), &root); err != nil {
		t.Fatal(err)
	}
	p := root.Properties
	for value, schema := range map[any]published{
		&Agent{}: root, &AgentModel{}: p["model"], &Sandbox{}: p["sandbox"].AnyOf[1],
		&Dependency{}: *p["requiredReferences"].Items, &Proposal{}: *p["clientProposals"].Items,
	} {
		want := slices.Sorted(maps.Keys(fieldsOf(reflect.ValueOf(value).Elem())))
		if got := slices.Sorted(maps.Keys(schema.Properties)); !slices.Equal(got, want) {
			t.Errorf("%T: the schema has %v, want %v", value, got, want)
		}
	}
	keywords := slices.Sorted(slices.Values(append([]string{dialectKeyword}, schemaKeywords...)))
	if got := slices.Sorted(maps.Keys(root.Definitions["schema"].Properties)); !slices.Equal(got, keywords) {
		t.Errorf("the schema allows the keywords %v", got)
	}
}

func FuzzParseAgent(f *testing.F) {
	f.Add(proposing("{type: object, properties: {a: {enum: [1, null, x]}}}"))
	f.Add("---\n" + minimal + "sandbox: {write: .}\n---\n")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = ParseAgent("a.md", []byte(text))
		_, _ = ParseFunction("a.yaml", []byte(text))
		_, _ = ParseSkill("SKILL.md", []byte(text))
		a, err := ParseAgent("a.yaml", []byte(text))
		for _, p := range a.ClientProposals {
			if err == nil && !json.Valid(p.InputSchema) {
				t.Errorf("the schema is not JSON: %s", p.InputSchema)
			}
		}
	})
}

func TestASchemasDialectIsIgnored(t *testing.T) {
	a, err := ParseAgent("a.yaml", []byte(proposing(`{$schema: "http://localhost/any", type: object, properties: `+
		`{$schema: {const: {$schema: kept}}, list: {items: {$schema: draft-04, type: string}}}}`)))
	if err != nil {
		t.Fatal(err)
	}
	const want = `{"type":"object","properties":{"$schema":{"const":{"$schema":"kept"}},` +
		`"list":{"items":{"type":"string"}}}}`
	if got := string(a.ClientProposals[0].InputSchema); got != want {
		t.Errorf("got %s", got)
	}
}
