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
func (m *model) attachFile(abs, fallback string) {
	m.composer.Upload(composer.Upload{Name: filepath.Base(abs), Fallback: fallback, Read: func(ctx context.Context) (session.Attachment, error) {
		return m.options.Attachments.File(ctx, abs)
	}})
}

// attach takes paths as typed, dropped or picked with @, and with none opens the menu of files.
func (m *model) attach(args string) error {
	if args == "" {
		m.Focus(workspace.Agent)
		m.askForFile()
		return nil
	}
	names, err := m.filesNamed(m.desk.Index.Expand(args))
	if err != nil {
		return err
	}
	for _, name := range names {
		path, err := m.desk.Workspace.ResolveEntry(name)
		if err != nil {
			return err
		}
		m.attachFile(path.Abs, "")
	}
	m.Focus(workspace.Agent)
	return nil
}

// askForFile leaves alone a draft that is under way, as when the palette asks.
func (m *model) askForFile() {
	if m.composer.Text() == "" && !m.input.Capturing() {
		m.composer.Insert("/attach ")
		m.composer.Do(composer.Complete)
		return
	}
	m.Ask("Attach a file: type its path, or drop it here", "", func(path string) {
		if path = strings.TrimSpace(path); path != "" {
			m.Fail(m.attach(path))
		}
	})
}

// filesNamed reads the tokens in args, and the paths between them.
func (m *model) filesNamed(args string) (names []string, err error) {
	typed := func(text string) {
		if dropped := m.options.Attachments.Dropped(text); len(dropped) > 0 {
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
func (m *model) pasteIntoDraft(text string) {
	var paths []string
	if mode := m.composer.Mode(); mode != composer.ModeShell && mode != composer.ModeCommand && !m.input.Capturing() || mode == composer.ModeEditing {
		paths = m.options.Attachments.Dropped(text)
	}
	if len(paths) == 0 {
		m.input.Paste(text)
	}
	for _, path := range paths {
		if len(paths) > 1 {
			text = path + " "
		}
		m.attachFile(path, text)
	}
}

func (m *model) pasteClipboard() {
	m.Go(func() func() {
		data, err := clipboard.Paste(context.Background())
		kind := http.DetectContentType(data)
		return func() {
			format, isImage := strings.CutPrefix(kind, "image/")
			if m.Fail(err); err != nil {
				return
			} else if !isImage {
				m.paste(string(data))
				return
			}
			name := "clipboard." + format
			m.composer.Upload(composer.Upload{Name: name, Read: func(ctx context.Context) (session.Attachment, error) {
				return m.options.Attachments.Stream(ctx, name, bytes.NewReader(data))
			}})
			m.Focus(workspace.Agent)
		}
	})
}
