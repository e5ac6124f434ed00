package secrets

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/copane/copane/internal/textfile"
)

const (
	// maxFolders and maxEntries bound the search, which takes the folders nearest to the root first.
	maxFolders = 10_000
	maxEntries = 200_000
	// maxFileBytes is the size of the largest secret file whose values are known.
	maxFileBytes = 1 << 20
	// restFactor keeps searching to a twentieth of the time.
	restFactor = 20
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
	root     string
	listings map[string]listing
	searched time.Time
	due      time.Duration // after searched

	files  map[string]stamp
	paths  []string
	values map[string]bool
	index  *index
}

// current returns the known values and the files that they came from.
func (f *folder) current() (*index, []string) {
	if time.Since(f.searched) >= f.due {
		start := time.Now()
		f.search()
		f.searched = time.Now()
		f.due = restFactor * f.searched.Sub(start)
	}
	known := len(f.values)
	for _, abs := range f.paths {
		f.read(abs)
	}
	if len(f.values) > known {
		f.index = newIndex(slices.Collect(maps.Keys(f.values)))
	}
	return f.index, f.paths
}

func (f *folder) add(abs string) {
	if f.files == nil {
		f.files, f.values = map[string]stamp{}, map[string]bool{}
	}
	if _, ok := f.files[abs]; !ok {
		f.files[abs], f.paths = stamp{}, append(f.paths, abs)
	}
}

func (f *folder) search() {
	if f.listings == nil {
		f.listings = map[string]listing{}
	}
	queue, entries := []string{f.root}, 0
	for i := 0; i < len(queue) && i < maxFolders && entries < maxEntries; i++ {
		l := f.list(queue[i])
		queue, entries = append(queue, l.below...), entries+l.entries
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
