package ui

import (
	"errors"
	"fmt"

	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/session"
	"github.com/copane/copane/ui/internal/dialog"
)

// newConversation leaves the draft and queue with the conversation that they were for.
func (m *model) newConversation(string) error {
	m.keepDraft()
	if err := m.options.Conversation.New(); err != nil {
		return err
	}
	m.transcript.Follow()
	m.Focus(workspace.Agent)
	return m.composer.Load(nil)
}

func (m *model) retry(string) error {
	m.transcript.Follow()
	unsent := m.session.Status().Unsent
	if err := m.session.Retry(); errors.Is(err, session.ErrBusy) {
		return fmt.Errorf("%w; stop it with %s first", err, m.KeyOf("escape"))
	} else if err != nil {
		return err
	}
	if unsent != nil && m.composer.Text() == unsent.Text {
		m.input.Clear() // it was given back, and has now gone after all
	}
	return nil
}

func (m *model) copyReply(what string) error {
	if what != "" && what != "code" {
		return errors.New("use /copy for the last reply, or /copy code for a code block of it")
	}
	if !m.transcript.CopyLast(what == "code") {
		return errors.New("there is no reply to copy yet")
	}
	return nil
}

func (m *model) showContext() {
	m.Go(func() func() {
		text := m.options.Conversation.Context()
		return func() { m.Open(dialog.Text("What the model is given", text)) }
	})
}

// Inspect shows what a sent message gave the model, and what has changed since.
func (m *model) Inspect(message session.Message) {
	m.Go(func() func() {
		text := m.options.Conversation.Carried(message)
		return func() { m.Open(dialog.Text("What this message carried", text)) }
	})
}

func (m *model) openFile() {
	m.Focus(workspace.Files)
	m.commandByID("files.filter").Run()
}
