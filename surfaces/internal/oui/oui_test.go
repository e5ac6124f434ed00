package oui

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gowebpki/jcs"
)

func mustParse(t *testing.T, text string) Value {
	t.Helper()
	v, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestEncodePrintsAsJavaScriptButKeepsIDs(t *testing.T) {
	for text, want := range map[string]string{
		`{"b":1, "10":2, "a":3, "2":4, "b":5}`: `{"2":4,"10":2,"b":5,"a":3}`,
		`[-0, 2.50, 3e0, 1e21, 0.0000001]`:     `[0,2.5,3,1e+21,1e-7]`,
		`"<\u2028\/\u0001\n"`:                  "\"<\u2028/\\u0001\\n\"",
		`9007199254740993`:                     `9007199254740993`,
	} {
		if got := string(Encode(mustParse(t, text))); got != want {
			t.Errorf("Encode(%s) = %s, want %s", text, got, want)
		}
	}
}

func TestArgsHashIgnoresSpellingButNotValues(t *testing.T) {
	hash := func(text string) string { return ArgsHash(mustParse(t, text)) }
	if hash(`{"a":1.0,"b":"\u0078"}`) != hash(`{ "b":"x", "a":1 }`) || hash(`{"a":1}`) == hash(`{"a":"1"}`) {
		t.Error("the hash does not follow the value")
	}
}

func TestParseExactRefusesWhatHasNoCanonicalForm(t *testing.T) {
	for _, text := range []string{`1e400`, `"\udc00"`, `{"\ud800\u0041":1}`, "\"\xff\"", `{"a":`, ``} {
		if _, err := ParseExact([]byte(text)); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestClipNeverSplitsAPair(t *testing.T) {
	if got := Clip("ab😀😀", 4); got != "ab…" {
		t.Errorf("got %q", got)
	}
}

func TestSummaryListsRequiredParamsFirst(t *testing.T) {
	schema := mustParse(t, `{"properties":{"n":{"type":"integer","minimum":1},"tags":{"type":"array","items":{"enum":["a","b"]}}},"required":["tags"]}`)
	if got, want := SummarizeInput(AsObject(schema)), "tags: list of a|b, n?: integer ≥1"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFitCutsAListOfListsAndLeavesItsArgument(t *testing.T) {
	const text = `{"s":{"o":[[1],[2],[3],[4],[5],[6,7,8,9,10,11]]}}`
	all := AsObject(mustParse(t, text))
	fitted, cuts := Fit(all, 40)
	want := []Cut{{Surface: "s", Observation: "o", Kind: "list", Total: 6, Kept: 5}}
	if got := string(Encode(fitted)); got != `{"s":{"o":[[1],[2],[3],[4],[5]]}}` || !slices.Equal(cuts, want) {
		t.Errorf("got %s and %v", got, cuts)
	}
	if string(Encode(all)) != text {
		t.Error("the argument changed")
	}
}

func TestShrinkCutsALongStringBeforeAShortList(t *testing.T) {
	v := AsObject(Shrink(mustParse(t, `{"open":["a","b"],"text":"`+strings.Repeat("x", 5000)+`"}`), 700))
	if len(v.List("open")) != 2 || len(v.Text("text")) != 500 {
		t.Errorf("got %s", Encode(v))
	}
}

func TestAttachmentsMayBeParamsOrListsOfThem(t *testing.T) {
	const file = `{"type":"string","format":"oui-attachment"}`
	schema := AsObject(mustParse(t, `{"properties":{"one":`+file+`,"many":{"type":"array","items":`+file+`},"deep":{"properties":{"f":`+file+`}}}}`))
	if got := AttachmentInputs(schema); len(got) != 2 || got[0].Param != "one" || got[1].Param != "many" {
		t.Errorf("inputs: %v", got)
	}
	if got := MisplacedAttachments(schema); !slices.Equal(got, []string{"deep.f"}) {
		t.Errorf("misplaced: %v", got)
	}
}

func FuzzParseAgreesWithOtherReaders(f *testing.F) {
	for _, seed := range []string{`{"a":[1,2.5e3,"\ud83d\ude00\n"],"1":{"":null}}`, ` true `, `"\\u"`, `[[],{}]`, `-0`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		v, err := ParseExact(text)
		if err != nil {
			return
		}
		var want any
		if err := json.Unmarshal(text, &want); err != nil || !reflect.DeepEqual(Plain(v), want) {
			t.Fatalf("read %#v, want %#v (%v)", Plain(v), want, err)
		}
		if want, err := jcs.Transform(text); err == nil && string(Canonical(v)) != string(want) {
			t.Fatalf("canonical form %s, want %s", Canonical(v), want)
		}
	})
}
