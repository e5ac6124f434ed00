package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/internal/attach"
	"github.com/copane/copane/internal/crash"
	"github.com/copane/copane/internal/endpoint"
	"github.com/copane/copane/internal/printer"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

// pipePatience is how long piped input may take before the user is told what is awaited.
const pipePatience = 3 * time.Second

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
	message, err := a.compose(ctx, f)
	if err != nil {
		return err
	}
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

// compose makes the message. Only the text of -p is searched for @paths, never what is piped.
func (a *app) compose(ctx context.Context, f flags) (session.Message, error) {
	files, err := a.attachments().named(ctx, f.attach)
	if err != nil {
		return session.Message{}, err
	}
	message, err := composer.Compose(ctx, f.prompt, files, composer.Options{Sources: a.desk.Sources(), Expand: a.desk.Index.Expand, Attacher: a.attachments()})
	if err != nil {
		return message, usage(err)
	}
	piped, err := a.readPiped(ctx)
	if err == nil {
		err = a.attachments().Admit(message.Attachments, piped)
		message.Attachments = append(message.Attachments, piped)
	}
	switch {
	case err != nil && !errors.Is(err, attach.ErrEmpty):
		return message, usage(err)
	case message.Text == "" && len(message.Attachments) == 0:
		return message, usagef(`there is nothing to send; give -p some text: copane -p "your question"`)
	}
	for _, file := range message.Attachments {
		if file.Note != "" && (file.Text != "" || strings.HasPrefix(file.MediaType, "image/")) { // of the rest, the provider warns
			warn(file.Name + ": " + file.Note)
		}
	}
	return message, nil
}

func (a *app) readPiped(ctx context.Context) (file session.Attachment, err error) {
	if info, err := os.Stdin.Stat(); err != nil || info.Mode()&fs.ModeCharDevice != 0 {
		return file, attach.ErrEmpty
	}
	defer crash.After(pipePatience, func() { warn("waiting for the end of the piped input; if there is none, add </dev/null") }).Stop()
	return awaitInput(ctx, func() (session.Attachment, error) { return a.attachments().Stream(ctx, "stdin", os.Stdin) })
}
