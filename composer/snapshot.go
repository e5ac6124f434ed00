package composer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/copane/copane/composer/internal/buffer"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
)

const readTimeout = 15 * time.Second

// What the model is told about a value that is missing or old.
const (
	pointerNote = "Only the pointer was sent. Read it again with a tool if you need it."
	failedNote  = "This could not be read when the message was sent. Read it again with a tool if you need it."
	oldNote     = "This is how it stood when the user pointed; it could not be read again when the message was sent."
)

// A snapshot is what a pointer showed.
type snapshot struct {
	reference.Reference
	failed bool
	// bytes is the size of the attachment that it would travel as, if it would.
	bytes int
}

// wasRead is true even of what has no value to give, such as a binary file.
func wasRead(ref reference.Reference) bool { return ref.Value != nil || ref.Digest != "" }

// stage makes doc the text, and takes a snapshot for its token of p.
func (c *Composer) stage(doc buffer.Doc, p reference.Pointer) {
	next, s := c.editor().content, &snapshot{Reference: reference.Reference{Pointer: p}}
	staged := map[string]*snapshot{}
	maps.Copy(staged, next.staged)
	staged[p.Key()] = s
	next.doc, next.staged = doc, staged
	c.change(next, alone)
	c.read(s)
	c.options.OnPoint(p)
}

func (c *Composer) read(s *snapshot) {
	p := s.Pointer
	crash.Go(func() {
		ref, file, err := c.look(c.ctx, p)
		if err == nil { // the chip shows what a message of this reference alone would carry
			alone := session.Message{References: []reference.Reference{ref}}
			err = fitClipped(c.ctx, c.options, &alone)
			ref = alone.References[0]
		}
		c.post(c.ctx, func() {
			if s.failed = err != nil; s.failed {
				c.notice = unreadable(p, err).Error()
				return
			}
			if s.Reference = ref; file != nil {
				s.bytes = size(*file)
			}
			c.changed()
		})
	})
}

// look reads what p points at, and the file that it would travel as, if it would.
// It runs in the background.
func (c *Composer) look(ctx context.Context, p reference.Pointer) (ref reference.Reference, file *session.Attachment, err error) {
	if ref, err = take(ctx, c.options.Sources, p); err == nil {
		file, err = c.options.Attacher.Media(ctx, p)
	}
	return ref, file, err
}

func take(ctx context.Context, sources []reference.Source, p reference.Pointer) (reference.Reference, error) {
	i := slices.IndexFunc(sources, func(source reference.Source) bool { return source.Kind() == p.Kind })
	if i < 0 {
		return reference.Reference{}, fmt.Errorf("nothing here reads a %q", p.Kind)
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	ref, err := reference.Take(ctx, sources[i], p)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("no answer in %s", readTimeout)
	}
	return ref, err
}

func unreadable(p reference.Pointer, err error) error {
	return fmt.Errorf("@%s could not be read: %w", p.Label, err)
}

// Compose turns text that the user typed into a message, with a fresh snapshot
// for each token and each @path. Of the options it uses Sources, Expand, Room and
// Attacher. The error joins those of the references that could not be read; the
// message holds them as pointers.
func Compose(ctx context.Context, text string, attachments []session.Attachment, options Options) (session.Message, error) {
	out := outgoing{doc: buffer.New(text, buffer.Typed), attachments: attachments}
	for _, token := range out.doc.Tokens() {
		out.pointed = append(out.pointed, reference.Reference{Pointer: token.Pointer})
	}
	return out.message(ctx, options)
}

// ComposePrompt is [Compose] for the message that a command's Prompt writes. Only
// the tokens and @paths in args attach anything, never those in the prompt's own text.
func ComposePrompt(
	ctx context.Context, cmd Command, args string, attachments []session.Attachment, options Options,
) (session.Message, error) {
	args = options.Expand(args)
	out := outgoing{attachments: attachments}
	for _, span := range reference.Parse(args) {
		out.pointed = append(out.pointed, reference.Reference{Pointer: span.Pointer})
	}
	text, err := cmd.write(args)
	if err != nil {
		return session.Message{}, err
	}
	out.doc = buffer.New(text, buffer.Quoted)
	return out.message(ctx, options)
}

// outgoing is content that shares nothing with the composer, for another goroutine.
type outgoing struct {
	doc         buffer.Doc
	attachments []session.Attachment
	pointed     []reference.Reference
	spoken      bool
}

// message reads what was pointed at or typed as @path, and nothing else.
func (o outgoing) message(ctx context.Context, options Options) (session.Message, error) {
	wanted := map[string]reference.Reference{}
	text := trim(o.doc.MapTyped(func(typed string) string {
		if !strings.Contains(typed, "@") {
			return typed
		}
		typed = options.Expand(typed)
		for _, span := range reference.Parse(typed) {
			wanted[span.Key()] = reference.Reference{Pointer: span.Pointer}
		}
		return typed
	}))
	for _, ref := range o.pointed {
		wanted[ref.Key()] = ref
	}
	message := session.Message{Role: session.User, Text: text, Attachments: o.attachments, Spoken: o.spoken}
	var failures []error
	seen := map[string]bool{}
	for _, span := range reference.Parse(text) {
		key := span.Key()
		if seen[key] {
			continue
		}
		seen[key] = true
		ref := reference.Reference{Pointer: span.Pointer, Note: pointerNote}
		if old, ok := wanted[key]; ok {
			var err error
			ref, err = retake(ctx, options.Sources, old)
			failures = append(failures, err)
		}
		message.References = append(message.References, ref)
	}
	failures = append(failures, attachMedia(ctx, options.Attacher, &message))
	failures = append(failures, fitClipped(ctx, options, &message))
	return message, errors.Join(failures...)
}

// retake returns a fresh snapshot, or else what there is with a note.
func retake(ctx context.Context, sources []reference.Source, old reference.Reference) (reference.Reference, error) {
	ref, err := take(ctx, sources, old.Pointer)
	switch {
	case err == nil:
		return ref, nil
	case old.Value == nil:
		old.Note = failedNote
		return old, unreadable(old.Pointer, err)
	case !strings.HasSuffix(old.Note, oldNote):
		old.Note = strings.TrimSpace(old.Note + " " + oldNote)
	}
	return old, fmt.Errorf("@%s could not be read again, so it went as it was when you pointed: %w", old.Label, err)
}

// trim drops the white space around text, but not the indent of a first line among several.
func trim(text string) string {
	trimmed := strings.TrimSpace(text)
	if !strings.Contains(trimmed, "\n") {
		return trimmed
	}
	start := strings.Index(text, trimmed)
	return text[strings.LastIndexByte(text[:start], '\n')+1 : start+len(trimmed)]
}
