package reference

import (
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/copane/copane/internal/sys/fspath"
)

const (
	maxPaths = 2_000_000
	// maxHomePaths applies to a home folder or the top of a disk, where most
	// of what lies deep is caches.
	maxHomePaths = 200_000
	maxRecent    = 32
)

// FilesOptions are the settings of [NewFiles]. The zero value is ready to use.
type FilesOptions struct {
	// Private reports whether the content at an absolute path must stay on this
	// machine, beyond the files that are named like credentials. It is asked
	// about both a link and its target, from any goroutine.
	Private func(abs string) bool
	// Mask replaces the secrets in a text, and keeps its number of lines. If nil,
	// secrets are known by their shape and from the environment.
	Mask func(text string) string
	// Revealed reports whether the user lets a secret file go as it is.
	Revealed func(abs string) bool
}

// Files is the [Source] of the files and folders under a root, and of any other
// that the user names by its path. It is safe for concurrent use.
type Files struct {
	root    string // absolute, without links
	options FilesOptions
	index   *index
	recent  *recentPaths
}

type recentPaths struct {
	mu    sync.Mutex
	names []string // newest first
}

// NewFiles returns the source of the files under root. It reads no folder
// until [Files.Start] or the first search.
func NewFiles(root string, options FilesOptions) *Files {
	root = fspath.Real(root)
	limit := maxPaths
	if home, err := os.UserHomeDir(); err == nil && root == fspath.Real(home) || root == filepath.Dir(root) {
		limit = maxHomePaths
	}
	return &Files{root: root, options: options, index: newIndex(root, limit), recent: &recentPaths{}}
}

// With returns a source that shares this one's index and recent paths, and reads under other options.
func (f *Files) With(options FilesOptions) *Files {
	return &Files{root: f.root, options: options, index: f.index, recent: f.recent}
}

// Kind is "file".
func (f *Files) Kind() string { return fileKind }

// Title is "Files".
func (f *Files) Title() string { return "Files" }

// Start begins to build the index in the background, and returns at once.
func (f *Files) Start() { f.index.start() }

// Close stops the work on the index and waits for it to end.
func (f *Files) Close() { f.index.close() }

// Caveat says what a search may miss, or returns "" if the index holds every path.
func (f *Files) Caveat() string {
	if !f.index.full() {
		return ""
	}
	return "too many to index; for a deep one, type its folder."
}

// MarkUsed notes that the user has opened or pointed at path. Recent paths head
// the answer to an empty query, and win among equally good matches.
func (f *Files) MarkUsed(path string) {
	name := f.canonical(path)
	f.recent.mu.Lock()
	defer f.recent.mu.Unlock()
	older := slices.DeleteFunc(f.recent.names, func(other string) bool { return other == name })
	f.recent.names = slices.Insert(older[:min(len(older), maxRecent-1)], 0, name)
}

// recents returns the recent paths that still exist, newest first.
func (f *Files) recents() (names []string) {
	f.recent.mu.Lock()
	recent := slices.Clone(f.recent.names)
	f.recent.mu.Unlock()
	for _, name := range recent {
		if name, ok := f.existing(name); ok && name != "./" {
			names = append(names, name)
		}
	}
	return names
}
