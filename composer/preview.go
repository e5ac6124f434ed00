package composer

import (
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
)

const previewLines = 3

// A preview is the start of what the selected row would send, masked as that would be.
type preview struct {
	key    string
	lines  []string
	cancel context.CancelFunc
}

func (p *preview) end() {
	if p.cancel != nil {
		p.cancel()
	}
	*p = preview{}
}

func (c *Composer) preview() {
	m := c.mention
	if len(m.rows) == 0 {
		m.preview.end()
		return
	}
	p := m.rows[m.selected].Pointer
	if p.Key() == m.preview.key {
		return
	}
	m.preview.end()
	ctx, cancel := context.WithCancel(c.ctx)
	m.preview = preview{key: p.Key(), cancel: cancel}
	crash.Go(func() {
		lines := previewOf(c.look(ctx, p))
		c.post(ctx, func() { m.preview.lines = lines })
	})
}

func previewOf(ref reference.Reference, file *session.Attachment, err error) []string {
	switch {
	case err != nil:
		return []string{err.Error()}
	case file != nil:
		kind := fmt.Sprintf("Goes as an attachment: %s, %s.", file.MediaType, humanize.Bytes(uint64(size(*file))))
		return firstLines(kind + "\n" + file.Note + "\n" + file.Text)
	case ref.Value != nil:
		return firstLines(*ref.Value)
	}
	return firstLines(ref.Note)
}

func firstLines(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, " \t\r\n"); line != "" {
			lines = append(lines, line[:min(len(line), summaryBytes)])
		}
		if len(lines) == previewLines {
			break
		}
	}
	return lines
}
