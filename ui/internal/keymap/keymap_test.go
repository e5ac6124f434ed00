package keymap

import (
	"strings"
	"testing"

	"github.com/copane/copane/ui/internal/pane"
)

func TestTheUsersBindingOutranksADefault(t *testing.T) {
	ran := ""
	commands := []pane.Command{{ID: "a", Keys: []string{"f5"}, Run: func() { ran = "a" }}, {ID: "b", Run: func() { ran = "b" }}}
	if (Map{"b": {"f5"}}).Run(commands, "f5"); ran != "b" {
		t.Errorf("%q ran", ran)
	}
}

func TestParse(t *testing.T) {
	for key, want := range map[string]string{
		"G": "G", "+": "+", "Shift+Ctrl+K": "ctrl+shift+k", "ctrl++": "ctrl++", "F5": "f5", "shift+g": "G", "Shift+Up": "shift+up", " ": "space",
		"ctlr+k": `did you mean "ctrl"?`, "alt+entre": `did you mean "enter"?`, "ctrl-k": "like ctrl+k", "": "not a key",
	} {
		got, err := Parse(key)
		if err == nil && got != want || err != nil && (len(want) < 9 || !strings.Contains(err.Error(), want)) {
			t.Errorf("Parse(%q) = %q, %v; want %q", key, got, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, key := range []string{"Shift+Ctrl+K", "ctrl++", "shift+é", "++", "alt+ "} {
		f.Add(key)
	}
	f.Fuzz(func(t *testing.T, written string) {
		key, err := Parse(written)
		if again, refusal := Parse(key); err == nil && (refusal != nil || again != key) {
			t.Errorf("%q is read as %q, and that as %q, %v", written, key, again, refusal)
		}
	})
}
