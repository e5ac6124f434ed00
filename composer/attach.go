package composer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
)

// An Attacher is how a composer comes by attachments. Its methods may be called
// from several goroutines at once.
type Attacher interface {
	// Admit says why next cannot join those that a message holds, or nil.
	Admit(held []session.Attachment, next session.Attachment) error
	// Media reads what p points at if that travels as a file, as an image does.
	// Otherwise it returns nil.
	Media(ctx context.Context, p reference.Pointer) (*session.Attachment, error)
}

// Attach adds a file to what is being edited, in place of one with its ID and name.
func (c *Composer) Attach(file session.Attachment) {
	next := c.editor().content
	next.attachments = joinAttachments(next.attachments, []session.Attachment{file})
	c.change(next, alone)
}

// overLimit says why attachments cannot go together, as after two messages were joined.
func (c *Composer) overLimit(attachments []session.Attachment) error {
	for i, file := range attachments {
		if err := c.options.Attacher.Admit(attachments[:i], file); err != nil {
			return err
		}
	}
	return nil
}

// attachMedia adds the files that a message's references stand for.
func attachMedia(ctx context.Context, attacher Attacher, message *session.Message) error {
	var failures []error
	for i := range message.References {
		ref := &message.References[i]
		if ref.Digest == "" {
			continue
		}
		file, err := attacher.Media(ctx, ref.Pointer)
		if file == nil && err == nil {
			continue
		}
		if err == nil && !slices.ContainsFunc(message.Attachments, func(held session.Attachment) bool { return held.ID == file.ID }) {
			if err = attacher.Admit(message.Attachments, *file); err == nil {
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
