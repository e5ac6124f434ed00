package wire

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/surfaces/internal/oui"
)

// A fetch asks for a part of an attachment.
type fetch struct {
	AttachmentID string `json:"attachmentId"`
	Offset       int    `json:"offset"`
	FetchID      string `json:"fetchId,omitempty"` // for matching a reply that is no ack
}

// A chunk answers a fetch.
type chunk struct {
	OK bool `json:"ok"`
	fetch
	Error     string `json:"error,omitempty"`
	Name      string `json:"name,omitempty"`
	MediaType string `json:"mediaType,omitempty"`
	Size      int    `json:"size"`
	Data      []byte `json:"data"`
	Next      int    `json:"next,omitempty"`
}

// filesOf returns the files that the gate resolved for a call, by id.
func filesOf(t target, from *surfaces.Call) map[string]surfaces.File {
	schema, _ := oui.Parse(t.declared["input"])
	params, files := as[members](from.Params), map[string]surfaces.File{}
	for _, input := range oui.AttachmentInputs(oui.AsObject(schema)) {
		ids := as[[]string](params[input.Param])
		if ids == nil {
			ids = []string{params.text(input.Param)}
		}
		for i, file := range from.Files(input.Param) {
			// Of a file that is named twice, its own bytes go rather than its text.
			if _, named := files[ids[i]]; !named || !input.AsText {
				files[ids[i]] = file
			}
		}
	}
	return files
}

// file finds an attachment among those of the calls that are under way.
func (l *link) file(id string) (file surfaces.File, found bool) {
	for _, c := range l.calls.Values() {
		if file, found = c.files[id]; found {
			break
		}
	}
	return file, found
}

// serveAttachment gives a peer a part of a file that one of its open calls names.
func (l *link) serveAttachment(p packet, body members) {
	c := chunk{Data: []byte{}}
	c.AttachmentID = truncate.Shorten(body.text("attachmentId"), maxID)
	c.FetchID = truncate.Shorten(body.text("fetchId"), maxID)
	c.Offset = as[int](body["offset"])
	file, found := l.file(c.AttachmentID)
	switch {
	case !found:
		c.Error = "no call that is under way on this connection names that attachment"
	case c.Offset < 0 || c.Offset > len(file.Data) || body.value("offset") != nil && as[*int](body["offset"]) == nil:
		c.Error = fmt.Sprintf("the offset must be a whole number from 0 to %d", len(file.Data))
	default:
		end := min(c.Offset+maxChunk, len(file.Data))
		c.OK, c.Name, c.MediaType, c.Size = true, truncate.Shorten(file.Name, maxMessage), file.MediaType, len(file.Data)
		c.Data = append(c.Data, file.Data[c.Offset:end]...)
		if end < c.Size {
			c.Next = end
		}
	}
	l.reply(p, eventAttachmentData, c)
}

// linkKey holds, in the context of a peer's request, the link that it came by.
type linkKey struct{}

// Attachment fetches a file from the peer whose request is being served. An
// application with a file input gives it as [surfaces.Options.Attachment].
func Attachment(ctx context.Context, id string) (surfaces.File, error) {
	l, _ := ctx.Value(linkKey{}).(*link)
	if l == nil {
		return surfaces.File{}, errors.New("this call did not come over a connection")
	}
	var file surfaces.File
	for {
		c, err := l.fetchChunk(ctx, fetch{id, len(file.Data), rand.Text()})
		switch {
		case err != nil:
			return surfaces.File{}, err
		case !c.OK:
			return surfaces.File{}, fmt.Errorf("the other side refused: %s", brief(c.Error))
		case c.Size > maxAttachment:
			return surfaces.File{}, fmt.Errorf("it is over the limit of %d MiB", maxAttachment>>20)
		}
		file = surfaces.File{Name: c.Name, MediaType: c.MediaType, Data: append(file.Data, c.Data...)}
		if len(file.Data) == c.Size {
			return file, nil
		}
		if len(c.Data) == 0 || len(file.Data) > c.Size {
			return surfaces.File{}, errors.New("its parts do not add up to its size")
		}
	}
}

func (l *link) fetchChunk(ctx context.Context, f fetch) (chunk, error) {
	arrived := make(chan chunk, 1)
	l.fetches.Add(f.FetchID, arrived) // each request under way has at most one
	defer l.fetches.Take(f.FetchID)
	if err := l.emit(eventAttachmentRequest, f, nil); err != nil {
		return chunk{}, err
	}
	select {
	case c := <-arrived:
		return c, nil
	case <-time.After(callTimeout):
		return chunk{}, errors.New("the other side did not send it")
	case <-l.ctx.Done():
		return chunk{}, errClosed
	case <-ctx.Done():
		return chunk{}, ctx.Err()
	}
}

func (l *link) handleChunk(c chunk) {
	if waiting, found := l.fetches.Take(c.FetchID); found {
		waiting <- c
	}
}
