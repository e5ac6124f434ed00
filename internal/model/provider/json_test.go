package provider

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

func agreeOn[T any](t *testing.T, data []byte) {
	t.Helper()
	var got, want T
	err, wantErr := unmarshal(data, &got), json.Unmarshal(data, &want)
	if wantErr == nil && (err != nil || !reflect.DeepEqual(got, want)) {
		t.Errorf("%s: got %+v, %v; want %+v", data, got, err, want)
	}
}

func TestEventsDecodeAsWithTheStandardLibrary(t *testing.T) {
	for _, d := range dialects {
		for _, event := range append(d.events(), d.unstreamed, d.overloaded,
			`{"choices":[{"delta":{"content":"\ud83d\ude00 \ud83d \u0000 \/ `+"\xe8\xb4"+`","tool_calls":[null,{"index":null}]},"message":null}],"usage":null}`,
			`{"Choices":[{"delta":{"content":null,"reasoning_details":[{"a":null}]}}],"delta":null,"error":null}`) {
			agreeOn[chatChunk](t, []byte(event))
			agreeOn[anthropicEvent](t, []byte(event))
			agreeOn[responsesEvent](t, []byte(event))
			agreeOn[relayReply](t, []byte(event))
		}
	}
}

func TestNestingWithoutEndIsRefused(t *testing.T) {
	if unmarshal([]byte(`{"a":`+strings.Repeat("[", maxEvent)), &chatChunk{}) == nil {
		t.Error("it was decoded")
	}
}

func FuzzValueText(f *testing.F) {
	for _, seed := range []string{`"a\n\ud83d\ude00\ud83dx"`, " null", "nul", `{"a":1}`, "\"\xff\"", `"a" b`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, value []byte) {
		var want string
		if json.Unmarshal(value, &want) != nil {
			want = string(value)
		}
		if got := valueText(value); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func FuzzGrowingJSON(f *testing.F) {
	f.Add(`{"a":["}\"\\",{}]} }`)
	f.Fuzz(func(t *testing.T, text string) {
		var g growingJSON
		for i := range min(len(text), 500) {
			if g.add(text[i : i+1]); g.whole() != json.Valid(g.text) {
				t.Fatalf("%q counts as whole: %v", g.text, g.whole())
			}
		}
	})
}
