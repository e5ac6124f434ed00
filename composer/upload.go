package composer

import (
	"context"
	"slices"
	"strings"

	"github.com/copane/copane/composer/internal/buffer"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/session"
)

// An Upload is a file on its way into the draft.
type Upload struct {
	Name string // shown on its chip
	// Read runs in the background. Its error is shown as it is, so it should name the file.
	Read func(context.Context) (session.Attachment, error)
	// Fallback is pasted if the file is refused: the path that named it.
	Fallback string
}

type upload struct {
	Upload
	into *entry // the one that was open when it began, if any
}

// uploads are read one at a time, so that they arrive in order.
type uploads struct {
	waiting []upload
	cancel  context.CancelFunc // of the first
	// held is an Enter or Steer that waits for them, lest the message go without its files.
	held Action
	// refusals outlast typing, which may be under way when they come.
	refusals []string
}

// Upload reads a file and adds it to what is being edited. Its chip shows meanwhile.
func (c *Composer) Upload(file Upload) {
	u := &c.uploads
	if u.waiting = append(u.waiting, upload{file, c.queue.editing}); len(u.waiting) == 1 {
		u.refusals = nil
		c.readUpload()
	}
}

func (c *Composer) readUpload() {
	u := c.uploads.waiting[0]
	ctx, cancel := context.WithCancel(c.ctx)
	c.uploads.cancel = cancel
	crash.Go(func() {
		file, err := u.Read(ctx)
		c.post(ctx, func() {
			c.receive(u, file, err)
			c.endUpload(0)
			c.replay()
		})
	})
}

// receive gives a file to the message that it was meant for, or to the draft if that is closed.
func (c *Composer) receive(u upload, file session.Attachment, err error) {
	e := &c.draft
	if u.into != nil && u.into == c.queue.editing {
		e = &u.into.editor
	}
	next := e.content
	if err == nil {
		err = c.options.Attacher.Admit(next.attachments, file)
	}
	switch {
	case err == nil:
		next.attachments = joinAttachments(next.attachments, []session.Attachment{file})
		if file.Note != "" {
			c.notice = file.Name + ": " + file.Note
		}
	case u.Fallback != "":
		c.closeMenu()
		next.doc = next.doc.Insert(buffer.Pasted(u.Fallback))
	}
	if err == nil || u.Fallback != "" {
		e.set(next, alone)
		c.history.settle()
		c.changed()
	}
	if err != nil {
		c.uploads.refusals = append(c.uploads.refusals, err.Error())
		c.dropEnter() // it was for a message with the file
	}
}

// dropEnter drops an Enter that waits for files, and any pressed since, as
// those would send the same message.
func (c *Composer) dropEnter() {
	if c.uploads.held != noAction {
		c.uploads.held = noAction
		c.replayed = slices.DeleteFunc(c.replayed, func(held heldInput) bool { return held.action == Enter || held.action == Steer })
	}
}

// callOffEnter is dropEnter, and applies the input that waited.
func (c *Composer) callOffEnter() {
	c.dropEnter()
	c.replay()
}

func (c *Composer) endUpload(i int) {
	u := &c.uploads
	u.waiting = slices.Delete(u.waiting, i, i+1)
	if i == 0 {
		u.cancel()
	}
	switch held := u.held; {
	case len(u.waiting) == 0 && held != noAction:
		u.held = noAction
		c.submit(held == Steer)
		c.replay()
	case len(u.waiting) > 0 && i == 0:
		c.readUpload()
	}
}

// dropUploads forgets the files still being read, and an Enter that waited for them.
func (c *Composer) dropUploads() {
	if len(c.uploads.waiting) > 0 {
		c.uploads.cancel()
	}
	c.uploads = uploads{}
}

// notices puts what stands about files before what the last input has to say.
func (u *uploads) notices(last string) string {
	if u.held != noAction {
		return "This goes once " + u.waiting[0].Name + " is read."
	}
	return strings.TrimSpace(strings.Join(append(slices.Clip(u.refusals), last), "\n"))
}
