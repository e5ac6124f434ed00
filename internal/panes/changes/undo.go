package changes

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/copane/copane/internal/text/diff"
)

// maxNoticeFiles is how many files a notice of an undo names.
const maxNoticeFiles = 20

// An Undo is a preview of taking changes back. Making one reads files.
type Undo struct {
	Title string // "Undo one hunk of a.go"
	// Steps is what Apply would do. With any Clashes, it does nothing at all.
	Steps   []Step
	Clashes []Step

	c         *Changes
	choose    func(*history) selection
	fileUndos []*fileUndo
}

// A Step is what an undo does to one file, or why it cannot.
type Step struct {
	Name string
	Text string // "line 4 put back", or "it is no longer there"
	// Diff is nil when there are no lines to show. For a clash, it leads from
	// the lines as the agent left them to the lines as they are.
	Diff *diff.Diff
}

// UndoHunk previews taking back one hunk. That of a created or deleted file is the whole file.
func (c *Changes) UndoHunk(f *File, hunk int) *Undo {
	if f.Status == Created || f.Status == Deleted || hunk >= len(f.Hunks) {
		return c.UndoFile(f)
	}
	return c.preview("Undo one hunk of "+f.Path.Name, func(h *history) selection {
		s := h.choose(func(r *record) bool { return h.seqs[0] == f.ID && r.Kind == kindEdit })
		s.Runs = slices.Compact(slices.Sorted(slices.Values(f.Hunks[hunk].runs)))
		return s
	})
}

// UndoFile previews taking back the agent's changes to a file. Where the user
// has deleted or renamed it, the undo goes one step: to that, or to just before.
func (c *Changes) UndoFile(f *File) *Undo {
	return c.preview("Undo the changes to "+f.Path.Name, func(h *history) selection {
		since := 0
		for i, r := range h.changes {
			if r.ByUser {
				since = r.Seq + oneIf(i < len(h.changes)-1)
			}
		}
		return h.choose(func(r *record) bool { return h.seqs[0] == f.ID && r.Seq >= since })
	})
}

// UndoTurn previews taking back all that is left of one turn.
func (c *Changes) UndoTurn(turn Turn) *Undo {
	return c.preview("Undo one turn", func(h *history) selection {
		return h.choose(func(r *record) bool { return r.Turn == turn })
	})
}

// UndoSince previews taking back all that the agent has changed from a moment on.
func (c *Changes) UndoSince(moment time.Time) *Undo {
	return c.preview("Undo the agent's changes since then", func(h *history) selection {
		return h.choose(func(r *record) bool { return !r.ByUser && !r.Time.Before(moment) })
	})
}

// Rest previews the undo without the files that clash.
func (u *Undo) Rest() *Undo {
	return u.c.preview(u.Title+", in part", func(h *history) selection {
		if slices.ContainsFunc(u.fileUndos, func(r *fileUndo) bool { return r.h == h && r.clash != nil }) {
			return selection{}
		}
		return u.choose(h)
	})
}

func (h *history) choose(wanted func(*record) bool) (s selection) {
	for _, r := range h.changes {
		if wanted(r) {
			s.Changes = append(s.Changes, r.Seq)
		}
	}
	return s
}

func (c *Changes) preview(title string, choose func(*history) selection) *Undo {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.planUndo(title, choose)
}

func (c *Changes) planUndo(title string, choose func(*history) selection) *Undo {
	u := &Undo{Title: title, c: c, choose: choose}
	for _, h := range c.histories {
		if s := choose(h); len(s.Changes) > 0 {
			u.fileUndos = append(u.fileUndos, c.planFileUndo(h, s))
		}
	}
	slices.SortStableFunc(u.fileUndos, func(a, b *fileUndo) int { return strings.Compare(a.h.name, b.h.name) })
	checkPlaces(u.fileUndos)
	for _, r := range u.fileUndos {
		if r.clash != nil {
			u.Clashes = append(u.Clashes, *r.clash)
		} else {
			u.Steps = append(u.Steps, r.step)
		}
	}
	return u
}

// checkPlaces finds the files that would come back to a name which is in use.
func checkPlaces(fileUndos []*fileUndo) {
	freed, claimed := map[string]bool{}, map[string]bool{}
	for _, r := range fileUndos {
		freed[r.from] = freed[r.from] || r.from != r.to
	}
	for _, r := range fileUndos {
		if r.clash != nil || r.to == "" || r.to == r.from {
			continue
		}
		if claimed[r.to] || !freed[r.to] && destinationExists(r.from, r.to) {
			r.refuse("another file has taken the name " + r.name)
		}
		claimed[r.to] = true
	}
}

// Apply does all of the undo or none, and only if that is still what the preview showed.
func (u *Undo) Apply() error {
	c := u.c
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.planUndo(u.Title, u.choose)
	switch {
	case len(now.Clashes) > 0:
		return fmt.Errorf("nothing was undone: %s: %s", now.Clashes[0].Name, now.Clashes[0].Text)
	case !slices.EqualFunc(now.fileUndos, u.fileUndos, (*fileUndo).equal):
		return errors.New("nothing was undone, as the files have changed since the preview: undo again to see a new one")
	case len(now.fileUndos) == 0:
		return nil
	}
	var pending []pendingRecord
	for _, r := range now.fileUndos {
		undone := &record{Kind: kindUndo, Path: r.name, Found: r.found, Undone: &r.selection}
		pending = append(pending, pendingRecord{r.h, undone, r.alters()})
	}
	if _, err := c.commit(pending, func(j *journal) error { return transact(j, now.fileUndos) }); err != nil {
		return err
	}
	c.publish()
	c.options.Notice(now.notice())
	return nil
}

// alters names the file that the last step of the reversal alters, makes or removes.
func (r *fileUndo) alters() string {
	if r.to == "" {
		return r.h.name
	}
	return r.name
}

func (r *fileUndo) equal(other *fileUndo) bool {
	return r.h == other.h && r.from == other.from && r.to == other.to && r.now.equal(other.now) && bytes.Equal(r.data, other.data)
}

func (u *Undo) notice() string {
	var b strings.Builder
	b.WriteString("The user undid changes to these files. Read them again before you edit them, and do not redo this unasked.")
	for _, step := range u.Steps[:min(len(u.Steps), maxNoticeFiles)] {
		fmt.Fprintf(&b, "\n%s: %s", step.Name, step.Text)
	}
	if more := len(u.Steps) - maxNoticeFiles; more > 0 {
		fmt.Fprintf(&b, "\nand %d more", more)
	}
	return b.String()
}
