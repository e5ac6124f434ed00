package composer

import (
	"context"
	"slices"

	"github.com/copane/copane/session"
)

// The queue holds every message from Enter until the session has it, so none
// can overtake another while its references are read.
type queue struct {
	entries []*entry
	editing *entry
	// paused holds back every entry but an urgent one.
	paused bool
	// stopping lasts from Stop until the turn has ended.
	stopping bool
	ended    int // how many of the session's turns have been accounted for

	reading *entry
	cancel  context.CancelFunc

	// sent is the last turn's message as it was written, and sentText as it went.
	sent     content
	sentText string
	returned string // the text of the last one that was given back
}

type entry struct {
	editor
	// urgent marks a message written for right now, when no turn was in its way.
	urgent bool
	// steer marks one meant for the running turn, which has it once steering is set.
	steer    bool
	steering *session.Steering
	// held keeps an entry from going until the user has left the queue.
	held   bool
	before content // as it was when the user opened it
}

// Queued returns the number of messages that have not reached the session.
func (c *Composer) Queued() int { return len(c.queue.entries) }

// insert puts an entry after those of its own or a higher rank.
func (q *queue) insert(e *entry) {
	at := len(q.entries)
	if e.steer || e.urgent {
		at = 0
		for at < len(q.entries) && (q.entries[at].steer || e.urgent && q.entries[at].urgent) {
			at++
		}
	}
	q.entries = slices.Insert(q.entries, at, e)
}

func (q *queue) remove(e *entry) {
	q.entries = slices.DeleteFunc(q.entries, func(other *entry) bool { return other == e })
	q.paused = q.paused && len(q.entries) > 0
}

// pause holds back what is queued now.
func (q *queue) pause() {
	q.paused = len(q.entries) > 0
	for _, e := range q.entries {
		e.urgent = false
	}
}

func (q *queue) stopReading() {
	if q.reading != nil {
		q.cancel()
		q.reading = nil
	}
}

// abandon calls back everything that is on its way to the session.
func (q *queue) abandon() {
	q.stopReading()
	for _, e := range slices.Clone(q.entries) {
		q.withdraw(e)
	}
}

// withdraw makes an entry wait like any other. If the turn has already read it,
// it leaves the queue instead, and withdraw reports false.
func (q *queue) withdraw(e *entry) bool {
	if e.steering != nil && !e.steering.Withdraw() {
		q.remove(e)
		return false
	}
	e.steer, e.steering = false, nil
	return true
}

func (c *Composer) queueDo(action Action) {
	q := &c.queue
	at := slices.Index(q.entries, q.editing)
	switch {
	case action == EditEarlier && at < 0:
		c.open(q.entries[len(q.entries)-1])
	case action == EditEarlier && at > 0:
		c.open(q.entries[at-1])
	case action == EditLater && at+1 < len(q.entries):
		c.open(q.entries[at+1])
	case action == EditLater:
		c.leaveQueue()
	case action == MoveEarlier && at > 0:
		c.swap(at, at-1)
	case action == MoveLater && at+1 < len(q.entries):
		c.swap(at, at+1)
	case action == Drop || action == TakeBack:
		c.takeOut(action == TakeBack)
	}
	c.advance()
	c.changed()
}

// claim withdraws an entry that the user wants to change, or says that it is too late.
func (c *Composer) claim(e *entry) bool {
	if !c.queue.withdraw(e) {
		c.notice = "Too late: the agent has read that message."
		return false
	}
	return true
}

func (c *Composer) open(e *entry) {
	if e != c.queue.editing && c.claim(e) {
		e.held, e.before, c.queue.editing = true, e.content, e
		e.moveTo(e.doc.Len())
	}
}

func (c *Composer) swap(i, j int) {
	if entries := c.queue.entries; c.claim(entries[j]) {
		entries[i], entries[j] = entries[j], entries[i]
		entries[i].urgent, entries[j].urgent = false, false
	}
}

// leaveQueue goes back to the draft. Entries that were emptied are dropped.
func (c *Composer) leaveQueue() {
	c.queue.editing = nil
	for _, e := range slices.Clone(c.queue.entries) {
		if e.held, e.before = false, (content{}); e.blank() {
			c.queue.remove(e)
		}
	}
}

func (c *Composer) revertEntry() {
	e := c.queue.editing
	if e.doc.Text() != e.before.doc.Text() {
		c.history.add(past{content: e.content})
		c.notice = "The entry is as it was. Your change is in history."
	}
	e.set(e.before, alone)
	c.leaveQueue()
	c.advance()
	c.changed()
}

// takeOut removes an entry, and puts it before the draft or else in history.
func (c *Composer) takeOut(toDraft bool) {
	e := c.queue.editing
	if e == nil {
		e = c.queue.entries[len(c.queue.entries)-1]
	}
	if !c.claim(e) {
		return
	}
	c.queue.remove(e)
	c.leaveQueue()
	if toDraft {
		c.change(e.then(c.draft.content), alone)
		return
	}
	c.history.add(past{content: e.content})
	c.notice = "Dropped. It is still in history."
}
