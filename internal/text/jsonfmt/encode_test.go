package jsonfmt

import (
	"encoding/json"
	"testing"
)

func TestEncodersLeaveHTMLAndRawJSONAlone(t *testing.T) {
	value := map[string]any{"a": "<b> & c", "raw": json.RawMessage(`["<\u003c"]`)}
	if got, want := string(Raw(value)), `{"a":"<b> & c","raw":["<\u003c"]}`; got != want {
		t.Errorf("Raw = %s, want %s", got, want)
	}
	if got, err := Pretty([]string{"<"}); err != nil || string(got) != "[\n  \"<\"\n]\n" {
		t.Errorf("Pretty = %q, %v", got, err)
	}
	if data, err := Marshal(func() {}); err == nil || data != nil {
		t.Errorf("Marshal of a function = %q, %v", data, err)
	}
}

func TestEscapesKeepTheValue(t *testing.T) {
	const text = "é\x1b\x7f\u009b\u202e😀"
	for want, got := range map[string][]byte{
		`"é\u001b\u007f\u009b\u202e😀"`:                 ForTerminal(Raw(text)),
		`"\u00e9\u001b\u007f\u009b\u202e\ud83d\ude00"`: Escape(Raw(text), func(rune) bool { return true }),
	} {
		var back string
		if err := json.Unmarshal(got, &back); string(got) != want || err != nil || back != text {
			t.Errorf("got %s, want %s; it reads back as %q, %v", got, want, back, err)
		}
	}
}
