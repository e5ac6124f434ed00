// Package attach turns a file, a pipe or the clipboard's content into an
// attachment that any provider accepts.
package attach

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/copane/copane/internal/safety/secrets"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/session"
)

// ErrEmpty is wrapped by the error for input that holds nothing but white space.
var ErrEmpty = errors.New("there is nothing in it")

// A Reader makes attachments. Its methods can take seconds.
type Reader struct {
	Limits Limits
	// Private reports whether the content at a path must stay on this machine.
	Private func(abs string) bool
	// Secrets masks the text. If nil, only the secrets that belong to no folder are known.
	Secrets *secrets.Filter
}

// File reads a regular file. It is secret or private if either its own path or
// the target of a link is.
func (r Reader) File(ctx context.Context, abs string) (session.Attachment, error) {
	name := filepath.Base(abs)
	target, err := filepath.EvalSymlinks(abs)
	if err != nil {
		return session.Attachment{}, attachError(abs, workspace.Cause(err))
	}
	if r.Private != nil && (r.Private(abs) || r.Private(target)) {
		return session.Attachment{}, attachError(name, errors.New("it is one of copane's own files, or a deny rule covers it (see /permissions)"))
	}
	file, _, err := textfile.Open(target)
	if err != nil {
		return session.Attachment{}, attachError(name, workspace.Cause(err))
	}
	defer file.Close()
	return r.read(ctx, name, file, abs, target)
}

// Stream reads input to its end, or until it is too large. It notices the end
// of ctx between reads, not during one.
func (r Reader) Stream(ctx context.Context, name string, input io.Reader) (session.Attachment, error) {
	return r.read(ctx, name, input, name)
}

// read treats the input as secret if any of paths is a secret file.
func (r Reader) read(ctx context.Context, name string, input io.Reader, paths ...string) (session.Attachment, error) {
	data, err := r.Limits.load(contextReader{ctx, input})
	if err != nil {
		return session.Attachment{}, attachError(name, err)
	}
	file, err := r.convert(ctx, data, paths)
	if err == nil {
		err = r.Limits.fits(file)
	}
	if err != nil {
		return session.Attachment{}, attachError(name, err)
	}
	file.Name = name
	file.ID = attachmentID(file)
	return file, nil
}

func (r Reader) convert(ctx context.Context, data []byte, paths []string) (session.Attachment, error) {
	kind := mediaOf(data)
	if kind == "" {
		if text, encoding, ok := asText(data); ok {
			return r.fromText(data, text, encoding, paths)
		}
	}
	switch {
	case slices.ContainsFunc(paths, secrets.IsFile):
		return session.Attachment{}, errors.New("by its name or folder it holds credentials, and only text can be masked")
	case kind == typePDF:
		return r.fromPDF(ctx, data)
	case kind != "":
		return fromImage(ctx, data, kind, r.Limits.FileBytes)
	}
	return fromBinary(data), nil
}

// attachmentID hashes only masked text, so an id cannot confirm a guess at a secret.
func attachmentID(file session.Attachment) string {
	sum := sha256.New()
	for _, part := range [][]byte{[]byte(file.Name), []byte(file.Text), file.Data, file.Original} {
		fmt.Fprintf(sum, "%d:", len(part))
		sum.Write(part)
	}
	return fmt.Sprintf("att_%x", sum.Sum(nil)[:6])
}

func attachError(name string, cause error) error {
	return fmt.Errorf("cannot attach %s: %w", termtext.Line(name), cause)
}

// contextReader fails once ctx has ended, which also stops a decoder that reads it.
type contextReader struct {
	ctx   context.Context
	input io.Reader
}

func (s contextReader) Read(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	return s.input.Read(p)
}
