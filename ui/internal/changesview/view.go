// Package changesview is the Changes pane: the files that the conversation
// changed, above the diff of the chosen one.
package changesview

import (
	"fmt"
	"slices"

	"github.com/copane/copane/internal/panes/changes"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/diffview"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
)

const (
	uncovered      = "What shell commands change is not listed here, and cannot be undone."
	uncoveredShort = "Shell changes are not covered."
	// minHeight is the least that has room for more than the diff.
	minHeight = 7
)

type view struct {
	pane.NoText
	host  pane.Host
	state *changes.Changes

	listing        *changes.Listing
	added, removed int
	list           pane.List
	file           *changes.File // nil when nothing has changed
	diff           *diffview.View
	focused        bool
	// The first rows of the list and of the diff, in the last frame.
	listTop, diffTop int
}

// New returns the pane's view.
func New(host pane.Host, state *changes.Changes) pane.Pane {
	return &view{host: host, state: state, listing: &changes.Listing{}}
}

func (v *view) Title() string {
	if n := len(v.state.Listing().Files); n > 0 {
		return fmt.Sprintf("Changes %d", n)
	}
	return "Changes"
}

// sync catches up with the state. The chosen file stays chosen, unless there
// is a change of the agent's to follow.
func (v *view) sync() {
	listing := v.state.Listing()
	if listing == v.listing {
		return
	}
	id, hunk := 0, -1
	if listing.Follow != v.listing.Follow {
		id, hunk = listing.Follow.File, listing.Follow.Hunk
	} else if v.file != nil {
		id = v.file.ID
	}
	v.listing, v.added, v.removed = listing, 0, 0
	for _, f := range listing.Files {
		v.added, v.removed = v.added+f.Diff.Added, v.removed+f.Diff.Removed
	}
	v.list.Resize(len(listing.Files))
	index := slices.IndexFunc(listing.Files, func(f *changes.File) bool { return f.ID == id })
	if index < 0 {
		index, hunk = v.list.Cursor, -1
	}
	v.choose(index)
	if hunk >= 0 {
		v.diff.Select(hunk)
	}
}

func (v *view) choose(index int) {
	if len(v.listing.Files) == 0 {
		v.file, v.diff = nil, nil
		return
	}
	v.list.Select(index)
	f := v.listing.Files[v.list.Cursor]
	if f == v.file {
		return
	}
	next := diffview.New(f.Path.Name, f.Diff)
	next.Lead = func(width int) []string { return lead(f, width) }
	next.Label = func(hunk int) string {
		if f.Hunks[hunk].Reworked {
			return theme.Warn.Paint("changed since")
		}
		return ""
	}
	if v.file != nil && v.file.ID == f.ID {
		next.Resume(v.diff)
	}
	v.file, v.diff = f, next
}

func (v *view) Draw(width, height int, focused bool) pane.Frame {
	if focused && !v.focused {
		v.host.Go(func() func() { v.state.Refresh(); return nil })
	}
	v.focused = focused
	v.sync()
	if v.file == nil {
		return pane.Frame{Rows: empty(width, height)}
	}
	var rows []string
	v.listTop = 0
	if height >= minHeight {
		rows, v.listTop = append(rows, v.header(width)), 1
		count, draw := len(v.listing.Files), func(i int) string { return v.row(i, width) }
		rows = append(rows, v.list.Draw(count, width, min(count, height/3), focused, draw)...)
	}
	if height > 1 {
		rows = append(rows, v.rule(width))
	}
	v.diffTop = len(rows)
	room := height - len(rows)
	if height < minHeight {
		return pane.Frame{Rows: append(rows, v.diff.Draw(width, room)...)}
	}
	rows = append(rows, v.diff.Draw(width, room-1)...)
	rows = append(rows, make([]string, height-1-len(rows))...)
	return pane.Frame{Rows: append(rows, footer(width))}
}

func empty(width, height int) []string {
	text := "No changes yet.\n\n" + theme.Muted.Paint("Each file that the agent edits appears here, where you can undo a hunk, a file or a turn.\n\n"+uncovered)
	rows := termtext.Wrap(text, width)
	return rows[:min(len(rows), height)]
}

func footer(width int) string {
	if width < len(uncovered) {
		return theme.Muted.Paint(termtext.Truncate(uncoveredShort, width))
	}
	return theme.Muted.Paint(uncovered)
}

func (v *view) header(width int) string {
	text := "1 file"
	if n := len(v.listing.Files); n > 1 {
		text = fmt.Sprintf("file %d/%d", v.list.Cursor+1, n)
	}
	return termtext.Spread(theme.Muted.Paint(text), diffview.Counts(v.added, v.removed), width)
}

func (v *view) row(index, width int) string {
	f := v.listing.Files[index]
	right := ""
	if len(f.Hunks) > 0 {
		right = diffview.Counts(f.Diff.Added, f.Diff.Removed)
	}
	if f.ByUser {
		right = theme.Muted.Paint("by you ") + right
	}
	cursor := "  "
	if index == v.list.Cursor {
		cursor = "▸ "
	}
	name := termtext.TruncateLeft(termtext.Line(f.Path.Name), width-termtext.Width(right)-len("> M  "))
	return termtext.Spread(cursor+letter(f.Status)+" "+name, right, width)
}

func letter(status changes.Status) string {
	switch status {
	case changes.Created:
		return theme.Good.Paint("A")
	case changes.Deleted:
		return theme.Bad.Paint("D")
	case changes.Renamed:
		return theme.Accent.Paint("R")
	}
	return theme.Warn.Paint("M")
}

func (v *view) rule(width int) string {
	right := ""
	if n := len(v.file.Hunks); n > 1 {
		right = theme.Muted.Paint(fmt.Sprintf("hunk %d/%d", v.diff.Hunk()+1, n))
	}
	name := termtext.TruncateLeft(termtext.Line(v.file.Path.Name), width-termtext.Width(right)-2)
	return diffview.Rule(theme.Bold.Paint(name), right, width)
}

// lead says what the diff does not.
func lead(f *changes.File, width int) []string {
	var rows []string
	say := func(text string) {
		rows = append(rows, termtext.Wrap(theme.Muted.Paint(termtext.Line(text)), width)...)
	}
	switch {
	case f.Status == changes.Deleted:
		say("Deleted.")
	case f.Status == changes.Created && len(f.Hunks) == 0:
		say("Created.")
	}
	if f.From != "" {
		say("Renamed from " + f.From + ".")
	}
	if f.Note != "" {
		say(f.Note)
	}
	return rows
}
