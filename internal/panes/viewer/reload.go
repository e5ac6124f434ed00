package viewer

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/copane/copane/internal/workspace"
)

func (v *Viewer) filesChanged(paths []string) {
	doc := v.State().Doc
	if doc != nil && (slices.Contains(paths, doc.Path.Abs) || slices.Contains(paths, filepath.Dir(doc.Path.Abs))) {
		v.Reload()
	}
}

// Reload reads the open file again. The viewer does so itself where the file
// system reports changes.
func (v *Viewer) Reload() {
	for done := false; !done; {
		s := v.State()
		before := s.Doc
		if before == nil || before.IsPage() || s.largeAndUnchanged() {
			return
		}
		doc := v.reopen(before.Path, before)
		v.update(func() {
			done = v.doc == before
			if done {
				v.replace(doc)
			}
		})
	}
}

// reopen returns a file that was open before, or a note on why it cannot be read now.
func (v *Viewer) reopen(was workspace.Path, before *Document) *Document {
	// A link may have taken the file's place, and its target is what must be guarded.
	p, err := v.ws.Resolve(was.Abs)
	var doc *Document
	if err == nil {
		doc, err = openFile(p, before)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return &Document{Name: was.Name, Path: was, Note: "This file was deleted or moved."}
	case err != nil:
		return &Document{Name: was.Name, Path: was, Note: "This file cannot be read: " + workspace.Cause(err).Error()}
	}
	return doc
}

// largeAndUnchanged reports whether the open file is large and unchanged, so that to
// read it again would only lose its index.
func (s State) largeAndUnchanged() bool { return s.Doc.large && s.Problem == nil && s.Doc.isCurrent() }

func (d *Document) isCurrent() bool {
	info, err := os.Stat(d.Path.Abs)
	return err == nil && os.SameFile(info, d.info) && info.Size() == d.Size && info.ModTime().Equal(d.info.ModTime())
}

// replace takes a new version of the open document, and keeps the user's place in it.
func (v *Viewer) replace(doc *Document) {
	before := v.doc
	switch {
	case doc == before:
		return
	case doc.Path != before.Path:
		v.begin(doc, v.start(doc))
		return
	case v.goal != nil:
	case v.follows(doc):
		v.goal = new(v.place.around(End))
	case !doc.large:
		moved, place := lineMapping(before, doc), v.place
		top := moved(place.Top)
		place.Top, place.Bottom = top, top+place.Bottom-place.Top
		place.Cursor, place.Anchor = moved(place.Cursor), moved(place.Anchor)
		v.goal, v.mark = &place, Span{moved(v.mark.First), moved(v.mark.Last)}
	default:
		v.place.Rendered = false
	}
	v.cancelFill()
	v.doc, v.stale, v.problem = doc, doc.large, nil
	if doc.large {
		v.fill() // the old lines show until the new ones have been read
		return
	}
	v.window = doc.head
	v.finishSeek()
}

// follows reports whether the file was added to while the user was watching its end.
func (v *Viewer) follows(doc *Document) bool {
	lines, complete := v.doc.Count()
	p := v.place
	if !complete || doc.Size <= v.doc.Size || min(p.Cursor, p.Bottom) < lines || p.Anchor != 0 || p.Rendered || v.doc.Note != "" {
		return false
	}
	common := min(len(v.doc.head.Lines), len(doc.head.Lines))
	// The last line may have been half written.
	return slices.EqualFunc(v.doc.head.Lines[:common], doc.head.Lines[:common], func(before, after Line) bool {
		return after.Cut || strings.HasPrefix(after.Text, before.Text)
	})
}

// lineMapping returns a function from the number of a line before a change to its number after.
func lineMapping(from, to *Document) func(int) int {
	before, after := from.head.Lines, to.head.Lines
	shorter := min(len(before), len(after))
	head, tail := 0, 0
	for head < shorter && before[head] == after[head] {
		head++
	}
	for head+tail < shorter && before[len(before)-1-tail] == after[len(after)-1-tail] {
		tail++
	}
	return func(line int) int {
		switch {
		case line <= head || line > len(before) || from.large:
			return line
		case line > len(before)-tail:
			return line + len(after) - len(before)
		}
		return nearestRun(before, after, line-1) + 1
	}
}

// nearestRun looks in after for the lines that start at before[at]: first for
// a few together, as a blank line or a brace alone could be anywhere.
func nearestRun(before, after []Line, at int) int {
	for _, length := range []int{4, 2, 1} {
		run := before[at:min(at+length, len(before))]
		for distance := range max(len(after), at+1) {
			for _, i := range [...]int{at + distance, at - distance} {
				if i >= 0 && i+len(run) <= len(after) && slices.Equal(after[i:i+len(run)], run) {
					return i
				}
			}
		}
	}
	return at
}
