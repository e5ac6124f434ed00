package ui

import (
	"context"
	"fmt"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/internal/panes/apps"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/ui/internal/appsview"
)

func (m *model) newApps() *appsview.Pane {
	return appsview.New(m, m.desk.Apps, func(rules []string, project bool) error { return m.options.Permissions.Allow(rules, project) })
}

// noticeForm calls the user back when a server begins to wait for them.
func (m *model) noticeForm() {
	waits := m.desk.Apps.Forms.Waiting() != nil
	if waits && !m.formWaits {
		m.notify("A form is waiting")
	}
	m.formWaits = waits
}

// appCommands are the prompts of what is connected.
func (m *model) appCommands() (commands []composer.Command) {
	connections, _ := m.desk.Apps.Connections()
	for _, c := range connections {
		for _, prompt := range c.Prompts {
			run := func(args string) error { return m.sendPrompt(prompt, args) }
			commands = append(commands, composer.Command{Name: prompt.Name, Args: prompt.Usage(), Summary: prompt.Description, Run: run})
		}
	}
	return commands
}

// sendPrompt submits what the app writes, in which nothing can attach a file or run a command.
func (m *model) sendPrompt(prompt apps.Prompt, args string) error {
	arguments, err := prompt.Parse(reference.Display(args))
	if err != nil {
		return err
	}
	m.Say("Fetching /" + prompt.Name + "…")
	m.Go(func() func() {
		text, err := prompt.Get(context.Background(), arguments)
		if err != nil {
			return func() { m.Fail(fmt.Errorf("/%s: %w", prompt.Name, err)) }
		}
		return func() {
			m.Say("")
			m.composer.Submit(text)
		}
	})
	return nil
}
