package changes

import (
	"bytes"
	"cmp"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/copane/copane/internal/text/diff"
	"github.com/copane/copane/internal/text/textfile"
)

// fileUndo is the part of an undo that affects one file.
type fileUndo struct {
	h         *history
	selection selection
	undone    []*record

	// from and to are where the file is and will be. Empty is nowhere.
	from, to string
	name     string // the history's name afterwards
	now      *entry // nil if the content plays no part
	data     []byte // the content afterwards
	found    []splice
	made     []madeFolder
	folders  []fs.FileMode // as in a record, for those on the way to `to`

	step  Step
	clash *Step
}

// A madeFolder is the folders from top down to file, to be removed if they are left empty.
type madeFolder struct{ top, file string }

func (r *fileUndo) refuse(reason string) { r.clash = &Step{Name: r.h.name, Text: reason} }

func (r *fileUndo) undoes(k kind) bool {
	return slices.ContainsFunc(r.undone, func(change *record) bool { return change.Kind == k })
}

func (r *fileUndo) rewrites() bool { return r.now != nil && !bytes.Equal(r.now.Data, r.data) }

func (c *Changes) planFileUndo(h *history, s selection) *fileUndo {
	r := &fileUndo{h: h, selection: s, name: h.name, step: Step{Name: h.name}}
	c.planPaths(r)
	exists := r.from != "" || r.to != ""
	if r.clash == nil && exists && (r.undoes(kindDelete) || slices.ContainsFunc(r.undone, (*record).writes)) {
		c.planContent(r)
	}
	r.step.Text = r.words()
	return r
}

// planPaths works out where the file is, and where it will be.
func (c *Changes) planPaths(r *fileUndo) {
	h := r.h
	for _, change := range h.changes {
		switch {
		case r.selection.has(change.Seq):
			if !change.writes() && !r.undoes(kindRename) {
				r.name, r.folders = cmp.Or(change.From, r.name), change.Folders
			}
			if change.Made != "" {
				r.made = append(r.made, madeFolder{c.path(change.Made).Abs, c.path(change.Path).Abs})
			}
			r.undone = append(r.undone, change)
		case change.Kind == kindDelete && r.undoes(kindCreate):
			return
		case change.Kind == kindDelete,
			r.undoes(kindCreate),
			r.undoes(kindRename) && change.Kind == kindRename:
			r.refuse(describeLater(change) + "; undo that first")
			return
		}
	}
	if !r.undoes(kindCreate) {
		r.to = c.path(r.name).Abs
	}
	if h.deletion() == nil {
		r.from = c.path(h.name).Abs
		if _, err := os.Lstat(r.from); err != nil {
			r.from = ""
			if r.to != "" {
				r.refuse("it is no longer there")
			}
		}
	}
	for _, abs := range []string{r.from, r.to} {
		if abs != "" && c.sameEntry(abs) != nil {
			r.refuse(errRelinked.Error())
		}
	}
}

func describeLater(change *record) string {
	who := "a later turn"
	if change.ByUser {
		who = "you"
	}
	return who + " " + map[kind]string{kindEdit: "edited", kindRename: "renamed", kindDelete: "deleted"}[change.Kind] + " it"
}

func (c *Changes) planContent(r *fileUndo) {
	now, err := c.read(r.h)
	if err == nil && r.from != "" {
		err = now.writable(r.from)
	}
	writes := slices.ContainsFunc(r.undone, (*record).writes)
	switch {
	case err != nil:
		r.refuse(err.Error())
		return
	case now == nil || writes && !now.Mode.IsRegular():
		r.refuse("it is no longer a file")
		return
	}
	r.now, r.data = now, now.Data
	if !now.Mode.IsRegular() {
		return
	}
	doc := r.h.decode(now.Data)
	result := doc
	if writes {
		result = r.planLines(doc)
		if r.clash != nil {
			return
		}
	}
	if r.from == "" {
		doc = document{}
	}
	if !doc.opaque && !result.opaque {
		r.step.Diff = diff.Compare(doc.text(), result.text())
	}
}

