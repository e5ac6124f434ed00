package composer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/copane/copane/internal/crash"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
)

// Files is how a composer comes by attachments.
type Files interface {
	// Admit says why next cannot join those that a message holds, or nil.
	Admit(held []session.Attachment, next session.Attachment) error
	// Media reads what p points at if that travels as a file, as an image does.
	// Otherwise it returns nil. It runs in the background.
	Media(ctx context.Context, p reference.Pointer) (*session.Attachment, error)
}

// An Upload is a file on its way into the draft.
type Upload struct {
	Name string
	// Read runs in the background.
	Read func(context.Context) (session.Attachment, error)
	// Otherwise is pasted if the file is refused: the path that named it.
	Otherwise string
}

// uploads are read one at a time, so that they arrive in order.
type uploads struct {
	waiting []*Upload
	cancel  context.CancelFunc // of the first
	// held is an Enter that waits for them, lest the message go without its files.
	held bool
}

// Upload reads a file and adds it to what is being edited. Its chip shows meanwhile.
func (c *Composer) Upload(upload Upload) {
	if c.uploads.waiting = append(c.uploads.waiting, &upload); len(c.uploads.waiting) == 1 {
		c.readUpload()
	}
}

func (c *Composer) readUpload() {
	upload := c.uploads.waiting[0]
	ctx, cancel := context.WithCancel(c.ctx)
	c.uploads.cancel = cancel
	crash.Go(func() {
		file, err := upload.Read(ctx)
		c.post(ctx, func() {
			if err == nil {
				err = admit(c.options.Files, c.editor().attachments, file)
			}
			if err != nil {
				c.refuse(upload, err)
			} else {
				c.Attach(file)
				if file.Note != "" {
					c.notice = file.Name + ": " + file.Note
				}
			}
			c.endUpload(0)
		})
	})
}

// refuse also calls off a held Enter, which was for a message with the file.
func (c *Composer) refuse(upload *Upload, err error) {
	c.callOffEnter()
	if upload.Otherwise != "" {
		c.Paste(upload.Otherwise)
	}
	c.notice = "Not attached: " + err.Error()
}

// callOffEnter drops a held Enter, and applies the input behind it.
func (c *Composer) callOffEnter() {
	if c.uploads.held {
		c.uploads.held, c.replayed = false, c.replayed[1:]
		c.replay()
	}
}

func (c *Composer) endUpload(i int) {
	u := &c.uploads
	u.waiting = slices.Delete(u.waiting, i, i+1)
	if i == 0 {
		u.cancel()
	}
	switch {
	case len(u.waiting) == 0 && u.held:
		u.held = false
		c.replay()
	case len(u.waiting) > 0 && i == 0:
		c.readUpload()
	}
}

// dropUploads forgets the files still being read, and an Enter that waited for them.
func (c *Composer) dropUploads() {
	if len(c.uploads.waiting) > 0 {
		c.uploads.cancel()
		c.uploads.waiting = nil
	}
	c.callOffEnter()
}

// Attach adds a file to what is being edited, in place of one with its ID and name.
func (c *Composer) Attach(file session.Attachment) {
	next := c.editor().content
	next.attachments = joinAttachments(next.attachments, []session.Attachment{file})
	c.change(next, alone)
}

func admit(files Files, held []session.Attachment, next session.Attachment) error {
	if files == nil {
		return nil
	}
	return files.Admit(held, next)
}

// overLimit says why attachments cannot go together, as after two messages were joined.
func (c *Composer) overLimit(attachments []session.Attachment) error {
	for i, file := range attachments {
		if err := admit(c.options.Files, attachments[:i], file); err != nil {
			return err
		}
	}
	return nil
}

// attachMedia adds the files that a message's references stand for.
func attachMedia(ctx context.Context, files Files, message *session.Message) error {
	var failures []error
	for i := range message.References {
		ref := &message.References[i]
		if files == nil || ref.Digest == "" {
			continue
		}
		file, err := files.Media(ctx, ref.Pointer)
		if file == nil && err == nil {
			continue
		}
		if err == nil && !slices.ContainsFunc(message.Attachments, func(held session.Attachment) bool { return held.ID == file.ID }) {
			if err = files.Admit(message.Attachments, *file); err == nil {
				message.Attachments = append(slices.Clip(message.Attachments), *file)
			}
		}
		if ref.Value = nil; err != nil {
			ref.Note = "This could not be attached: " + err.Error()
			failures = append(failures, fmt.Errorf("@%s was not attached: %w", ref.Label, err))
		} else {
			ref.Note = "Its content is the attachment " + file.ID + "."
		}
	}
	return errors.Join(failures...)
}

func joinAttachments(first, second []session.Attachment) []session.Attachment {
	joined := slices.Clone(first)
	for _, file := range second {
		same := func(other session.Attachment) bool { return other.ID == file.ID && other.Name == file.Name }
		if i := slices.IndexFunc(joined, same); i >= 0 {
			joined[i] = file
		} else {
			joined = append(joined, file)
		}
	}
	return joined
}
