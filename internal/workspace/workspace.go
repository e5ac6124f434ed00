// Package workspace is the folder and the screen that the user and the agent
// share. All of it is safe to use from any goroutine.
package workspace

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"sync"

	"github.com/copane/copane/internal/safety/secrets"
	"github.com/copane/copane/internal/sys/fspath"
)

// A Workspace is what the panes have in common.
type Workspace struct {
	// Dir is the folder: absolute, with its links resolved.
	Dir string
	// Secrets is the filter that all text passes on its way to an agent.
	Secrets *secrets.Filter
	Stage

	private []string
	// aliases holds, for a file of an ordinary name, the secret name that was seen to link to it.
	aliases *sync.Map

	mu       sync.Mutex
	touched  map[string]Touch
	viewed   string
	onChange func()
	hidden   func(abs string) bool
}

// A Touch is what the agent last did to a file.
type Touch int

// A write outranks a read.
const (
	Untouched Touch = iota
	Read
	Written
)

// Open returns the workspace at dir. The private folders are guarded like secrets.
func Open(dir string, private ...string) (*Workspace, error) {
	abs, err := filepath.Abs(dir)
	if err == nil {
		abs, err = filepath.EvalSymlinks(abs)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open the folder %s: %w", dir, Cause(err))
	}
	if info, err := os.Stat(abs); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder", dir)
	}
	w := (&Workspace{Dir: abs, Secrets: secrets.NewFilter(abs), aliases: &sync.Map{}}).ForChat()
	for _, folder := range private {
		if p, err := w.Resolve(folder); err == nil {
			w.private = append(w.private, p.Abs)
		}
	}
	_, _ = w.Resolve(".env") // if it is a link, what it leads to is a secret from the start
	return w, nil
}

// ForChat returns the folder with a stage and touches of its own. What is known of its secrets is
// shared, since jobs, peers and workflows carry those, and their masks, from one chat to the next.
func (w *Workspace) ForChat() *Workspace {
	own := &Workspace{Dir: w.Dir, Secrets: w.Secrets, private: w.private, aliases: w.aliases, touched: map[string]Touch{}}
	own.Stage = Stage{changed: own.Changed, front: Viewer, focus: Agent}
	return own
}

// Label is the folder as the user would write it, with ~ for their home.
func (w *Workspace) Label() string {
	if home, err := os.UserHomeDir(); err == nil {
		if rel, ok := fspath.Within(home, w.Dir); ok {
			return filepath.Join("~", rel)
		}
	}
	return w.Dir
}

// OnChange sets who hears that a pane needs drawing. fn must not block.
func (w *Workspace) OnChange(fn func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.onChange = fn
}

// Changed says that a pane needs drawing. It is cheap: frames are coalesced.
func (w *Workspace) Changed() {
	w.mu.Lock()
	fn := w.onChange
	w.mu.Unlock()
	if fn != nil {
		fn()
	}
}

// Hide sets the test for files that the user's own rules keep from the agent.
func (w *Workspace) Hide(hidden func(abs string) bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.hidden = hidden
}

// Guarded reports whether a file's content must stay out of whatever reaches
// a model unasked: observations, search hits and error texts.
func (w *Workspace) Guarded(p Path) bool {
	w.mu.Lock()
	hidden := w.hidden
	w.mu.Unlock()
	return !p.Inside || p.Secret || hidden != nil && hidden(p.Abs)
}

// SetViewed records the Path.Name of the file that the Viewer shows, or "".
func (w *Workspace) SetViewed(name string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.viewed = name
}

// Viewed returns what SetViewed recorded.
func (w *Workspace) Viewed() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.viewed
}

// Touch records that the agent read or wrote a file.
func (w *Workspace) Touch(p Path, how Touch) {
	w.mu.Lock()
	w.touched[p.Name] = max(w.touched[p.Name], how)
	for dir := path.Dir(p.Name); dir != "." && dir != "/"; dir = path.Dir(dir) {
		w.touched[dir+"/"] = max(w.touched[dir+"/"], how)
	}
	w.mu.Unlock()
	w.Changed()
}

// Touched returns what the agent did to the file of that Path.Name. With a final slash, it names all in a folder.
func (w *Workspace) Touched(name string) Touch {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.touched[name]
}
