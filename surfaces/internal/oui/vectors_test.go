package oui

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"testing"
)

// vectorsFile holds the reference implementation's outputs, and lies beside the repository.
const vectorsFile = "../../../../shared/reference/oui-vectors.json"

// A vector is one case. Its check returns what to compare with "expected".
type vector struct {
	*testing.T
	*Object
}

var vectorChecks = map[string]func(vector) Value{
	"canonicalJson": func(v vector) Value {
		value, err := ParseExact([]byte(v.Text("json")))
		return v.unlessRefused(string(Canonical(value)), err)
	},
	"argsHash": func(v vector) Value {
		value, err := ParseExact([]byte(v.Text("json")))
		return v.unlessRefused(ArgsHash(value), err)
	},
	"jsonBytes": func(v vector) Value { return valueOf(v, Size(v.parsed("json"))) },
	// copane sends manifests in full, so of an index it makes only the summaries and the hash of the whole.
	"definitionHash": func(v vector) Value {
		v.expect("sortedJson", sortedJSON(v.parsed("actionJson")))
		return fnv1a64(sortedJSON(v.parsed("actionJson")))[:8]
	},
	"indexEntry": func(v vector) Value {
		action, entry := v.object("actionJson"), &Object{}
		for key, value := range v.Object.Object("expected").All() {
			entry.Set(key, value)
		}
		entry.Set("description", SummarizeAction(action.Text("description"), action.Text("title")))
		entry.Set("input", SummarizeInput(action.Object("input")))
		return entry
	},
	"surfaceIndex": func(v vector) Value {
		v.expect("expectedSurfacesHash", SurfacesHash([]Value{v.Get("expected")}))
		return v.Get("expected")
	},
	"surfacesHash": func(v vector) Value {
		v.expect("sortedJson", sortedJSON(v.parsed("surfacesJson")))
		return SurfacesHash(v.parsed("surfacesJson").([]Value))
	},
	"firstSentence": func(v vector) Value { return FirstSentence(v.Text("text")) },
	"withoutTitleLeadIn": func(v vector) Value {
		return withoutTitleLeadIn(v.Text("description"), v.Text("title"))
	},
	"summarizeInput": func(v vector) Value { return SummarizeInput(v.object("schemaJson")) },
	"fitObservations": func(v vector) Value {
		fitted, cuts := Fit(v.object("observationsJson"), int(v.Get("budget").(Number).Float()))
		return valueOf(v, map[string]any{"observations": json.RawMessage(Encode(fitted)), "cuts": cuts})
	},
	"atPointer": func(v vector) Value {
		part, found, err := At(v.parsed("valueJson"), v.Text("pointer"))
		if err == nil {
			v.expect("found", found)
		}
		return v.unlessRefused(part, err)
	},
	"isAttachmentId": func(v vector) Value { return IsAttachmentID(v.Get("value")) },
	"acceptsMediaType": func(v vector) Value {
		schema := &Object{}
		schema.Set("x-oui-attachment", v.Get("input"))
		return AttachmentInput{MediaTypes: mediaTypes(schema)}.Accepts(v.Text("mediaType"))
	},
	"misplacedAttachmentInputs": func(v vector) Value {
		return valueOf(v, MisplacedAttachments(v.object("schemaJson")))
	},
}

func TestAgreesWithTheReferenceVectors(t *testing.T) {
	text, err := os.ReadFile(vectorsFile)
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the vectors are not beside this repository")
	}
	if err != nil {
		t.Fatal(err)
	}
	checked, quirks := 0, 0
	for group, cases := range AsObject(mustParse(t, string(text))).All() {
		check, covered := vectorChecks[group]
		if !covered {
			if group != "about" {
				t.Errorf("nothing checks the group %s", group)
			}
			continue
		}
		for _, c := range cases.([]Value) {
			if AsObject(c).Get("quirk") == true {
				quirks++
				continue
			}
			checked++
			t.Run(group+"/"+AsObject(c).Text("name"), func(t *testing.T) {
				v := vector{t, AsObject(c)}
				v.expect("expected", check(v))
			})
		}
	}
	if t.Logf("%d cases checked, %d quirks left out", checked, quirks); checked == 0 {
		t.Error("the file has no cases")
	}
}

// unlessRefused checks that exactly the cases marked "error" fail. Those expect nothing.
func (v vector) unlessRefused(got Value, err error) Value {
	if refused := v.Get("error") == true; refused != (err != nil) {
		v.Fatalf("error = %v, want refusal: %v", err, refused)
	}
	if err != nil {
		return nil
	}
	return got
}

func (v vector) expect(field string, got Value) {
	if got, want := string(Canonical(got)), string(Canonical(v.Get(field))); got != want {
		v.Errorf("%s:\n got %s\nwant %s", field, got, want)
	}
}

func (v vector) parsed(field string) Value   { return mustParse(v.T, v.Text(field)) }
func (v vector) object(field string) *Object { return AsObject(v.parsed(field)) }

func valueOf(v vector, native any) Value {
	text, err := json.Marshal(native)
	if err != nil {
		v.Fatal(err)
	}
	return mustParse(v.T, string(text))
}
