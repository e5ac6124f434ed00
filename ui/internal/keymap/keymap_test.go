package keymap

import (
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for key, want := range map[string]string{
		"G": "G", "+": "+", "Shift+Ctrl+K": "ctrl+shift+k", "ctrl++": "ctrl++", "F5": "f5",
		"ctlr+k": `did you mean "ctrl"?`, "alt+entre": `did you mean "enter"?`, "ctrl-k": "like ctrl+k", "": "not a key",
	} {
		got, err := Parse(key)
		if err == nil && got != want || err != nil && (len(want) < 9 || !strings.Contains(err.Error(), want)) {
			t.Errorf("Parse(%q) = %q, %v; want %q", key, got, err, want)
		}
	}
}
