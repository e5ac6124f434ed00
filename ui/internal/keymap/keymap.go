// Package keymap joins the commands' default keys with the user's own.
package keymap

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/copane/copane/internal/text/suggest"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
)

// A Map holds the keys that replace a command's defaults, by its id.
type Map map[string][]string

// Keys returns the keys that run a command.
func (m Map) Keys(c pane.Command) []string {
	if keys, ok := m[c.ID]; ok {
		return keys
	}
	return c.Keys
}

// Key returns the key to name on screen for a command, or "" if it has none.
func (m Map) Key(c pane.Command) string {
	if keys := m.Keys(c); len(keys) > 0 {
		return keys[0]
	}
	return ""
}

// Run runs the first enabled command that has the key, and reports whether
// there was one. The user's own bindings come before any default.
func (m Map) Run(commands []pane.Command, key string) bool {
	i := m.bound(commands, key)
	if i < 0 {
		i = slices.IndexFunc(commands, func(c pane.Command) bool { return slices.Contains(m.Keys(c), key) && c.Applies() })
	}
	if i >= 0 {
		commands[i].Run()
	}
	return i >= 0
}

// Binds reports whether the user has given the key to one of the commands that applies now.
func (m Map) Binds(commands []pane.Command, key string) bool { return m.bound(commands, key) >= 0 }

func (m Map) bound(commands []pane.Command, key string) int {
	return slices.IndexFunc(commands, func(c pane.Command) bool { return slices.Contains(m[c.ID], key) && c.Applies() })
}

// Hints returns the painted hint of each command that has one and applies now.
func (m Map) Hints(commands []pane.Command) []string {
	var hints, seen []string
	for _, c := range commands {
		if key := m.Key(c); c.Hint != "" && key != "" && !slices.Contains(seen, key) && c.Applies() {
			hints, seen = append(hints, Hint(key, c.Hint)), append(seen, key)
		}
	}
	return hints
}

// Hint paints a key and what it does.
func Hint(key, does string) string { return key + " " + theme.Muted.Paint(does) }

// Join makes a row of as many hints as fit.
func Join(hints []string, width int) string {
	row := ""
	for _, hint := range hints {
		longer := strings.TrimPrefix(row+"  "+hint, "  ")
		if termtext.Width(longer) > width {
			break
		}
		row = longer
	}
	return row
}

var (
	modifiers = []string{"ctrl", "alt", "shift", "meta", "hyper", "super"}
	namedKeys = strings.Fields(`enter tab esc space backspace delete insert up down left right home end pgup pgdown
		f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12`)
)

// Parse returns a key as the terminal's events spell it: "Shift+Ctrl+K" is "ctrl+shift+k".
func Parse(key string) (string, error) {
	if rest, ok := strings.CutSuffix("+"+key, "+ "); ok {
		key = (rest + "+space")[1:]
	}
	if utf8.RuneCountInString(key) == 1 {
		return key, nil
	}
	lower := strings.ToLower(key)
	cut := strings.LastIndex(strings.TrimSuffix(lower, "+"), "+")
	name, held := lower[cut+1:], strings.FieldsFunc(lower[:cut+1], func(r rune) bool { return r == '+' })
	if utf8.RuneCountInString(name) != 1 && !slices.Contains(namedKeys, name) {
		return "", fmt.Errorf("%q is not a key; write one like ctrl+k, or %s", key, suggest.Hint(name, namedKeys))
	}
	for _, modifier := range held {
		if !slices.Contains(modifiers, modifier) {
			return "", fmt.Errorf("%q is not a modifier; %s", modifier, suggest.Hint(modifier, modifiers))
		}
	}
	held = slices.DeleteFunc(slices.Clone(modifiers), func(m string) bool { return !slices.Contains(held, m) })
	if capital := strings.ToUpper(name); slices.Equal(held, []string{"shift"}) && capital != name && !slices.Contains(namedKeys, name) {
		return capital, nil // it arrives as the text that it types
	}
	return strings.Join(append(held, name), "+"), nil
}

// Types reports whether a parsed key is one that comes up in typing a message.
func Types(key string) bool {
	plain := strings.TrimPrefix(key, "shift+")
	return key == "tab" || utf8.RuneCountInString(plain) == 1 || slices.Contains([]string{"enter", "space", "backspace"}, plain)
}
