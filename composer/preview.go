package composer

import (
	"context"
	"strings"

	"github.com/copane/copane/internal/crash"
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
		var lines []string
		if ref, err := take(ctx, c.options.Sources, p); err != nil {
			lines = []string{err.Error()}
		} else if ref.Value != nil {
			lines = firstLines(*ref.Value)
		} else {
			lines = firstLines(ref.Note)
		}
		c.post(ctx, func() { m.preview.lines = lines })
	})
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
