package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/charmbracelet/x/term"

	"github.com/copane/copane/internal/app"
	"github.com/copane/copane/ui"
)

func needTerminal() error {
	if !term.IsTerminal(os.Stdin.Fd()) || !term.IsTerminal(os.Stdout.Fd()) {
		return usagef(`the interface needs a terminal, and input or output is redirected; without one, use: copane -p "your question"`)
	}
	if os.Getenv("TERM") == "dumb" {
		return usagef(`this terminal cannot move its cursor (TERM=dumb); use another, or: copane -p "your question"`)
	}
	return nil
}

func runInterface(ctx context.Context, s setup, dir string, f flags) error {
	if err := needTerminal(); err != nil {
		return err
	}
	return s.withChat(f, app.ChatOptions{Dir: dir}, func(chat *app.Chat) error {
		project := chat.Project
		defer stopWorkflows(project)
		remarks, err := openWires(project, f)
		if err != nil {
			return err
		}
		project.ServeMCP()
		chat.Remarks = append(chat.Remarks, remarks...)
		options := ui.Options{Settings: s.Settings, Chat: chat, Shown: project.StartServers}
		if options.Attached, err = readAttached(ctx, chat.Attachments, f.attach); err != nil {
			return err
		}
		err = ui.Run(ctx, options)
		for errors.Is(err, ui.ErrTour) {
			if err := runTour(ctx, s); err != nil || ctx.Err() != nil {
				return err
			}
			err = ui.Run(ctx, ui.Options{Settings: s.Settings, Chat: project.Current()})
		}
		if err == nil {
			sayHowToContinue(project.Current(), dir != "" || f.resume != "")
		}
		return err
	})
}

func sayHowToContinue(chat *app.Chat, byID bool) {
	if chat.Session.Len() == 0 || chat.Session.Status().SaveError != nil {
		return
	}
	how := "-c"
	if byID {
		how = "--resume " + chat.ID()
	}
	fmt.Fprintln(os.Stderr, "Continue this conversation with: copane "+how)
}

// stopWorkflows ends the runs of the interface, and says how to continue each.
func stopWorkflows(project *app.Project) {
	for _, stopped := range project.Workflows.StopAll() {
		if command := stopped.ContinueCommand(); command != "" {
			fmt.Fprintln(os.Stderr, "Continue the workflow "+stopped.Workflow+" with /workflow, or: "+command)
		}
	}
}
