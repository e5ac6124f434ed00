package cli

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/internal/input/attach"
	"github.com/copane/copane/internal/input/commands"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
)

// attachments reads files within the user's limits. It implements backend.Attachments.
type attachments struct {
	attach.Reader
	ws *workspace.Workspace
}

func (a *app) attachments() attachments {
	set := a.settings.Attachments
	return attachments{attach.Reader{Private: a.private, Secrets: a.desk.Workspace.Secrets, Limits: attach.Limits{
		FileBytes:    cmp.Or(int64(set.FileMB)<<20, attach.Default.FileBytes),
		MessageBytes: cmp.Or(int64(set.MessageMB)<<20, attach.Default.MessageBytes),
		Count:        cmp.Or(set.Count, attach.Default.Count),
	}}, a.desk.Workspace}
}

func (a attachments) Admit(held []session.Attachment, next session.Attachment) error {
	return a.Limits.Admit(held, next)
}

func (a attachments) Dropped(pasted string) []string { return attach.Dropped(pasted, a.ws.Dir) }

func (a attachments) Media(ctx context.Context, p reference.Pointer) (*session.Attachment, error) {
	if p.Key() != reference.File(p.ID).Key() {
		return nil, nil
	}
	path, err := a.ws.ResolveEntry(p.ID)
	if err != nil || !attach.IsMedia(path.Abs) {
		return nil, err
	}
	file, err := a.File(ctx, path.Abs)
	return &file, err
}

// named reads the files of --attach, whose paths start at the current folder.
func (a attachments) named(ctx context.Context, paths []string) (files []session.Attachment, err error) {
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

// prompts reads the user's and the project's prompt files as commands.
func (a *app) prompts() (prompts []composer.Command, faults []error) {
	files, faults := commands.Load(filepath.Join(a.home.config, "commands"), filepath.Join(a.desk.Workspace.Dir, ".copane", "commands"))
	for _, file := range files {
		if file.Project {
			file.Summary = "(project) " + file.Summary
		}
		expand := func(args string) (string, error) { return file.Masked(a.desk.Gate.Mask).Expand(args) }
		prompts = append(prompts, composer.Command{Name: file.Name, Args: file.Args, Summary: file.Summary, Prompt: expand})
	}
	return prompts, faults
}
