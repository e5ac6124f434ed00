package ui

import (
	"errors"
	"fmt"

	"github.com/copane/copane/internal/app"
	"github.com/copane/copane/session"
	"github.com/copane/copane/ui/internal/changesview"
	"github.com/copane/copane/ui/internal/dialog"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/sessions"
)

func (v *chatView) newConversation() { v.switchTo(v.chat.New, (*chatView).Fail) }

func (v *chatView) listConversations(query string) error {
	sessions.Show(v, v.chat, query, v.resume)
	return nil
}

func (v *chatView) resume(c app.Listing) {
	reveal := func(shown *chatView) {
		if c.Snippet != "" {
			shown.browse()
			shown.transcript.Choose(c.Hit)
		}
	}
	if c.Current {
		reveal(v)
		return
	}
	if c.Elsewhere != "" {
		v.offerFork(c.ID, "That conversation belongs to "+c.Elsewhere+". "+leftBehind, reveal)
		return
	}
	v.switchTo(func() (*app.Chat, error) { return v.chat.Resume(c.ID) }, func(next *chatView, err error) {
		switch {
		case errors.Is(err, app.ErrInUse):
			next.offerFork(c.ID, inUse, reveal)
		case err != nil:
			next.Fail(err)
		default:
			reveal(next)
		}
	})
}

const leftBehind = "If it has an agent of that project, that stays there, and its limits do not hold here."

const inUse = "That conversation is open in another copane, and only one may write it."

func (v *chatView) offerFork(id, why string, then func(*chatView)) {
	body := pane.Paragraph(why + " A fork is a copy of it so far, which goes its own way here.")
	v.Confirm("Go on with a fork?", "fork", body, func() { v.switchToFork(id, -1, then) })
}

// switchToFork calls then, unless that is nil, with the view of the fork.
func (v *chatView) switchToFork(id string, n int, then func(*chatView)) {
	v.switchTo(func() (*app.Chat, error) { return v.chat.Fork(id, n) }, func(next *chatView, err error) {
		next.Fail(err)
		if err == nil && id == "" {
			next.Say("This is a fork. The original is under /sessions.")
		}
		if err == nil && then != nil {
			then(next)
		}
	})
}

// Fork goes on with a copy of the first n messages.
func (v *chatView) Fork(n int) { v.switchToFork("", n, nil) }

func (v *chatView) forkAll(string) error {
	if v.session.Len() == 0 {
		return errors.New("there is nothing to fork yet")
	}
	v.Fork(-1)
	return nil
}

// Edit puts a sent message back in the draft, in a fork that ends before it.
// If the agent has changed files since, it first offers to undo that.
func (v *chatView) Edit(index int) {
	if v.session.Status().Running {
		v.Fail(v.busy(session.ErrBusy))
		return
	}
	message := v.session.At(index)
	if message.Summary {
		v.Fail(errors.New("that is the model's summary; choose a message of yours to edit"))
		return
	}
	rewrite := func(notice string) {
		draft := v.composer.Save()
		v.switchToFork("", index, func(fork *chatView) {
			if notice != "" {
				fork.session.Notice(notice)
			}
			fork.Fail(fork.composer.Load(draft))
			fork.composer.Recall(message)
		})
	}
	v.Go(func() func() {
		undo := v.chat.Panes.Changes.UndoSince(message.Time)
		if len(undo.Steps)+len(undo.Clashes) == 0 {
			return func() { rewrite("") }
		}
		return func() {
			v.Open(dialog.NewPicker("The agent has changed files since that message", []dialog.Item{
				{Text: "Undo those changes", Detail: "with a preview first", Pick: func() { changesview.ConfirmUndo(v, undo, func() { rewrite("") }) }},
				{Text: "Keep the files as they are", Pick: func() {
					rewrite("Files were changed after this point, in a part of the conversation that the user has set aside. Read them again before you rely on them.")
				}},
			}))
		}
	})
}

func (v *chatView) editLast(string) error {
	for i := v.session.Len() - 1; i >= 0; i-- {
		if message := v.session.At(i); message.Role == session.User && message.Text != "" && !message.Summary {
			v.Edit(i)
			return nil
		}
	}
	return errors.New("there is no message to edit yet")
}

func (v *chatView) export(path string) error {
	if v.session.Len() == 0 {
		return errors.New("there is nothing to export yet")
	}
	v.Go(func() func() {
		written, err := v.chat.Export(path)
		return func() {
			v.Say("Exported to " + written)
			v.Fail(err)
		}
	})
	return nil
}

// busy adds the next step to an error that a running turn caused.
func (v *chatView) busy(err error) error {
	if errors.Is(err, session.ErrBusy) {
		return fmt.Errorf("%w; stop it with %s first", err, v.KeyOf("escape"))
	}
	return err
}

func (v *chatView) compact(focus string) error {
	v.transcript.Follow()
	return v.busy(v.session.Compact(focus))
}

func (v *chatView) retry(string) error {
	v.transcript.Follow()
	return v.busy(v.composer.Retry())
}

func (v *chatView) copyReply(what string) error {
	if what != "" && what != "code" {
		return errors.New("use /copy for the last reply, or /copy code for a code block of it")
	}
	if !v.transcript.CopyLast(what == "code") {
		return errors.New("there is nothing to copy yet")
	}
	return nil
}

func (v *chatView) showContext() { v.showText("What the model is given", v.chat.Context) }

// Inspect shows what a sent message gave the model, and what has changed since.
func (v *chatView) Inspect(message session.Message) {
	v.showText("What this message carried", func() string { return v.chat.Carried(message) })
}

func (w *window) showText(title string, read func() string) {
	w.Go(func() func() {
		text := read()
		return func() { w.Open(dialog.Text(title, text)) }
	})
}
