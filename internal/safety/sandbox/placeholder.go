package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/copane/copane/internal/sys/filelock"
	"github.com/copane/copane/internal/sys/ignore"
)

// Only what exists can be mounted over, so a placeholder stands at a guarded
// path that is missing. Removing it would lift the guard from every command
// that relies on it, in any copane: each holds a shared lock, and the last one
// out removes it. It is known by this time of change, also after a crash.
const (
	placeholderTime  = ignore.PlaceholderTime
	placeholderTries = 200
)

// gitPlaceholders are the placeholders that git reads, with content that changes
// nothing. Any other is an empty folder, which git does not list.
var gitPlaceholders = map[string]string{"commondir": "./\n", "config": "", "config.worktree": ""}

// srt needs these inside the folder, so its placeholder has them.
const claudeFolder = ".claude"

var claudeParts = []string{"commands", "agents"}

func partsOf(path string) []string {
	if filepath.Base(path) == claudeFolder {
		return claudeParts
	}
	return nil
}

func isPlaceholder(info fs.FileInfo) bool {
	return info.ModTime().Unix() == placeholderTime &&
		(info.IsDir() || info.Mode().IsRegular() && info.Size() <= int64(len(gitPlaceholders[info.Name()])))
}

// holdPlaceholder makes sure that something is at a path. The file is nil if that is not a placeholder.
func holdPlaceholder(path string, asFile bool) (*os.File, error) {
	for range placeholderTries {
		file, settled, err := tryHoldPlaceholder(path, asFile)
		if errors.Is(err, fs.ErrPermission) {
			err = fmt.Errorf("%w; make its folder writable, or list that under read", err)
		}
		if settled || err != nil {
			return file, err
		}
		<-time.After(time.Millisecond) // another command is making or removing it
	}
	return nil, fmt.Errorf("another program keeps %s locked; end it, and try again", path)
}

func tryHoldPlaceholder(path string, asFile bool) (_ *os.File, settled bool, _ error) {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, false, makePlaceholder(path, asFile)
	case err != nil || !isPlaceholder(info):
		return nil, true, err
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	} else if err != nil {
		return nil, false, err
	}
	if filelock.TryShare(file) == nil && isStillAt(path, file) {
		return file, true, nil
	}
	return nil, false, file.Close()
}

func isStillAt(path string, file *os.File) bool {
	held, err := file.Stat()
	now, gone := os.Lstat(path)
	return err == nil && gone == nil && os.SameFile(held, now) && isPlaceholder(now)
}

// makePlaceholder finishes it under another name, so that nobody sees it half made.
func makePlaceholder(path string, asFile bool) error {
	draft, err := os.MkdirTemp(filepath.Dir(path), ".copane-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(draft) }() // it is empty, or gone
	made, place := draft, renameNew
	if content, ok := gitPlaceholders[filepath.Base(path)]; ok || asFile {
		made, place = filepath.Join(draft, "file"), os.Link
		err = os.WriteFile(made, []byte(content), 0o644)
	} else {
		err = os.Chmod(draft, 0o755)
		for _, name := range partsOf(path) {
			err = errors.Join(err, os.Mkdir(filepath.Join(draft, name), 0o755))
		}
	}
	when := time.Unix(placeholderTime, 0)
	if err = errors.Join(err, os.Chtimes(made, when, when)); err != nil {
		return err
	}
	if err := place(made, path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func releasePlaceholder(file *os.File) {
	defer file.Close()
	_ = filelock.Unlock(file) // of two that release it at once, one must find the other gone
	if filelock.TryLock(file) == nil && isStillAt(file.Name(), file) {
		for _, name := range partsOf(file.Name()) {
			_ = os.Remove(filepath.Join(file.Name(), name)) // it stays if the user has filled it
		}
		_ = os.Remove(file.Name()) // the next command tries again
	}
}
