package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/copane/copane/internal/app"
	"github.com/copane/copane/internal/cli/printer"
	"github.com/copane/copane/internal/model/endpoint"
	"github.com/copane/copane/internal/safety/shell"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/session"
)

func runHeadless(ctx context.Context, s setup, dir string, f flags) error {
	if s.server.Model == "" && !f.latest && f.resume == "" && f.agent == "" {
		return noModel(s, f.prompt)
	}
	return s.withChat(f, app.ChatOptions{Dir: dir}, func(chat *app.Chat) error {
		s.server = chat.Models.Current()
		if s.server.Model == "" {
			return noModel(s, f.prompt)
		}
		return answer(ctx, chat, f)
	})
}

// answer runs the one turn of -p, or with --job prints how that went before.
func answer(ctx context.Context, chat *app.Chat, f flags) error {
	warnAll(chat.Remarks)
	if _, err := openWires(chat.Project, f); err != nil {
		return err
	}
	awaitServers(ctx, chat)
	message, text, err := compose(ctx, chat, f)
	if err != nil {
		return err
	}
	defer warnOfJobs(chat)
	out := printer.New(os.Stdout, os.Stderr, f.json, chat.Session.Stop, chat.Panes.Canvas)
	if f.job == "" {
		return runTurn(ctx, chat, message, out)
	}
	request := app.JobRequest{
		Text: text, Files: message.Attachments, Model: f.model, Approve: f.approve, Sandbox: f.sandbox,
		Resume: f.resume, Latest: f.latest, Fork: f.fork,
	}
	done, err := chat.RunJob(f.job, request, func() (app.JobOutput, error) {
		err := runTurn(ctx, chat, message, out)
		return out.Output(), err
	})
	if done != nil {
		return out.Replay(done.Conversation, done.Model, done.JobOutput)
	}
	return err
}

func warnAll(remarks []string) {
	for _, remark := range remarks {
		warn(remark)
	}
}

func awaitServers(ctx context.Context, chat *app.Chat) {
	for _, fault := range chat.AwaitServers(ctx) {
		if ctx.Err() == nil {
			warn(fault.Error())
		}
	}
}

func runTurn(ctx context.Context, chat *app.Chat, message session.Message, out *printer.Printer) error {
	out.Start(chat.ID(), chat.Models.Current().Model, chat.Session.Status().Total)
	chat.Subscribe(func(e app.Event) { out.Event(e.Event) })
	_, status, err := chat.Session.RunTurn(ctx, message)
	if err != nil {
		return err
	}
	if waiting := chat.Proposals.Waiting(); waiting > 0 {
		defer warn(fmt.Sprintf("proposals that wait for you: %d; see them with copane --resume %s", waiting, chat.ID()))
	}
	declined := chat.Declined()
	switch err := out.Finish(status, len(declined) > 0); {
	case err != nil:
		return fmt.Errorf("cannot write the answer: %w", err)
	case status.Last == session.Failed:
		return errors.New(status.Error)
	case status.Last == session.Stopped && status.Error != "":
		return exit{exitStopped, errors.New(status.Error)}
	case status.Last == session.Done && len(declined) > 0:
		return declinedError(declined)
	}
	return ctx.Err()
}

// noModel gives the line to type, for the first service that has a key in the environment.
func noModel(s setup, prompt string) error {
	server := s.server
	for _, name := range slices.Sorted(maps.Keys(s.Settings.Profiles)) {
		if server.BaseURL == "" && s.Settings.Profiles[name].Model != "" {
			return usagef("no profile is chosen. Set \"profile\" in the settings, or name one:\n\n  copane --profile %s -p %s", shell.Quote(name), shell.Quote(prompt))
		}
	}
	options := "--base-url http://localhost:11434/v1"
	if i := slices.IndexFunc(endpoint.Vendors, func(v endpoint.Known) bool { return os.Getenv(v.APIKeyEnv) != "" }); server.BaseURL != "" {
		options = "--base-url " + shell.Quote(server.BaseURL)
	} else if i >= 0 && endpoint.Vendors[i].Provider != "" {
		options = "--provider " + endpoint.Vendors[i].Provider
	} else if i >= 0 {
		options = "--base-url " + endpoint.Vendors[i].BaseURL
	}
	return usagef("no model is set. Run copane without -p to pick one and save it, or name one:\n\n  copane %s --model NAME -p %s", options, shell.Quote(prompt))
}

// warnOfJobs names the jobs that closing the app is about to stop.
func warnOfJobs(chat *app.Chat) {
	jobs, _ := chat.Panes.Run.Jobs()
	for _, job := range jobs {
		if job.Alive() {
			warn(fmt.Sprintf("job %s was still running, and is stopped: %.200s", job.ID, termtext.Line(job.Command)))
		}
	}
}

// maxDeclinedNamed is how many declined calls the last line of a run names.
const maxDeclinedNamed = 5

// declinedError ends a run in which these calls were declined.
func declinedError(calls []string) error {
	named := strings.Join(calls[:min(len(calls), maxDeclinedNamed)], "; ")
	if more := len(calls) - maxDeclinedNamed; more > 0 {
		named += fmt.Sprintf("; and %d more", more)
	}
	return exit{exitDeclined, fmt.Errorf("declined, as nobody could be asked: %s", named)}
}
