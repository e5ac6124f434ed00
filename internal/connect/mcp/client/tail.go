package client

import (
	"bytes"
	"strings"
	"sync"

	"github.com/copane/copane/internal/text/truncate"
)

const (
	tailBytes     = 8 << 10
	lastLineChars = 200
)

// A tail keeps the end of what a process prints. It shows only whole lines, as
// half a secret cannot be masked.
type tail struct {
	mask *strings.Replacer
	show func(string)

	mu   sync.Mutex
	kept []byte
}

func (t *tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.kept = append(t.kept, data...); len(t.kept) > tailBytes {
		_, rest, _ := bytes.Cut(t.kept[len(t.kept)-tailBytes:], []byte("\n"))
		t.kept = bytes.Clone(rest)
	}
	if end := bytes.LastIndexByte(t.kept, '\n'); end >= 0 {
		t.show(t.mask.Replace(string(t.kept[:end])))
	}
	return len(data), nil
}

// lastLine prefers the last that names an error, as a stack trace often follows that.
func (t *tail) lastLine() (last string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	named := false
	for line := range strings.Lines(t.mask.Replace(string(t.kept))) {
		names := strings.Contains(strings.ToLower(line), "error:")
		if line = strings.TrimSpace(line); line != "" && (names || !named) {
			last, named = line, names
		}
	}
	last, _ = truncate.Runes(last, lastLineChars)
	return last
}