// planLines returns the document without the selected changes, and sets its bytes.
func (r *fileUndo) planLines(doc document) document {
	r.found = r.h.weave.diffTo(doc.lines)
	w := r.h.weave.found(r.found, unrecorded)
	r.checkLines(w)
	if r.clash != nil {
		return doc
	}
	onDisk := map[int]bool{} // whether each live line ends in CRLF, by id
	for _, l := range w.lines {
		if l.live() {
			onDisk[l.id] = doc.crlf[len(onDisk)]
		}
	}
	lf, crlf := doc.endings()
	uniform := lf != crlf && !slices.ContainsFunc(r.undone, func(change *record) bool { return change.OwnEndings })

	var result document
	var kept strings.Builder
	for _, l := range w.without(r.selection).lines {
		if !l.live() {
			continue
		}
		ending, stays := onDisk[l.id]
		if stays {
			kept.WriteString(l.text)
		} else {
			ending = l.crlf
		}
		result.lines, result.crlf = append(result.lines, l.text), append(result.crlf, uniform && crlf || !uniform && ending)
	}
	result.opaque, result.encoding = isOpaque(result.lines), r.encoding(doc.encoding, kept.String())

	var err error
	if r.data, err = result.encode(); err != nil {
		r.refuse("it has since been saved in a form that cannot hold the old text")
	} else if r.to == "" && len(result.lines) > 0 {
		r.refuse("lines have been added to it since the agent created it")
		if !result.opaque {
			r.clash.Diff = diff.Compare(shown(strings.Join(w.texts(line.agents), "")), doc.text())
		}
	}
	return result
}

// encoding returns the one that the file had before, unless that would alter
// the bytes of the text that stays. A file can lose its encoding with its last
// accented letter.
func (r *fileUndo) encoding(now textfile.Encoding, kept string) textfile.Encoding {
	first := r.undone[slices.IndexFunc(r.undone, (*record).writes)]
	was := cmp.Or(first.Encoding, now)
	if was == now || was == textfile.Binary {
		return now
	}
	old, err := encode(was, kept)
	if current, _ := encode(now, kept); kept == "" || err == nil && bytes.Equal(old, current) {
		return was
	}
	return now
}

// checkLines finds where later work has built on the lines to be taken back.
func (r *fileUndo) checkLines(w weave) {
	newest := slices.Max(r.selection.Changes)
	asLeft := func(l line) bool {
		return l.added != user && l.added <= newest && (l.removed <= 0 || l.removed > newest)
	}
	var left []string
	blocker := 0
	for run := range w.runs {
		keep := line.live
		if r.selection.covers(run) && r.selection.blocker(run) != 0 {
			blocker, keep = r.selection.blocker(run), asLeft
		}
		left = append(left, texts(run, keep)...)
	}
	switch {
	case blocker == 0:
		return
	case blocker < 0:
		r.refuse("you or a command changed the same lines since")
	default:
		r.refuse("a later turn changed the same lines; undo that first")
	}
	if now := w.texts(line.live); !isOpaque(left) && !isOpaque(now) {
		r.clash.Diff = diff.Compare(shown(strings.Join(left, "")), shown(strings.Join(now, "")))
	}
}

// words says what becomes of the file, for the user and for the model.
func (r *fileUndo) words() string {
	var parts []string
	switch {
	case r.from == "" && r.to == "":
		return "already gone"
	case r.to == "":
		return "removed"
	case r.from == "":
		parts = append(parts, "restored")
	case r.rewrites() && (r.step.Diff == nil || len(r.step.Diff.Hunks) == 0):
		parts = append(parts, "old content put back")
	case r.rewrites():
		parts = append(parts, places(changedLines(r.step.Diff))+" put back")
	}
	if r.name != r.h.name {
		parts = append(parts, "renamed back to "+r.name)
	}
	return cmp.Or(strings.Join(parts, ", "), "already as it was")
}

func changedLines(d *diff.Diff) []diff.Span {
	spans := make([]diff.Span, len(d.Hunks))
	for i, h := range d.Hunks {
		spans[i] = h.Changed().New
	}
	return spans
}
