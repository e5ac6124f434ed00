package ui

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/internal/sys/clipboard"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
)

// attachFile starts reading a file. fallback is pasted if it is refused.
func (v *chatView) attachFile(abs, fallback string) {
	v.composer.Upload(composer.Upload{Name: filepath.Base(abs), Fallback: fallback, Read: func(ctx context.Context) (session.Attachment, error) {
		return v.chat.Attachments.File(ctx, abs)
	}})
}

// attach takes paths as typed, dropped or picked with @, and with none opens the menu of files.
func (v *chatView) attach(args string) error {
	if args == "" {
		v.Focus(workspace.Agent)
		v.askForFile()
		return nil
	}
	names, err := v.filesNamed(v.chat.Index.Expand(args))
	if err != nil {
		return err
	}
	for _, name := range names {
		path, err := v.chat.Workspace.ResolveEntry(name)
		if err != nil {
			return err
		}
		v.attachFile(path.Abs, "")
	}
	v.Focus(workspace.Agent)
	return nil
}

// askForFile leaves alone a draft that is under way, as when the palette asks.
func (v *chatView) askForFile() {
	if v.composer.Text() == "" && !v.input.Capturing() {
		v.composer.Insert("/attach ")
		v.composer.Do(composer.Complete)
		return
	}
	v.Ask("Attach a file: type its path, or drop it here", "", func(path string) {
		path = strings.TrimSpace(path)
		if path != "" {
			v.Fail(v.attach(path))
		}
	})
}

// filesNamed reads the tokens in args, and the paths between them.
func (v *chatView) filesNamed(args string) (names []string, err error) {
	typed := func(text string) {
		if dropped := v.chat.Attachments.Dropped(text); len(dropped) > 0 {
			names = append(names, dropped...)
		} else if name := strings.Trim(strings.TrimSpace(text), `"'`); name != "" && name != "@" {
			names = append(names, name)
		}
	}
	done := 0
	for _, span := range reference.Parse(args) {
		if span.Key() != reference.File(span.ID).Key() {
			return nil, fmt.Errorf("@%s is not a whole file; put it in the message instead", span.Label)
		}
		typed(args[done:span.Start])
		names, done = append(names, span.ID), span.End
	}
	typed(args[done:])
	return names, nil
}

// pasteIntoDraft attaches dropped files. In a command, a path is an argument.
func (v *chatView) pasteIntoDraft(text string) {
	var paths []string
	if mode := v.composer.Mode(); mode != composer.ModeShell && mode != composer.ModeCommand && !v.input.Capturing() || mode == composer.ModeEditing {
		paths = v.chat.Attachments.Dropped(text)
	}
	if len(paths) == 0 {
		v.input.Paste(text)
	}
	for _, path := range paths {
		if len(paths) > 1 {
			text = path + " "
		}
		v.attachFile(path, text)
	}
}

func (v *chatView) pasteClipboard() {
	v.Go(func() func() {
		data, err := clipboard.Paste(context.Background())
		format, isImage := strings.CutPrefix(http.DetectContentType(data), "image/")
		switch {
		case err != nil:
			return func() { v.Fail(err) }
		case !isImage:
			return func() { v.paste(string(data)) }
		}
		return func() {
			name := "clipboard." + format
			v.composer.Upload(composer.Upload{Name: name, Read: func(ctx context.Context) (session.Attachment, error) {
				return v.chat.Attachments.Stream(ctx, name, bytes.NewReader(data))
			}})
			v.Focus(workspace.Agent)
		}
	})
}
