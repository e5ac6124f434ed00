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
func (v *chatView) followsCut() bool {
	return v.cutIn == v.focused() && (!v.composing() || v.composer.Can(composer.Yank))
}

// trackCut notes a key that the draft or a field took. before is what cutIn was until that key.
func (v *chatView) trackCut(view pane.View, key string, before pane.View) {
	cuts, moves := field.Cuts(key), field.Moves(key)
	if view == v.input {
		hasKey := func(id string) bool { return v.isKeyOf(id, key) }
		cuts, moves = slices.ContainsFunc(input.CutIDs, hasKey), slices.ContainsFunc(input.MoveIDs, hasKey)
	}
	if cuts || moves && before == view {
		v.cutIn = view
	}
}

func (v *chatView) putBack() {
	if v.composing() {
		v.composer.Do(composer.Yank)
	} else {
		v.focused().Key(tea.KeyPressMsg{Code: 'y', Mod: tea.ModCtrl})
	}
	if a := &v.approval; v.waits() {
		v.Say("What you cut is back. Nothing was decided.")
		if !a.shownAt.IsZero() {
			a.shownAt = time.Now() // a double press must not approve
		}
	}
}
