package input

import (
	"slices"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/ui/internal/pane"
)

// The commands that the view names on screen.
const (
	sendID    = "composer.send"
	steerID   = "composer.steer"
	takeID    = "offer.take"
	dismissID = "offer.dismiss"
)

// The commands that cut text, and those that only move the caret.
var (
	CutIDs = []string{
		"composer.kill_word_left", "composer.kill_word_right", "composer.kill_to_space",
		"composer.kill_to_line_start", "composer.kill_to_line_end",
	}
	MoveIDs = []string{
		"composer.up", "composer.down", "composer.left", "composer.right", "composer.word_left", "composer.word_right",
		"composer.line_start", "composer.line_end", "composer.start", "composer.end",
	}
)

// Commands returns the key table. Hints come in the order in which they matter.
func (i *Input) Commands() []pane.Command {
	return slices.Concat(i.enterCommands(), i.hintedCommands(), i.otherCommands(), i.motions())
}

func (i *Input) command(action composer.Action, id, title, hint string, keys ...string) pane.Command {
	return pane.Command{
		ID: id, Title: title, Hint: hint, Keys: keys,
		Enabled: func() bool { return i.composer.Can(action) },
		Run:     func() { i.composer.Do(action) },
	}
}

// in narrows a command to some modes.
func (i *Input) in(command pane.Command, modes ...composer.Mode) pane.Command {
	return command.When(func() bool { return slices.Contains(modes, i.composer.Mode()) })
}

// written reports whether there is something to send.
func (i *Input) written() bool { return !i.Empty() || len(i.composer.View().Chips) > 0 }

// enterCommands share one id, so that they are rebound as one. At most one applies at a time.
func (i *Input) enterCommands() []pane.Command {
	enter := func(title, hint string, modes ...composer.Mode) pane.Command {
		return i.in(i.command(composer.Enter, sendID, title, hint, "enter"), modes...)
	}
	return []pane.Command{
		enter("Send the draft", "send", composer.ModeWriting).When(i.written),
		enter("Queue the draft for after this turn", "queue", composer.ModeQueueing).When(i.written),
		enter("Resume the paused queue", "resume", composer.ModeResuming),
		enter("Save the queued message", "save", composer.ModeEditing),
		enter("Pick from the menu", "pick", composer.ModePicking, composer.ModeSearching),
		enter("Run the /command or !command", "run", composer.ModeCommand, composer.ModeShell),
	}
}

func (i *Input) newline(hint string) pane.Command {
	return pane.Command{
		ID: "composer.newline", Title: "Break the line", Hint: hint, Motion: true,
		Keys:    []string{"ctrl+j", "shift+enter", "alt+enter"},
		Enabled: i.notSearching,
		Run:     func() { i.composer.Insert("\n") },
	}
}

func (i *Input) hintedCommands() []pane.Command {
	return []pane.Command{
		i.command(composer.Complete, "composer.complete", "Complete, or go into a folder or key", "complete", "tab"),
		i.command(composer.Escape, "composer.cancel", "Close the menu, or leave the queued message as it was", "cancel", "esc"),
		i.command(composer.Steer, steerID, "Steer: send into the running turn", "steer", "ctrl+s"),
		i.command(composer.OpenPaste, "composer.open_paste", "Open the folded paste", "open paste", "alt+e"),
		i.in(i.command(composer.Drop, "queue.drop", "Drop the queued message", "drop", "ctrl+x"), composer.ModeEditing),
		i.command(composer.MoveEarlier, "queue.move_earlier", "Move the queued message up", "move", "shift+up", "alt+k"),
		i.command(composer.EditEarlier, "queue.edit", "Edit a queued message, from the last up", "edit queue", "alt+up", "ctrl+up", "ctrl+q"),
		i.newline("new line").When(i.written),
		i.newline(""),
	}
}

func (i *Input) notSearching() bool { return i.composer.Mode() != composer.ModeSearching }

func (i *Input) otherCommands() []pane.Command {
	return []pane.Command{
		i.command(composer.EditLater, "queue.edit_next", "Edit the next queued message", "", "alt+down", "ctrl+down"),
		i.command(composer.MoveLater, "queue.move_later", "Move the queued message down", "", "shift+down", "alt+j"),
		i.command(composer.TakeBack, "queue.take_back", "Take the queued message back into the draft", "", "alt+t"),
		i.command(composer.TakeOffer, takeID, "Take the agent's draft", "", "alt+a", "ctrl+]"),
		i.command(composer.DismissOffer, dismissID, "Dismiss the agent's draft", "", "alt+x"),
		i.command(composer.SearchHistory, "composer.history", "Search earlier messages", "", "ctrl+r"),
		{ID: "composer.editor", Title: "Write the draft in your editor", Keys: []string{"ctrl+g"}, Enabled: i.notSearching, Run: i.openEditor},
		i.command(composer.Detach, "composer.detach", "Remove the last attachment", "detach", "alt+r"),
		i.command(composer.Undo, "composer.undo", "Undo typing", "", "ctrl+_", "ctrl+-", "ctrl+/", "alt+u"),
		i.command(composer.Redo, "composer.redo", "Redo typing", "", "alt+_", "alt+-", "ctrl+shift+z"),
	}
}

func (i *Input) motions() []pane.Command {
	motion := func(action composer.Action, id, title string, keys ...string) pane.Command {
		command := i.command(action, "composer."+id, title, "", keys...)
		command.Motion = true
		return command
	}
	return []pane.Command{
		motion(composer.Up, "up", "Up; at the top, take back or recall", "up"),
		motion(composer.Down, "down", "Down", "down"),
		motion(composer.Left, "left", "Left", "left", "ctrl+b"),
		motion(composer.Right, "right", "Right", "right", "ctrl+f"),
		motion(composer.WordLeft, "word_left", "A word left", "alt+b", "alt+left", "ctrl+left"),
		motion(composer.WordRight, "word_right", "A word right", "alt+f", "alt+right", "ctrl+right"),
		motion(composer.LineStart, "line_start", "To the line's start", "ctrl+a", "home"),
		motion(composer.LineEnd, "line_end", "To the line's end", "ctrl+e", "end"),
		motion(composer.TextStart, "start", "To the draft's start", "alt+<", "alt+shift+,", "alt+home"),
		motion(composer.TextEnd, "end", "To the draft's end", "alt+>", "alt+shift+.", "alt+end"),
		motion(composer.DeleteLeft, "delete_left", "Delete to the left", "backspace", "shift+backspace", "ctrl+h"),
		motion(composer.DeleteRight, "delete_right", "Delete to the right", "delete", "ctrl+d"),
		motion(composer.KillWordLeft, "kill_word_left", "Cut a word to the left", "alt+backspace", "ctrl+backspace"),
		motion(composer.KillWordRight, "kill_word_right", "Cut a word to the right", "alt+d", "ctrl+delete"),
		motion(composer.KillToSpace, "kill_to_space", "Cut back to a space", "ctrl+w"),
		motion(composer.KillToLineStart, "kill_to_line_start", "Cut to the line's start", "ctrl+u"),
		motion(composer.KillToLineEnd, "kill_to_line_end", "Cut to the line's end", "ctrl+k"),
		motion(composer.Yank, "yank", "Put back what was cut", "alt+y"),
	}
}
