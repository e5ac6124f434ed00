package composer

import (
	"github.com/copane/copane/composer/internal/buffer"
)

// An Action is one thing that a key does.
type Action int

// The actions. A Kill keeps what it removes for Yank.
const (
	noAction Action = iota

	// Enter picks from a menu, saves an edited entry, runs a command, sends or
	// queues the draft, or resumes the queue: the first of those that applies.
	Enter
	// Steer sends into the running turn: the draft, the entry being edited, or
	// with an empty draft the first entry that waits.
	Steer
	// Complete fills in the menu's row, or descends into it.
	Complete
	// Escape calls off an Enter that waits, closes a menu, or leaves an edited entry as it was.
	Escape
	Clear // empties the text, or ends a search of history
	Undo
	Redo
	OpenPaste     // unfolds the paste nearest to the caret
	Detach        // removes the last attachment, or gives up reading it
	SearchHistory // starts a search of earlier messages, or goes to its next match
	TakeOffer     // adds what [Composer.Offer] was given to the text
	DismissOffer

	// Up and Down move through a menu, the text's rows, the queue or history.
	Up
	Down
	Left
	Right
	WordLeft
	WordRight
	LineStart
	LineEnd
	TextStart
	TextEnd
	DeleteLeft
	DeleteRight
	KillWordLeft
	KillWordRight
	KillToSpace // back to white space
	KillToLineStart
	KillToLineEnd
	Yank

	// EditEarlier and EditLater move from the draft through the queue's entries.
	EditEarlier
	EditLater
	// MoveEarlier and MoveLater move the entry being edited.
	MoveEarlier
	MoveLater
	// Drop and TakeBack act on the entry being edited, or else the last.
	Drop
	TakeBack
)

// Can reports whether an action applies now.
func (c *Composer) Can(action Action) bool {
	e, q := c.editor(), &c.queue
	switch action {
	case Steer:
		return c.canSteer()
	case Complete:
		return c.menuOpen() || c.wantsFile()
	case Escape:
		return c.menuOpen() || q.editing != nil || c.uploads.held != noAction
	case Clear:
		return c.search != nil || !e.empty() || len(c.uploads.waiting) > 0
	case Undo:
		return len(e.undo) > 0
	case Redo:
		return len(e.redo) > 0
	case OpenPaste:
		return e.doc.HasFold()
	case Detach:
		return len(e.attachments)+len(c.uploads.waiting) > 0
	case SearchHistory:
		return q.editing == nil
	case TakeOffer, DismissOffer:
		return c.offer != ""
	case Yank:
		return c.killed.Len() > 0
	case EditEarlier, Drop, TakeBack:
		return len(q.entries) > 0
	case EditLater:
		return q.editing != nil
	case MoveEarlier, MoveLater:
		return q.editing != nil && len(q.entries) > 1
	}
	return true
}

// Do carries an action out, if it applies.
func (c *Composer) Do(action Action) {
	if action == Escape && c.mention != nil {
		// This one does not wait behind a held Enter: it calls that off.
		c.closeMenu()
		c.replay()
		return
	}
	if c.uploads.held != noAction && (action == Escape || action == Clear || action == Detach) {
		if c.callOffEnter(); action == Escape {
			return
		}
	}
	c.input(action, func() {
		if !c.Can(action) || c.menuDo(action) || c.erase(action) {
			return
		}
		c.closeMenu()
		if offset, ok := reach(c.editor().doc, action); ok {
			c.editor().moveTo(offset)
			return
		}
		c.do(action)
	})
}

func (c *Composer) do(action Action) {
	e := c.editor()
	switch action {
	case Enter, Steer:
		c.submit(action == Steer)
	case Complete:
		c.completeFile()
	case Escape:
		c.revertEntry()
	case Clear:
		c.dropUploads()
		c.change(content{}, alone)
	case Undo:
		e.step(&e.undo, &e.redo)
		c.changed()
	case Redo:
		e.step(&e.redo, &e.undo)
		c.changed()
	case OpenPaste:
		c.edit(e.doc.Unfold(), alone)
	case Detach:
		c.detachLast()
	case SearchHistory:
		c.search = &searchMenu{}
		c.find("")
	case TakeOffer:
		c.takeOffer()
	case DismissOffer:
		c.offer = ""
	case Up, Down:
		c.vertical(action == Up)
	case Yank:
		c.edit(e.doc.Insert(c.killed), alone)
	default:
		c.queueDo(action)
	}
}

// reach returns the offset that a motion or deletion goes to.
func reach(doc buffer.Doc, action Action) (offset int, ok bool) {
	switch action {
	case Left, DeleteLeft:
		return doc.Left(), true
	case Right, DeleteRight:
		return doc.Right(), true
	case WordLeft, KillWordLeft:
		return doc.WordLeft(), true
	case WordRight, KillWordRight:
		return doc.WordRight(), true
	case KillToSpace:
		return doc.FieldLeft(), true
	case LineStart:
		return doc.LineStart(), true
	case LineEnd:
		return doc.LineEnd(), true
	case KillToLineStart: // or the line break, when already there
		return min(doc.LineStart(), doc.Left()), true
	case KillToLineEnd:
		return max(doc.LineEnd(), doc.Right()), true
	case TextStart:
		return 0, true
	case TextEnd:
		return doc.Len(), true
	}
	return 0, false
}

func (a Action) kills() bool { return a >= KillWordLeft && a <= KillToLineEnd }

// erase carries out a deletion, and reports whether the action was one.
func (c *Composer) erase(action Action) bool {
	if action != DeleteLeft && action != DeleteRight && !action.kills() {
		return false
	}
	e := c.editor()
	offset, _ := reach(e.doc, action)
	from, to := min(offset, e.doc.Caret()), max(offset, e.doc.Caret())
	if from == to {
		return true
	}
	run := erasing
	if action.kills() || !e.doc.IsTyped(from, to) {
		run = alone
	}
	if action.kills() {
		c.keep(e.doc.Slice(from, to), offset == from)
	}
	c.edit(e.doc.Replace(from, to, buffer.Doc{}), run)
	c.followCaret()
	return true
}

// keep remembers killed text. Kills in a row add up.
func (c *Composer) keep(part buffer.Doc, backwards bool) {
	switch {
	case !c.last.kills():
		c.killed = part
	case backwards:
		c.killed = c.killed.Replace(0, 0, part)
	default:
		c.killed = c.killed.At(c.killed.Len()).Insert(part)
	}
}

// vertical moves one row, or past the text's edge into the queue or history.
func (c *Composer) vertical(up bool) {
	e := c.editor()
	layout := e.doc.Wrap(c.width)
	row := layout.RowAt(e.doc.Caret())
	if c.last != Up && c.last != Down || c.goal < 0 {
		c.goal = layout.Column(row, e.doc.Caret())
	}
	step, beyond, by := layout.Below, EditLater, -1
	if up {
		step, beyond, by = layout.Above, EditEarlier, 1
	}
	if row, ok := step(row); ok {
		e.moveTo(layout.Offset(row, c.goal))
		return
	}
	c.goal = -1
	switch {
	case c.queue.editing != nil:
		c.queueDo(beyond)
	case up && e.empty() && len(c.queue.entries) > 0:
		c.queueDo(TakeBack)
	default:
		c.recall(c.history.back + by)
	}
}
