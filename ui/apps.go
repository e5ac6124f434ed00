package ui

import (
	"context"
	"fmt"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/internal/panes/apps"
	"github.com/copane/copane/reference"
)

// noticeForm calls the user back when a server begins to wait for them.
func (v *chatView) noticeForm() {
	waits := v.chat.Panes.Apps.Forms.Waiting() != nil
	if waits && !v.formWaits {
		v.notify("A form is waiting")
	}
	v.formWaits = waits
}

// appCommands are the prompts of what is connected.
func (v *chatView) appCommands() (commands []composer.Command) {
	connections, _ := v.chat.Panes.Apps.Connections()
	for _, c := range connections {
		for _, prompt := range c.Prompts {
			run := func(args string) error { return v.sendPrompt(prompt, args) }
			commands = append(commands, composer.Command{Name: prompt.Name, Args: prompt.Usage(), Summary: prompt.Description, Run: run})
		}
	}
	return commands
}

// sendPrompt submits what the app writes, in which nothing can attach a file or run a command.
func (v *chatView) sendPrompt(prompt apps.Prompt, args string) error {
	arguments, err := prompt.Parse(reference.Display(args))
	if err != nil {
		return err
	}
	v.Say("Fetching /" + prompt.Name + "…")
	v.Go(func() func() {
		text, err := prompt.Get(context.Background(), arguments)
		if err != nil {
			return func() { v.Fail(fmt.Errorf("/%s: %w", prompt.Name, err)) }
		}
		return func() {
			v.Say("")
			v.composer.Submit(text)
		}
	})
	return nil
}
