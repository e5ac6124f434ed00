package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/input/attach"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

// Attachments reads the files that travel with a message, within the user's limits.
type Attachments struct {
	attach.Reader
	ws *workspace.Workspace
}

func newAttachments(settings *config.Settings, ws *workspace.Workspace, private func(abs string) bool) Attachments {
	set := settings.Attachments
	return Attachments{attach.Reader{Private: private, Secrets: ws.Secrets, Limits: attach.Limits{
		FileBytes:    cmp.Or(int64(set.FileMB)<<20, attach.Default.FileBytes),
		MessageBytes: cmp.Or(int64(set.MessageMB)<<20, attach.Default.MessageBytes),
		Count:        cmp.Or(set.Count, attach.Default.Count),
	}}, ws}
}

// Admit is that of [composer.Attacher].
func (a Attachments) Admit(held []session.Attachment, next session.Attachment) error {
	return a.Limits.Admit(held, next)
}

// Dropped returns the files that a paste names, if it is nothing but their paths.
func (a Attachments) Dropped(pasted string) []string { return attach.Dropped(pasted, a.ws.Dir) }

// Media is that of [composer.Attacher].
func (a Attachments) Media(ctx context.Context, p reference.Pointer) (*session.Attachment, error) {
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

// attachment finds a file among those that the user has sent in this conversation.
func (c *Chat) attachment(_ context.Context, id string) (surfaces.File, error) {
	for _, message := range c.messages() {
		for _, file := range message.Attachments {
			if file.ID != id || message.Local {
				continue
			}
			if file.Masked {
				return surfaces.File{}, errors.New("secrets in it were masked, so it is no longer the user's file; ask them to copy it")
			}
			data := file.Original
			if data != nil && strings.HasPrefix(file.MediaType, "image/") {
				file.MediaType = http.DetectContentType(data) // the model's copy may be in another format
			}
			if data == nil {
				data = file.Data
			}
			if data == nil {
				data = []byte(file.Text)
			}
			return surfaces.File{Name: file.Name, MediaType: file.MediaType, Data: data}, nil
		}
	}
	return surfaces.File{}, fmt.Errorf("this conversation has no attachment %s", id)
}
