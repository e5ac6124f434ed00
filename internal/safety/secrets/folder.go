package secrets

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/copane/copane/internal/sys/fspath"
	"github.com/copane/copane/internal/text/textfile"
)

const (
	// maxFolders and maxEntries bound the search, which takes the folders nearest to the root first.
	maxFolders = 10_000
	maxEntries = 200_000
	// maxFileBytes is the size of the largest secret file whose values are known.
	maxFileBytes  = 1 << 20
	maxRemembered = 500
	// searchPauseFactor keeps searching to a twentieth of the time.
	searchPauseFactor = 20
	// clockStep is the coarsest modification time that a file system keeps.
	clockStep = 2 * time.Second
)

// skippedFolders hold other people's code, or what a build made.
var skippedFolders = []string{
	".git", "node_modules", "vendor", "site-packages", "__pycache__", "target", ".cache", ".next", ".gradle",
}

// A stamp tells whether a file or folder has changed since it was read.
type stamp struct {
	modified time.Time
	size     int64
	// settled is false if a later change could leave the same time.
	settled bool
}

func stampOf(info fs.FileInfo) stamp {
	return stamp{info.ModTime(), info.Size(), time.Since(info.ModTime()).Abs() > clockStep}
}

func (s stamp) holds(info fs.FileInfo) bool {
	return s.settled && s.modified.Equal(info.ModTime()) && s.size == info.Size()
}

// A listing is what the search needs of one folder.
type listing struct {
	stamp
	below   []string
	entries int
}

// A folder follows the secret files under a root, ignored ones too. A value
// stays known once its file has changed, since a diff or a log may still show it.
type folder struct {
	root      string
	listings  map[string]listing
	refreshed time.Time
	due       time.Duration // after refreshed

	files  map[string]stamp
	paths  []string
	values map[string]bool
	index  *index
	// indexed is how many of the values the index has, and remembered how many came from no file.
	indexed, remembered int
}

func newFolder(root string) folder {
	return folder{root: root, listings: map[string]listing{}, files: map[string]stamp{}, values: map[string]bool{}}
}

// refresh reads what has changed, if that is due.
func (f *folder) refresh() {
	if time.Since(f.refreshed) < f.due {
		return
	}
	start := time.Now()
	f.search()
	for _, abs := range f.paths {
		f.read(abs)
	}
	f.refreshed = time.Now()
	f.due = searchPauseFactor * f.refreshed.Sub(start)
}

// currentIndex returns the index of the known values.
func (f *folder) currentIndex() *index {
	if len(f.values) > f.indexed {
		f.index, f.indexed = newIndex(slices.Collect(maps.Keys(f.values))), len(f.values)
	}
	return f.index
}

func (f *folder) add(abs string) {
	if _, ok := f.files[abs]; !ok {
		f.files[abs], f.paths = stamp{}, append(f.paths, abs)
	}
}

// remember keeps a secret that was told by its place, so that it is also masked where it stands alone.
func (f *folder) remember(value string) {
	if f.remembered < maxRemembered && len(value) >= longValue && len(value) <= maxUserInfo && !f.values[value] &&
		looksRandom(value) {
		f.values[strings.Clone(value)] = true
		f.remembered++
	}
}

// search also covers the rest of the root's repository, as git shows those files too.
func (f *folder) search() {
	queue, entries, seen := fspath.ProjectDirs(f.root), 0, map[string]bool{}
	slices.Reverse(queue)
	for i := 0; i < len(queue) && i < maxFolders && entries < maxEntries; i++ {
		if !seen[queue[i]] {
			seen[queue[i]] = true
			l := f.list(queue[i])
			queue, entries = append(queue, l.below...), entries+l.entries
		}
	}
}

// list reads a folder if it has changed. One that cannot be read is empty.
func (f *folder) list(dir string) listing {
	info, err := os.Stat(dir)
	if err != nil || !info.IsDir() {
		return listing{}
	}
	if l := f.listings[dir]; l.holds(info) {
		return l
	}
	open, err := os.Open(dir)
	if err != nil {
		return listing{}
	}
	defer open.Close()
	entries, _ := open.ReadDir(maxEntries)
	l := listing{stamp: stampOf(info), entries: len(entries)}
	secretFolder := inSecretFolder(dir)
	for _, entry := range entries {
		switch name := entry.Name(); {
		case entry.IsDir() && !slices.Contains(skippedFolders, name):
			l.below = append(l.below, filepath.Join(dir, name))
		case !entry.IsDir() && (secretFolder || holdsSecrets(name)):
			f.add(filepath.Join(dir, name))
		}
	}
	f.listings[dir] = l
	return l
}

func (f *folder) read(abs string) {
	info, err := os.Stat(abs)
	if err != nil || f.files[abs].holds(info) {
		return
	}
	f.files[abs] = stampOf(info)
	for _, value := range valuesIn(abs, readSecretFile(abs)) {
		f.values[value] = true
	}
}

// readSecretFile returns nothing for what is not a small text file.
func readSecretFile(abs string) string {
	text, _ := textfile.Read(abs, maxFileBytes)
	return text
}
