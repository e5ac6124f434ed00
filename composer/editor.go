package composer

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/copane/copane/composer/internal/buffer"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
)

// Undo keeps this many steps, or fewer if their texts add up to undoBytes.
const (
	undoSteps = 200
	undoBytes = 16 << 20
)

// content is a message in the making. Nothing in it is changed in place, so a
// copy is a snapshot.
type content struct {
	doc         buffer.Doc
	attachments []session.Attachment
	// staged holds what the user has pointed at, by key. It outlives a token,
	// so that a chip can be cut and put back.
	staged map[string]*snapshot
	// spoken says that some of the text was dictated.
	spoken bool
}

// contentOf turns a sent message back into content. Its typed @paths became
// tokens when it was sent, and who wrote the rest is no longer known.
func contentOf(message session.Message) content {
	staged := map[string]*snapshot{}
	for _, ref := range message.References {
		if wasRead(ref) {
			staged[ref.Key()] = &snapshot{Reference: ref}
		}
	}
	doc := buffer.Quote(message.Text, func(p reference.Pointer) bool { return staged[p.Key()] != nil })
	return content{doc: doc, attachments: message.Attachments, staged: staged, spoken: message.Spoken}
}

// empty reports whether there is nothing at all, and blank whether there is nothing to send.
func (t content) empty() bool { return t.doc.Len() == 0 && len(t.attachments) == 0 }
func (t content) blank() bool {
	return strings.TrimSpace(t.doc.Text()) == "" && len(t.attachments) == 0
}

// then returns t followed by later, whose snapshots win.
func (t content) then(later content) content {
	staged := map[string]*snapshot{}
	maps.Copy(staged, t.staged)
	maps.Copy(staged, later.staged)
	return content{t.doc.Append(later.doc), joinAttachments(t.attachments, later.attachments), staged, t.spoken || later.spoken}
}

// snapshotOf returns the snapshot that travels with a token, or nil.
func (t content) snapshotOf(token buffer.Token) *snapshot {
	if !token.Chip {
		return nil
	}
	return t.staged[token.Key()]
}

// snapshots returns copies of the snapshots that travel, in text order.
func (t content) snapshots() []reference.Reference {
	var refs []reference.Reference
	seen := map[*snapshot]bool{}
	for _, token := range t.doc.Tokens() {
		if s := t.snapshotOf(token); s != nil && !seen[s] {
			refs, seen[s] = append(refs, s.Reference), true
		}
	}
	return refs
}

// An editRun says which edits are undone together: those of one run, in a row.
type editRun int

const (
	alone editRun = iota
	letters
	spaces
	erasing
)

func typing(text string) editRun {
	switch {
	case text == " ":
		return spaces
	case text == "\n" || utf8.RuneCountInString(text) > 1:
		return alone
	}
	return letters
}

// An editor is content with its undo steps and its place in the window.
type editor struct {
	content
	undo, redo []content
	run        editRun
	top        int // offset of the first row on screen
}

func (e *editor) set(next content, run editRun) {
	// A word is undone together with the spaces after it.
	if run == alone || run != e.run && (run != spaces || e.run != letters) {
		e.undo = append(e.undo, e.content)
		e.forget()
	}
	e.content, e.redo, e.run = next, nil, run
}

func (e *editor) forget() {
	size := 0
	for i, step := range slices.Backward(e.undo[:len(e.undo)-1]) {
		if size += step.doc.Len(); size > undoBytes || len(e.undo)-i > undoSteps {
			e.undo = slices.Delete(e.undo, 0, i+1)
			return
		}
	}
}

// step moves one step from one stack, and leaves the way back on the other.
func (e *editor) step(from, to *[]content) {
	last := len(*from) - 1
	*to = append(*to, e.content)
	e.content, *from, e.run = (*from)[last], (*from)[:last], alone
}

func (e *editor) moveTo(offset int) { e.doc, e.run = e.doc.At(offset), alone }
