package changesview

import (
	"fmt"

	"github.com/copane/copane/internal/panes/changes"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/diffview"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
)

// previewRows is shared among the diffs of a preview, which is painted whole.
const (
	previewRows    = 1200
	minPreviewRows = 8
)

func (v *view) undoCommands() []pane.Command {
	// The preview is made away from the interface, so it works from copies.
	undo := func(preview func(f *changes.File, hunk int) *changes.Undo) func() {
		return func() {
			f, hunk := v.file, 0
			if f != nil {
				hunk = v.diff.Hunk()
			}
			v.host.Go(func() func() {
				u := preview(f, hunk)
				return func() { ConfirmUndo(v.host, u, nil) }
			})
		}
	}
	return []pane.Command{
		{ID: "changes.undo_hunk", Title: "Undo the hunk", Keys: []string{"u"}, Hint: "undo hunk", Run: undo(v.state.UndoHunk)},
		{ID: "changes.undo_file", Title: "Undo the changes to the file", Keys: []string{"U"}, Hint: "undo file",
			Run: undo(func(f *changes.File, _ int) *changes.Undo { return v.state.UndoFile(f) })},
		{ID: "changes.undo_turn", Title: "Undo the turn that made the hunk", Keys: []string{"t"}, Hint: "undo turn",
			Run: undo(func(f *changes.File, hunk int) *changes.Undo {
				if hunk < len(f.Hunks) {
					return v.state.UndoTurn(f.Hunks[hunk].Turn)
				}
				return v.state.UndoTurn(f.Turn)
			})},
		{ID: "changes.undo_last_turn", Title: "Undo the last turn's changes", Keys: []string{"T"},
			Enabled: func() bool { return v.state.Listing().LastTurn != 0 },
			Run:     undo(func(*changes.File, int) *changes.Undo { return v.state.UndoTurn(v.state.Listing().LastTurn) })},
	}
}

// ConfirmUndo shows what an undo would do, and does it if the user agrees.
// A file that clashes is shown and left alone. done, which may be nil, runs once the undo is made.
func ConfirmUndo(host pane.Host, u *changes.Undo, done func()) {
	if len(u.Clashes) > 0 && len(u.Steps) > 0 {
		const intro = "These files clash with later work, and would stay as they are. The others can be undone."
		host.Confirm("Cannot undo all: there is a clash", "preview the others", preview(intro, u.Clashes), func() {
			host.Go(func() func() {
				rest := u.Rest()
				return func() { ConfirmUndo(host, rest, done) }
			})
		})
		return
	}
	if len(u.Clashes) > 0 {
		const intro = "Nothing was undone, so that no later work is lost. Hunks that do not clash can be undone one at a time."
		host.Confirm("Cannot undo: there is a clash", "", preview(intro, u.Clashes), nil)
		return
	}
	if len(u.Steps) == 0 {
		host.Say("There is nothing to undo.")
		return
	}
	const intro = "Your own edits stay, as does whatever shell commands changed. After the undo:"
	host.Confirm(termtext.Line(u.Title), "undo", preview(intro, u.Steps), func() {
		pane.Try(host, u.Apply, func() {
			host.Say("Undone. The agent will be told.")
			if done != nil {
				done()
			}
		})
	})
}

// preview returns a dialog's body.
func preview(intro string, steps []changes.Step) func(width int) []string {
	return func(width int) []string {
		rows := termtext.Wrap(theme.Muted.Paint(intro), width)
		for _, step := range steps {
			rows = append(rows, "")
			rows = append(rows, termtext.Wrap(theme.Bold.Paint(termtext.Line(step.Name))+": "+termtext.Line(step.Text), width)...)
			if step.Diff == nil {
				continue
			}
			head, more := diffview.Head(step.Name, step.Diff, width, max(previewRows/len(steps), minPreviewRows))
			rows = append(rows, head...)
			if more > 0 {
				rows = append(rows, theme.Muted.Paint(termtext.Truncate(fmt.Sprintf("… and %d more lines", more), width)))
			}
		}
		return rows
	}
}
