package ui

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/ui/internal/field"
	"github.com/copane/copane/ui/internal/input"
	"github.com/copane/copane/ui/internal/pane"
)

// putBackID is readline's Ctrl+Y. It shares that key with approving, and has it only after a cut.
const putBackID = "put_back"

// followsCut reports whether text was cut in the focused view, with only caret moves since.
func (m *model) followsCut() bool {
	return m.cutIn == m.focused() && (!m.composing() || m.composer.Can(composer.Yank))
}

// trackCut notes a key that the draft or a field took. before is what cutIn was until that key.
func (m *model) trackCut(view pane.View, key string, before pane.View) {
	cuts, moves := field.Cuts(key), field.Moves(key)
	if view == m.input {
		hasKey := func(id string) bool { return m.isKeyOf(id, key) }
		cuts, moves = slices.ContainsFunc(input.CutIDs, hasKey), slices.ContainsFunc(input.MoveIDs, hasKey)
	}
	if cuts || moves && before == view {
		m.cutIn = view
	}
}

func (m *model) putBack() {
	if m.composing() {
		m.composer.Do(composer.Yank)
	} else {
		m.focused().Key(tea.KeyPressMsg{Code: 'y', Mod: tea.ModCtrl})
	}
	if a := &m.approval; m.waits() {
		m.Say("What you cut is back. Nothing was decided.")
		if !a.shownAt.IsZero() {
			a.shownAt = time.Now() // a double press must not approve
		}
	}
}
