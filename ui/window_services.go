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
	"github.com/copane/copane/ui/internal/dialog"
)

// maxEditedBytes bounds what is read back from the editor.
const maxEditedBytes = 64 << 20

func (w *window) Copy(text string) {
	w.queued = append(w.queued, tea.SetClipboard(text))
	crash.Go(func() { clipboard.Copy(text) })
	if lines := strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1; lines > 1 {
		w.Say(fmt.Sprintf("Copied %d lines.", lines))
	} else {
		w.Say("Copied.")
	}
}

func (w *window) EditFile(abs string, line int) { w.edit(abs, line, w.Fail) }

func (w *window) edit(abs string, line int, done func(error)) {
	cmd, err := editor.Command(abs, line)
	if err != nil {
		done(err)
		return
	}
	w.silence() // behind the editor, nothing would show or end it
	back := editor.Lend()
	w.queued = append(w.queued, tea.ExecProcess(cmd, func(err error) tea.Msg {
		back()
		if err != nil {
			err = fmt.Errorf("the editor failed: %w", err)
		}
		w.waker.Post(func() { done(err) })
		return nil
	}))
}

func (w *window) EditText(name, text string, done func(edited string)) {
	dir, err := os.MkdirTemp("", "copane-")
	if err != nil {
		w.Fail(fmt.Errorf("cannot make a file for the editor: %w", err))
		return
	}
	path := filepath.Join(dir, filepath.Base(name))
	finish := func(err error) {
		edited, unread := textfile.Read(path, maxEditedBytes)
		_ = os.RemoveAll(dir) // at worst, a private temporary folder stays
		// What was saved before the editor failed is still the user's work.
		w.Fail(cmp.Or(err, unread))
		if unread == nil && (err == nil || edited != text) {
			done(edited)
		}
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		w.Fail(errors.Join(err, os.RemoveAll(dir)))
		return
	}
	w.edit(path, 0, finish)
}

// Open shows a dialog.
func (w *window) Open(d dialog.Dialog) { w.dialogs.Open(d) }

func (w *window) Ask(title, initial string, done func(string)) {
	w.Open(dialog.NewPrompt(title, initial, always(done)))
}

// always is for a prompt that refuses no answer.
func always(done func(string)) func(string) error {
	return func(answer string) error {
		done(answer)
		return nil
	}
}

func (w *window) Confirm(title, verb string, body func(width int) []string, yes func()) {
	w.Open(dialog.NewSheet(title, verb, body, yes))
}

// Choose offers texts by their first lines.
func (w *window) Choose(title string, options []string, picked func(int)) {
	var items []dialog.Item
	for i, option := range options {
		first, _, _ := strings.Cut(strings.TrimSpace(option), "\n")
		items = append(items, dialog.Item{Text: first, Pick: func() { picked(i) }})
	}
	w.Open(dialog.NewPicker(title, items))
}

func (w *window) Go(work func() (then func())) {
	crash.Go(func() {
		if then := work(); then != nil {
			w.waker.Post(then)
		}
	})
}

func (w *window) Redraw() { w.waker.soon() }

// Consent opens a sheet whose yes is a chord.
func (w *window) Consent(title string, body func(width int) []string, yes func()) {
	w.Open(dialog.NewConsent(title, body, armDelay, w.waker.at, yes))
}
