package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const voiceHead = "name: Desk\nsystemPrompt: Help.\nmode: voice\n"

func wantFault(t *testing.T, text string, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s\ngives %v, want %q", text, err, want)
	}
}

func TestVoiceSettingsAreRefusedAtTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"language: English":                                ":2: \"English\" is not a language code",
		"voice: --help":                                    ":2: \"--help\" is not the name of a voice",
		"record: sox -d -":                                 ":2: no shell reads voice.record",
		"play: [aplay]":                                    ":2: play is for",
		"speak: {model: tts-1}":                            ":2: a model, a key and headers go with a base_url",
		"speak: {base_url: 'ws://a'}":                      ":2: voice.speak takes an http",
		"speak: {api_key: sk-1}":                           ":2: keys are not kept in this file",
		"speak: {api_key_env: sk-1}":                       ":2: api_key_env takes the name",
		"speak:\n    base_url: http://a\n    command: [b]": ":4: voice.speak takes a command or a base_url",
	} {
		path := filepath.Join(t.TempDir(), "config.yaml")
		if err := os.WriteFile(path, []byte("voice:\n  "+text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := Load(path)
		wantFault(t, text, err, want)
	}
}

func procedures(lines ...string) string {
	text := "voice:\n  procedures:\n"
	for _, line := range lines {
		text += "    - {name: N, instructions: I, " + line + "}\n"
	}
	return text
}

func TestVoiceDefinitionsAreRefusedAtTheirLine(t *testing.T) {
	const applies = "key: aa, activationDescription: now"
	for _, c := range [][2]string{
		{"subagents: []", ":4: subagents is only for text"},
		{"mcpServers: [a]", ":4: mcpServers is only for text"},
		{"managedFunctions: [a]", ":4: managedFunctions is only for text"},
		{"voice: {phoneNumber: '1'}", ":4: unknown key"},
		{"voice: {schemaVersion: '2'}", ":4: this copane reads only"},
		{"voice: {voice: ../x}", ":4: \"../x\" is not the name"},
		{"voice: {procedures: [{" + applies + ", source: {skillId: s}}]}", ":4: the skill s is not captured"},
		{procedures(applies, applies), ":7: another procedure has the key"},
		{procedures(applies, "key: bb"), ":7: nothing leads to bb"},
		{procedures(applies + ", subprocedures: [bb]"), `:6: "bb" is not under voice.procedures`},
		{procedures(applies + ", toolAliases: [bb]"), `:6: "bb" is not under voice.tools`},
		{procedures(applies+", subprocedures: [bb, bb]", "key: bb"), `:6: "bb" is listed twice`},
		{procedures(applies+", subprocedures: [bb]", "key: bb, subprocedures: [cc]", "key: cc, subprocedures: [bb]"), ":7: the procedures form a cycle, bb > cc > bb"},
		{"voice: {tools: [{alias: aa, function: f}, {alias: aa, function: g}]}", ":4: another tool has the alias"},
		{"voice: {tools: [{alias: aa, function: ../f}]}", `:4: "../f" is not a name`},
		{"voice: {tools: [{alias: aa, function: f, inputMappings: [{argument: a, parameter: p}, {argument: b, parameter: p}]}]}", ":4: each mapping needs a parameter"},
	} {
		_, err := ParseAgent("a.yaml", []byte(voiceHead+c[0]))
		wantFault(t, c[0], err, c[1])
	}
	_, err := ParseAgent("a.yaml", []byte("name: A\nsystemPrompt: B\nvoice: {language: en}"))
	wantFault(t, "a text agent", err, ":3: voice is only for")
}

func voiceOf(t *testing.T, text string) *Agent {
	t.Helper()
	a, err := ParseAgent("a.yaml", []byte(voiceHead+text))
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestOrderAndAWrittenHashDoNotCountButContentDoes(t *testing.T) {
	const top = "key: aa, activationDescription: now, subprocedures: "
	text := procedures(top+"[bb, cc]", "key: bb", "key: cc")
	first := voiceOf(t, text).Voice
	reordered := voiceOf(t, procedures("key: cc, contentHash: x, toolAliases: []", "key: bb", top+"[cc, bb]")).Voice
	edited := voiceOf(t, strings.Replace(text, "instructions: I", "instructions: J", 1)).Voice
	if first.Digest() != reordered.Digest() || first.Digest() == edited.Digest() {
		t.Errorf("digests: %s, reordered %s, edited %s", first.Digest(), reordered.Digest(), edited.Digest())
	}
	if p := edited.Procedures; p[0].ContentHash == p[1].ContentHash || p[1].ContentHash != p[2].ContentHash {
		t.Errorf("got %+v", p)
	}
}

func TestRenamesAreHeldAgainstTheSchemas(t *testing.T) {
	f := &Function{InputSchema: []byte(`{"properties":{"a":{},"b":{"properties":{"c":{}}}}}`), OutputSchema: []byte(`{}`)}
	for mappings, want := range map[string]string{
		"inputMappings: [{argument: b, parameter: a}, {argument: a, parameter: b}]": "<nil>",
		"inputMappings: [{argument: x, parameter: b.c}]":                            "not a top-level property",
		"inputMappings: [{argument: b, parameter: a}]":                              "would both be called",
		"inputMappings: [{parameter: a}]":                                           "no new name",
		"outputMappings: [{field: a, result: b}]":                                   "declares no properties",
	} {
		a := voiceOf(t, "voice: {tools: [{alias: aa, function: f, "+mappings+"}]}")
		if got := fmt.Sprint(a.CheckAlias(a.Voice.Tools[0], f, nil)); !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %q", mappings, got, want)
		}
	}
}
