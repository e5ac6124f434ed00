package composer

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/copane/copane/composer/internal/buffer"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
)

// Tick catches up with the session, and must follow each of its events. After a
// turn that ended well it sends the next entry. After any other it pauses the
// queue, and gives back a message that the model never saw.
func (c *Composer) Tick() {
	c.advance()
	c.relistCommands()
}

// Stop ends the running turn and pauses the queue. A message whose references
// are still being read is given back, so call it even when no turn runs.
func (c *Composer) Stop() {
	c.callOffEnter()
	q := &c.queue
	q.stopping = c.observe().Running
	c.options.Session.Stop()
	reading := q.reading
	q.abandon()
	if reading != nil && reading.urgent {
		q.remove(reading)
		c.giveBack(reading.content)
	}
	q.pause()
	c.changed()
}

// Retry asks the model again. A message that was given back then goes after
// all, so its copy leaves the draft or the queue, unless it has been changed.
func (c *Composer) Retry() error {
	q, unsent := &c.queue, c.observe().Unsent
	if err := c.options.Session.Retry(); err != nil || unsent == nil {
		return err
	}
	if i := slices.IndexFunc(q.entries, func(e *entry) bool { return !e.held && e.doc.Text() == q.returned }); i >= 0 {
		q.remove(q.entries[i])
	} else if c.draft.doc.Text() == q.returned {
		c.draft.set(content{}, alone)
	}
	c.changed()
	return nil
}

func (c *Composer) submit(steer bool) {
	q := &c.queue
	if len(c.uploads.waiting) > 0 && !c.runsAtOnce() {
		if c.uploads.held = Enter; steer {
			c.uploads.held = Steer
		}
		return
	}
	c.uploads.refusals = nil
	running := c.observe().Running && !q.stopping
	steer = steer && running
	switch {
	case q.editing != nil:
		e := q.editing
		if c.leaveQueue(); steer {
			c.steer(e)
		}
	case c.draft.blank() && steer:
		c.steer(q.firstWaiting())
	case c.draft.blank():
		q.paused = false
	case c.runsAtOnce():
		c.runLine()
		return
	default:
		c.sendDraft(steer)
	}
	c.advance()
	c.changed()
}

func (c *Composer) sendDraft(steer bool) {
	message, err := c.draft.content, c.overLimit(c.draft.attachments)
	if cmd, args := c.command(); err == nil && cmd != nil {
		message, err = c.writePrompt(cmd, args)
	}
	if err != nil {
		c.notice = "Not sent: " + err.Error()
		return
	}
	c.clearSent()
	c.enqueue(message, steer)
}

// TakeText empties the draft's text, which is wanted as something other than a
// message, and returns it with each token as @ and what it names.
func (c *Composer) TakeText() string {
	text, attachments := c.draft.doc.Text(), c.draft.attachments
	spans := reference.Parse(text)
	if len(spans) > 0 {
		text += " (Only the names after @ were sent. Read them with a tool.)"
	}
	for _, span := range slices.Backward(spans) {
		text = text[:span.Start] + "@" + strings.TrimPrefix(span.Key(), reference.File("").Kind+"/") + text[span.End:]
	}
	c.closeMenu()
	c.clearSent()
	c.draft.attachments = attachments
	c.changed()
	return trim(text)
}

// Submit sends text as the user's turn, or queues it, and leaves the draft
// alone. Nothing in it can attach a file or run a command.
func (c *Composer) Submit(text string) {
	c.enqueue(content{doc: buffer.New(text, buffer.Offered)}, false)
	c.advance()
	c.changed()
}

func (c *Composer) enqueue(message content, steer bool) {
	q := &c.queue
	running := c.observe().Running && !q.stopping
	// Entries that could go are ahead of it. Paused ones are not.
	urgent := !running && (len(q.entries) == 0 || q.paused) && !slices.ContainsFunc(q.entries, isUrgent)
	q.insert(&entry{editor: editor{content: message}, steer: steer, urgent: urgent})
}

func isUrgent(e *entry) bool { return e.urgent }

// clearSent empties the draft, whose text goes into history.
func (c *Composer) clearSent() {
	c.history.settle()
	c.history.remember(c.draft.content)
	c.draft = editor{}
}

func (q *queue) firstWaiting() *entry {
	if i := slices.IndexFunc(q.entries, func(e *entry) bool { return !e.steer }); i >= 0 {
		return q.entries[i]
	}
	return nil
}

