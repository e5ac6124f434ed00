package ui

import (
	"slices"
	"strings"
	"time"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"github.com/copane/copane/ui/internal/pane"
)

// strayPause is the gap between two keys that ends a run of typing.
const strayPause = time.Second

// dropsStray reports whether a key is part of words typed where there is no field.
// A letter that is no command gives them away. The letters after it then run
// no command, and the Enter that ends them confirms nothing.
// last is when the previous key was dropped, or zero if it was not.
func (v *chatView) dropsStray(msg tea.KeyPressMsg, last time.Time, tables ...[]pane.Command) bool {
	key := msg.String()
	if key == "enter" && !last.IsZero() {
		v.Say("Text cannot be typed here, so that enter did nothing.")
		return true
	}
	if msg.Text == "" && key != "backspace" {
		return false
	}
	commands := slices.Concat(tables...)
	i := slices.IndexFunc(commands, func(c pane.Command) bool {
		return slices.Contains(v.keys.Keys(c), key) && c.Applies()
	})
	typing := time.Since(last) < strayPause
	if typing && i >= 0 && commands[i].Motion {
		v.strayAt = last
		return false
	}
	if !typing && (i >= 0 || !strings.ContainsFunc(msg.Text, unicode.IsLetter)) {
		return false
	}
	v.strayAt = time.Now()
	v.Say("Text cannot be typed here. " + v.KeyOf("escape") + " leaves.")
	return true
}
