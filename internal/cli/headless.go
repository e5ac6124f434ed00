package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/copane/copane/internal/cli/printer"
	"github.com/copane/copane/internal/model/endpoint"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

func runHeadless(ctx context.Context, dir string, f flags) (err error) {
	s, err := loadSetup(f)
	if err != nil {
		return err
	}
	if s.server.Model == "" && !f.latest && f.resume == "" && f.agent == "" {
		return noModel(s, f.prompt)
	}
	a, err := openApp(dir, s, f)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.close()) }()
	if s.server = a.models.Current(); s.server.Model == "" {
		return noModel(s, f.prompt)
	}
	for _, remark := range a.conversation.remarks {
		warn(remark)
	}
	if err := a.openWires(f); err != nil {
		return err
	}
	a.awaitMCPServers(ctx)
	message, request, err := a.compose(ctx, f)
	if err != nil {
		return err
	}
	f.prompt = request
	defer a.warnOfJobs()
	out := printer.New(os.Stdout, os.Stderr, f.json, a.desk.Session.Stop, a.desk.Canvas)
	return a.runJob(f, message, out, func() error { return a.runTurn(ctx, message, out) })
}

func (a *app) runTurn(ctx context.Context, message session.Message, out *printer.Printer) error {
	talk := a.desk.Session
	out.Start(a.conversation.id(), a.models.Current().Model, talk.Status().Total)
	a.desk.Listen(nil, func(e session.Event) {
		// A connected application has a gate of its own, which may have nobody to ask either.
		if r := e.Result; r != nil && r.Code == surfaces.CodeApprovalRequired && len(a.declined.list()) == 0 {
			a.declined.add(r.Name + " " + r.Summary)
		}
		out.Event(e)
	})
	if err := talk.Send(message); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, talk.Stop)()
	status := talk.Wait()
	if waiting := len(a.cast.Cards()); waiting > 0 {
		defer warn(fmt.Sprintf("proposals that wait for you: %d; see them with copane --resume %s", waiting, a.conversation.id()))
	}
	declined := a.declined.list()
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
	for _, name := range slices.Sorted(maps.Keys(s.settings.Profiles)) {
		if server.BaseURL == "" && s.settings.Profiles[name].Model != "" {
			return usagef("no profile is chosen. Set \"profile\" in the settings, or name one:\n\n  copane --profile %s -p %s", quote(name), quote(prompt))
		}
	}
	options := "--base-url http://localhost:11434/v1"
	if i := slices.IndexFunc(endpoint.Vendors, func(v endpoint.Known) bool { return os.Getenv(v.APIKeyEnv) != "" }); server.BaseURL != "" {
		options = "--base-url " + quote(server.BaseURL)
	} else if i >= 0 && endpoint.Vendors[i].Provider != "" {
		options = "--provider " + endpoint.Vendors[i].Provider
	} else if i >= 0 {
		options = "--base-url " + endpoint.Vendors[i].BaseURL
	}
	return usagef("no model is set. Run copane without -p to pick one and save it, or name one:\n\n  copane %s --model NAME -p %s", options, quote(prompt))
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// warnOfJobs names the jobs that closing the app is about to stop.
func (a *app) warnOfJobs() {
	jobs, _ := a.desk.Run.Jobs()
	for _, job := range jobs {
		if job.Alive() {
			warn(fmt.Sprintf("job %s was still running, and is stopped: %.200s", job.ID, termtext.Line(job.Command)))
		}
	}
}