func (c *Composer) canSteer() bool {
	switch {
	case c.search != nil || c.queue.stopping || !c.options.Session.Status().Running:
		return false
	case c.editor().blank():
		return c.queue.editing == nil && c.queue.firstWaiting() != nil
	}
	return c.mode() == ModeWriting || c.mode() == ModeEditing
}

// steer marks an entry for the running turn, behind those that already are.
func (c *Composer) steer(e *entry) {
	if at := slices.Index(c.queue.entries, e); at >= 0 {
		c.queue.entries = slices.Delete(c.queue.entries, at, at+1)
		e.steer = true
		c.queue.insert(e)
	}
}

// observe accounts for what the session has done since the last look.
func (c *Composer) observe() session.Status {
	q, status := &c.queue, c.options.Session.Status()
	over := status.Ended != q.ended
	for _, e := range slices.Backward(q.entries) { // so that one can leave meanwhile
		if e.steer && (over || e.steering != nil && e.steering.Delivered()) && !q.withdraw(e) {
			c.changed()
		}
	}
	if !over {
		return status
	}
	// Stop has paused what was queued before it. What came after is meant to go.
	if status.Last != session.Done && !q.stopping {
		q.pause()
	}
	if unsent := status.Unsent; unsent != nil && unsent.Text == q.sentText {
		c.giveBack(q.sent)
	} else if unsent != nil {
		c.giveBack(contentOf(*unsent))
	}
	q.ended, q.stopping, q.sent, q.sentText = status.Ended, false, content{}, ""
	return status
}

// giveBack returns a message that did not go, and pauses what was behind it.
func (c *Composer) giveBack(unsent content) {
	c.queue.returned = unsent.doc.Text()
	if c.draft.empty() {
		c.draft.set(unsent, alone)
	} else {
		c.queue.entries = slices.Insert(c.queue.entries, 0, &entry{editor: editor{content: unsent}})
	}
	c.queue.pause()
	c.changed()
}

// next returns the entry that should go now, or nil.
func (q *queue) next(running bool) *entry {
	for _, e := range q.entries {
		switch {
		case running && e.steer && e.steering == nil:
			return e
		case running:
		case e.held || q.paused && !e.urgent:
			return nil
		default:
			return e
		}
	}
	return nil
}

// advance starts the next entry on its way. One is read at a time.
func (c *Composer) advance() {
	if c.ctx.Err() != nil {
		return
	}
	q := &c.queue
	e := q.next(c.observe().Running)
	if e == q.reading {
		return
	}
	if q.stopReading(); e == nil {
		return
	}
	out := outgoing{doc: e.doc, attachments: e.attachments, pointed: e.snapshots(), spoken: e.spoken}
	if !strings.Contains(e.doc.Text(), "@") {
		message, err := out.message(c.ctx, c.options)
		c.deliver(e, message, err)
		return
	}
	ctx, cancel := context.WithCancel(c.ctx)
	q.reading, q.cancel = e, cancel
	crash.Go(func() {
		message, err := out.message(ctx, c.options)
		c.post(ctx, func() {
			if q.stopReading(); q.next(c.observe().Running) == e {
				c.deliver(e, message, err)
			} else {
				c.advance()
			}
		})
	})
}

// deliver hands a message to the session. unread says which references failed.
func (c *Composer) deliver(e *entry, message session.Message, unread error) {
	q, s := &c.queue, c.options.Session
	if e.steer {
		e.steering = s.Steer(message)
	} else {
		err := s.Send(message)
		if errors.Is(err, session.ErrBusy) {
			e.urgent = false // the turn that got in first decides whether it goes
			return
		}
		q.remove(e)
		if err != nil {
			c.giveBack(e.content)
			c.notice = "Not sent: " + err.Error() + ". Choose one, then send again."
			return
		}
		q.sent, q.sentText = e.content, message.Text
	}
	if unread != nil {
		s.Note(unread.Error())
	}
	for _, ref := range message.References {
		if ref.Clipped && ref.Value != nil {
			s.Note("Only the start of @" + ref.Label + " was sent.")
		}
		if ref.EncodingNote != "" {
			s.Note("@" + ref.Label + ": " + ref.EncodingNote)
		}
	}
	c.changed()
	c.advance()
}
