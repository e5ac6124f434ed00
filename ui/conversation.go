package ui

import (
	"errors"
	"fmt"

	"github.com/copane/copane/internal/app/backend"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/session"
	"github.com/copane/copane/ui/internal/changesview"
	"github.com/copane/copane/ui/internal/dialog"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/sessions"
)

// switchTo leaves the draft and queue with the conversation that they were for.
func (m *model) switchTo(other func() error) error {
	if err := m.options.Conversation.SaveError(); err != nil { // to try again here would freeze the screen
		return fmt.Errorf("this conversation cannot be left until it is saved, though /export copies it: %w", err)
	}
	m.silence()
	m.composer.Stop()
	m.keepDraft()
	if err := other(); err != nil {
		return err
	}
	if m.composer.Queued() > 0 {
		m.Say("What was queued stays with the other conversation, under /sessions.")
	}
	m.transcript.Follow()
	m.Focus(workspace.Agent)
	return m.composer.Load(m.options.Conversation.Draft())
}

func (m *model) newConversation(string) error { return m.switchTo(m.options.Conversation.New) }

func (m *model) listConversations(query string) error {
	sessions.Show(m, m.options.Conversation, query, m.resume)
	return nil
}

func (m *model) resume(c backend.Listing) {
	reveal := func() {
		if c.Snippet != "" {
			m.browse()
			m.transcript.Choose(c.Hit)
		}
	}
	if c.Current {
		reveal()
		return
	}
	if c.Elsewhere != "" {
		m.offerFork(c.ID, "That conversation belongs to "+c.Elsewhere+". "+leftBehind, reveal)
		return
	}
	switch err := m.switchTo(func() error { return m.options.Conversation.Resume(c.ID) }); {
	case errors.Is(err, backend.ErrInUse):
		m.offerFork(c.ID, inUse, reveal)
	case err != nil:
		m.Fail(err)
	default:
		reveal()
	}
}

const leftBehind = "If it has an agent of that project, that stays there, and its limits do not hold here."

const inUse = "That conversation is open in another copane, and only one may write it."

func (m *model) offerFork(id, why string, then func()) {
	m.Confirm("Go on with a fork?", "fork", pane.Paragraph(why+" A fork is a copy of it so far, which goes its own way here."), func() {
		err := m.switchTo(func() error { return m.options.Conversation.Fork(id, -1) })
		if m.Fail(err); err == nil && then != nil {
			then()
		}
	})
}

// Fork goes on with a copy of the first n messages.
func (m *model) Fork(n int) { m.Fail(m.fork(n)) }

func (m *model) fork(n int) error {
	if m.session.Len() == 0 {
		return errors.New("there is nothing to fork yet")
	}
	err := m.switchTo(func() error { return m.options.Conversation.Fork("", n) })
	if err == nil {
		m.Say("This is a fork. The original is under /sessions.")
	}
	return err
}

// Edit puts a sent message back in the draft, in a fork that ends before it.
// If the agent has changed files since, it first offers to undo that.
func (m *model) Edit(index int) {
	if m.session.Status().Running {
		m.Fail(m.busy(session.ErrBusy))
		return
	}
	message := m.session.At(index)
	if message.Summary {
		m.Fail(errors.New("that is the model's summary; choose a message of yours to edit"))
		return
	}
	rewrite := func(notice string) {
		draft := m.composer.Save()
		if err := m.fork(index); err != nil {
			m.Fail(err)
			return
		}
		if notice != "" {
			m.session.Notice(notice)
		}
		m.Fail(m.composer.Load(draft))
		m.composer.Recall(message)
	}
	m.Go(func() func() {
		undo := m.desk.Changes.UndoSince(message.Time)
		if len(undo.Steps)+len(undo.Clashes) == 0 {
			return func() { rewrite("") }
		}
		return func() {
			m.Open(dialog.NewPicker("The agent has changed files since that message", []dialog.Item{
				{Text: "Undo those changes", Detail: "with a preview first", Pick: func() { changesview.ConfirmUndo(m, undo, func() { rewrite("") }) }},
				{Text: "Keep the files as they are", Pick: func() {
					rewrite("Files were changed after this point, in a part of the conversation that the user has set aside. Read them again before you rely on them.")
				}},
			}))
		}
	})
}

func (m *model) editLast(string) error {
	for i := m.session.Len() - 1; i >= 0; i-- {
		if message := m.session.At(i); message.Role == session.User && message.Text != "" && !message.Summary {
			m.Edit(i)
			return nil
		}
	}
	return errors.New("there is no message to edit yet")
}

func (m *model) export(path string) error {
	if m.session.Len() == 0 {
		return errors.New("there is nothing to export yet")
	}
	m.Go(func() func() {
		written, err := m.options.Conversation.Export(path)
		return func() {
			m.Say("Exported to " + written)
			m.Fail(err)
		}
	})
	return nil
}

// busy adds the next step to an error that a running turn caused.
func (m *model) busy(err error) error {
	if errors.Is(err, session.ErrBusy) {
		return fmt.Errorf("%w; stop it with %s first", err, m.KeyOf("escape"))
	}
	return err
}

func (m *model) compact(focus string) error {
	m.transcript.Follow()
	return m.busy(m.session.Compact(focus))
}

func (m *model) retry(string) error {
	m.transcript.Follow()
	return m.busy(m.composer.Retry())
}

func (m *model) copyReply(what string) error {
	if what != "" && what != "code" {
		return errors.New("use /copy for the last reply, or /copy code for a code block of it")
	}
	if !m.transcript.CopyLast(what == "code") {
		return errors.New("there is nothing to copy yet")
	}
	return nil
}

func (m *model) showContext() { m.showText("What the model is given", m.options.Conversation.Context) }

// Inspect shows what a sent message gave the model, and what has changed since.
func (m *model) Inspect(message session.Message) {
	m.showText("What this message carried", func() string { return m.options.Conversation.Carried(message) })
}

func (m *model) showText(title string, read func() string) {
	m.Go(func() func() {
		text := read()
		return func() { m.Open(dialog.Text(title, text)) }
	})
}
