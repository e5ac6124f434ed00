package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/internal/input/attach"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/text/suggest"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
)

// pipePatience is how long piped input may take before the user is told what is awaited.
const pipePatience = 3 * time.Second

// compose makes the message of -p. Only its text is searched for a /prompt and @paths, never what is piped.
// request is what identifies that text for --job.
func (a *app) compose(ctx context.Context, f flags) (message session.Message, request string, err error) {
	files, err := a.attachments().named(ctx, f.attach)
	if err != nil {
		return message, "", err
	}
	piped, pipeErr := a.readPiped(ctx)
	if pipeErr != nil && !errors.Is(pipeErr, attach.ErrEmpty) {
		return message, "", usage(pipeErr)
	}
	message, request, err = a.composeText(ctx, f.prompt, files, composer.Options{
		Sources: a.desk.Sources(), Expand: a.desk.Index.Expand, Attacher: a.attachments(),
		Room: func(ctx context.Context) (int, bool) {
			room, known := a.models.room(ctx)
			return room - len(piped.Text), known
		},
	})
	if err == nil && pipeErr == nil {
		err = a.attachments().Admit(message.Attachments, piped)
		message.Attachments = append(message.Attachments, piped)
	}
	switch {
	case err != nil:
		return message, "", usage(err)
	case message.Text == "" && len(message.Attachments) == 0:
		return message, "", usagef(`there is nothing to send; give -p some text: copane -p "your question"`)
	}
	a.warnOfCuts(message)
	return message, request, nil
}

// composeText expands a prompt file or an MCP server's prompt, if the text calls one.
func (a *app) composeText(
	ctx context.Context, text string, files []session.Attachment, options composer.Options,
) (message session.Message, request string, err error) {
	line, isCommand := strings.CutPrefix(text, "/")
	name := line[:strings.IndexFunc(line+" ", unicode.IsSpace)]
	if !isCommand || name == "" || strings.Contains(name, "/") {
		message, err = composer.Compose(ctx, text, files, options)
		return message, text, err
	}
	args := line[len(name):]
	commands, faults := a.prompts()
	fromFiles := len(commands)
	commands = append(commands, a.serverPrompts(ctx)...)
	i := slices.IndexFunc(commands, func(c composer.Command) bool { return c.Name == name })
	if i < 0 {
		if len(faults) > 0 {
			err = fmt.Errorf("there is no prompt /%s among those that can be read:\n%w", name, errors.Join(faults...))
			return message, "", err
		}
		if a.models.Current().ACP == "" { // an external agent has commands of its own
			warn(noSuchPrompt(name, commands))
		}
		message, err = composer.Compose(ctx, text, files, options)
		return message, text, err
	}
	if i < fromFiles { // a job whose prompt file has changed is another request
		written, _ := commands[i].Prompt(args) // ComposePrompt reports the error
		text += "\n" + written
	}
	message, err = composer.ComposePrompt(ctx, commands[i], args, files, options)
	return message, text, err
}

func noSuchPrompt(name string, commands []composer.Command) string {
	var names []string
	for _, command := range commands {
		names = append(names, command.Name)
	}
	text := "there is no prompt /" + name + ", so the text goes as it is"
	if closest := suggest.Closest(name, names); closest != "" {
		text += "; did you mean /" + closest + "?"
	}
	return text
}

// serverPrompts are the prompts of the MCP servers. Each is fetched when it is called.
func (a *app) serverPrompts(ctx context.Context) (commands []composer.Command) {
	connections, _ := a.desk.Apps.Connections()
	for _, connection := range connections {
		for _, prompt := range connection.Prompts {
			commands = append(commands, composer.Command{Name: prompt.Name, Prompt: func(args string) (string, error) {
				arguments, err := prompt.Parse(reference.Display(args))
				if err != nil {
					return "", err
				}
				return prompt.Get(ctx, arguments)
			}})
		}
	}
	return commands
}

// warnOfCuts names what the model gets less of than the user gave.
func (a *app) warnOfCuts(message session.Message) {
	for _, ref := range message.References {
		if ref.Masked && ref.Value != nil {
			warn("@" + ref.Label + ": Secrets in it are masked.")
		}
		if ref.EncodingNote != "" {
			warn("@" + ref.Label + ": " + ref.EncodingNote)
		}
		switch {
		case ref.Value != nil && ref.Clipped:
			warn(fmt.Sprintf("@%s: only its first %d characters are sent%s",
				ref.Label, utf8.RuneCountInString(strings.TrimSuffix(*ref.Value, "…")), a.whyClipped(ref)))
		case ref.Value == nil && !isAttached(ref, message):
			warn("@" + ref.Label + ": no content is sent. " + ref.Note)
		}
	}
	for _, file := range message.Attachments {
		// Of the rest, the provider warns.
		if file.Note != "" && (file.Text != "" || strings.HasPrefix(file.MediaType, "image/")) {
			warn(file.Name + ": " + file.Note)
		}
	}
}

func (a *app) whyClipped(ref reference.Reference) string {
	if ref.Kind != a.desk.Index.Kind() {
		return ""
	}
	window := a.desk.Session.Status().Window
	if window == 0 {
		return ", as the model's window is unknown; set context_window, or use --attach"
	}
	return fmt.Sprintf(", as the whole may not fit the model's window of %d tokens", window)
}

// isAttached reports whether a reference travels as a file, which its note then names.
func isAttached(ref reference.Reference, message session.Message) bool {
	return slices.ContainsFunc(message.Attachments, func(file session.Attachment) bool {
		return strings.Contains(ref.Note, file.ID)
	})
}

func (a *app) readPiped(ctx context.Context) (file session.Attachment, err error) {
	if info, err := os.Stdin.Stat(); err != nil || info.Mode()&fs.ModeCharDevice != 0 {
		return file, attach.ErrEmpty
	}
	const waiting = "waiting for the end of the piped input; if there is none, add </dev/null"
	defer crash.After(pipePatience, func() { warn(waiting) }).Stop()
	return awaitInput(ctx, func() (session.Attachment, error) { return a.attachments().Stream(ctx, "stdin", os.Stdin) })
}
