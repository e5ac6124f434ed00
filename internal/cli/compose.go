package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/copane/copane/internal/app"
	"github.com/copane/copane/internal/input/attach"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
)

// pipeNoticeDelay is how long piped input may take before the user is told what is awaited.
const pipeNoticeDelay = 3 * time.Second

// compose makes the message of -p. Only its text is searched for a /prompt and @paths, never what is piped.
// request is what identifies that text for --job.
func compose(ctx context.Context, chat *app.Chat, f flags) (message session.Message, request string, err error) {
	files, err := readAttached(ctx, chat.Attachments, f.attach)
	if err != nil {
		return message, "", err
	}
	piped, pipeErr := readPiped(ctx, chat.Attachments)
	if pipeErr != nil && !errors.Is(pipeErr, attach.ErrEmpty) {
		return message, "", usage(pipeErr)
	}
	message, request, err = chat.Compose(ctx, f.prompt, files, len(piped.Text))
	if err == nil && pipeErr == nil {
		err = chat.Attachments.Admit(message.Attachments, piped)
		message.Attachments = append(message.Attachments, piped)
	}
	switch {
	case err != nil:
		return message, "", usage(err)
	case message.Text == "" && len(message.Attachments) == 0:
		return message, "", usagef(`there is nothing to send; give -p some text: copane -p "your question"`)
	}
	warnOfCuts(chat, message)
	return message, request, nil
}

// readAttached reads the files of --attach, whose paths start at the current folder.
func readAttached(ctx context.Context, a app.Attachments, paths []string) (files []session.Attachment, err error) {
	for _, path := range paths {
		var file session.Attachment
		if path, err = filepath.Abs(path); err == nil {
			file, err = a.File(ctx, path)
		}
		if err == nil {
			err = a.Admit(files, file)
		}
		if err != nil {
			return nil, usagef("--attach: %w", err)
		}
		files = append(files, file)
	}
	return files, nil
}

// warnOfCuts names what the model gets less of than the user gave.
func warnOfCuts(chat *app.Chat, message session.Message) {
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
				ref.Label, utf8.RuneCountInString(strings.TrimSuffix(*ref.Value, "…")), whyClipped(chat, ref)))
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

func whyClipped(chat *app.Chat, ref reference.Reference) string {
	if ref.Kind != chat.Index.Kind() {
		return ""
	}
	window := chat.Session.Status().Window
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

func readPiped(ctx context.Context, a app.Attachments) (file session.Attachment, err error) {
	if info, err := os.Stdin.Stat(); err != nil || info.Mode()&fs.ModeCharDevice != 0 {
		return file, attach.ErrEmpty
	}
	const waiting = "waiting for the end of the piped input; if there is none, add </dev/null"
	defer crash.After(pipeNoticeDelay, func() { warn(waiting) }).Stop()
	return awaitInput(ctx, func() (session.Attachment, error) { return a.Stream(ctx, "stdin", os.Stdin) })
}
