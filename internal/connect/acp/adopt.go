package acp

import (
	"os"
	"path/filepath"
	"sync"

	"github.com/copane/copane/internal/panes/changes"
)

// ownWrites are the edits that a turn was permitted, and may make without copane.
type ownWrites struct {
	mu   sync.Mutex
	list []ownWrite
}

type ownWrite struct {
	edit
	*changes.Expected
}

func (t *turn) expect(edits []edit) {
	t.own.mu.Lock()
	defer t.own.mu.Unlock()
	for _, e := range edits {
		t.own.list = append(t.own.list, ownWrite{e, t.chat.Changes.Expect(t.id, e.path, e.after)})
	}
	// On Linux, Codex's sandbox opens a file's folder to an approved patch only if that folder exists.
	// The folders are made after Expect, so that an undo removes them.
	for _, e := range edits {
		if t.link.isCodex() && e.path.Inside && e.after != "" {
			_ = os.MkdirAll(filepath.Dir(e.path.Abs), 0o777) // Codex then fails at it too, and says so
		}
	}
}

// adopt has the Changes pane take in those that have been made.
func (w *ownWrites) adopt() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, write := range w.list {
		write.Adopt()
	}
}

// adopted reports whether the pane has the agent's own write of a text to a file.
func (w *ownWrites) adopted(abs, text string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, write := range w.list {
		if write.path.Abs == abs && write.after == text && write.Adopt() {
			return true
		}
	}
	return false
}
