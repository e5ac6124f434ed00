package ui

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/copane/copane/internal/sys/clipboard"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/sys/editor"
	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/ui/internal/dialog"
)

// maxEditedBytes bounds what is read back from the editor.
const maxEditedBytes = 64 << 20

func (m *model) Focus(id workspace.Pane) {
	m.approval.reviewing, m.browsing = false, false
	m.stage.Focus(id)
}

func (m *model) Point(pointer reference.Pointer) {
	m.composer.Point(pointer)
	m.Focus(workspace.Agent)
}

func (m *model) Copy(text string) {
	m.queued = append(m.queued, tea.SetClipboard(text))
	crash.Go(func() { clipboard.Copy(text) })
	if lines := strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1; lines > 1 {
		m.Say(fmt.Sprintf("Copied %d lines.", lines))
	} else {
		m.Say("Copied.")
	}
}

func (m *model) EditFile(abs string, line int) { m.edit(abs, line, m.Fail) }

func (m *model) edit(abs string, line int, done func(error)) {
	cmd, err := editor.Command(abs, line)
	if err != nil {
		done(err)
		return
	}
	m.silence() // behind the editor, nothing would show or end it
	back := editor.Lend()
	m.queued = append(m.queued, tea.ExecProcess(cmd, func(err error) tea.Msg {
		back()
		if err != nil {
			err = fmt.Errorf("the editor failed: %w", err)
		}
		m.waker.post(func() { done(err) })
		return nil
	}))
}

func (m *model) EditText(name, text string, done func(edited string)) {
	dir, err := os.MkdirTemp("", "copane-")
	if err != nil {
		m.Fail(fmt.Errorf("cannot make a file for the editor: %w", err))
		return
	}
	path := filepath.Join(dir, filepath.Base(name))
	finish := func(err error) {
		edited, unread := textfile.Read(path, maxEditedBytes)
		_ = os.RemoveAll(dir) // at worst, a private temporary folder stays
		// What was saved before the editor failed is still the user's work.
		if m.Fail(cmp.Or(err, unread)); unread == nil && (err == nil || edited != text) {
			done(edited)
		}
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		m.Fail(errors.Join(err, os.RemoveAll(dir)))
		return
	}
	m.edit(path, 0, finish)
}

// Open shows a dialog.
func (m *model) Open(d dialog.Dialog) { m.dialogs.Open(d) }

func (m *model) Ask(title, initial string, done func(string)) {
	m.Open(dialog.NewPrompt(title, initial, always(done)))
}

// always is for a prompt that refuses no answer.
func always(done func(string)) func(string) error {
	return func(answer string) error {
		done(answer)
		return nil
	}
}

func (m *model) Confirm(title, verb string, body func(width int) []string, yes func()) {
	m.Open(dialog.NewSheet(title, verb, body, yes))
}

// Choose offers texts by their first lines.
func (m *model) Choose(title string, options []string, picked func(int)) {
	var items []dialog.Item
	for i, option := range options {
		first, _, _ := strings.Cut(strings.TrimSpace(option), "\n")
		items = append(items, dialog.Item{Text: first, Pick: func() { picked(i) }})
	}
	m.Open(dialog.NewPicker(title, items))
}

func (m *model) Go(work func() (then func())) {
	crash.Go(func() {
		if then := work(); then != nil {
			m.waker.post(then)
		}
	})
}

func (m *model) Redraw() { m.waker.soon() }

func (m *model) KeyOf(commandID string) string { return m.keys.Key(m.commandByID(commandID)) }
