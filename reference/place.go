package reference

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/copane/copane/internal/safety/secrets"
	"github.com/copane/copane/internal/sys/fspath"
)

// A place is an existing file or folder, judged after resolving links.
type place struct {
	name    string // as the pointer has it
	named   string // name as an absolute path
	real    string // named without links
	info    fs.FileInfo
	outside bool
}

// locate refuses a name that looks inside the root but leads out of it: whoever
// points at notes.txt has not agreed to send what a link of that name hides.
func (f *Files) locate(name string) (place, error) {
	named := f.absolute(name)
	target, err := filepath.EvalSymlinks(named)
	if errors.Is(err, fs.ErrNotExist) {
		return place{}, fmt.Errorf("%w; check the path, or pick it again with @", fs.ErrNotExist)
	} else if err != nil {
		return place{}, err
	}
	info, err := os.Stat(target)
	if err != nil {
		return place{}, err
	}
	_, inside := fspath.Within(f.root, target)
	if _, looksInside := fspath.Within(f.root, named); looksInside && !inside {
		return place{}, fmt.Errorf("a link leads outside the workspace; to attach its target, type @%s", target)
	}
	return place{name: name, named: named, real: target, info: info, outside: !inside}, nil
}

// absolute expands "~", unless the root holds something really so named.
func (f *Files) absolute(name string) string {
	if fspath.StartsAtHome(name) && !fspath.Exists(filepath.Join(f.root, "~")) {
		name = fspath.ExpandHome(name)
	}
	return filepath.Clean(fspath.From(f.root, name))
}

// canonical returns the one spelling that pointers use for a path, so that a
// file has one key: relative if it is inside the root, and clean.
func (f *Files) canonical(name string) string {
	if rel, ok := fspath.Within(f.root, f.absolute(name)); ok {
		return filepath.ToSlash(rel)
	}
	return path.Clean(filepath.ToSlash(name))
}

// existing returns the canonical name of what exists at name, with a trailing
// slash for a folder.
func (f *Files) existing(name string) (string, bool) {
	name = f.respelled(name)
	info, err := os.Stat(f.absolute(name))
	switch {
	case err != nil || name == "":
		return "", false
	case info.IsDir():
		return asFolder(f.canonical(name)), true
	}
	return f.canonical(name), !isFolder(name)
}

func (f *Files) isPrivate(at place) bool {
	private := f.options.Private
	return private != nil && (private(at.real) || private(at.named))
}

// secrecy says whether a file's content is withheld altogether, and else whether
// it is a .env file, whose values are. Both a link and its target count.
func (f *Files) secrecy(at place) (withheld, env bool) {
	if f.options.Revealed != nil && f.options.Revealed(at.real) {
		return f.isPrivate(at), false
	}
	for _, name := range []string{at.named, at.real} {
		if secrets.IsEnvFile(name) {
			env = true
		} else if secrets.IsFile(name) {
			return true, false
		}
	}
	return f.isPrivate(at), env
}

func isFolder(name string) bool { return strings.HasSuffix(name, "/") }

func asFolder(name string) string { return strings.TrimSuffix(name, "/") + "/" }

// cause strips the system call and the absolute path from a file error.
func cause(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}

// otherSpelling composes the accents of a name if they stand apart, and else
// sets them apart. Keyboards type the first form; files from a Mac have the second.
func otherSpelling(name string) string {
	if composed := norm.NFC.String(name); composed != name {
		return composed
	}
	return norm.NFD.String(name)
}

// respelled gives each part of a path the spelling that exists, if only the other does.
func (f *Files) respelled(name string) string {
	if otherSpelling(name) == name {
		return name
	}
	found := ""
	for part := range strings.SplitAfterSeq(name, "/") {
		if _, err := os.Lstat(f.absolute(found + part)); err != nil {
			part = otherSpelling(part)
			if _, err := os.Lstat(f.absolute(found + part)); err != nil {
				return name
			}
		}
		found += part
	}
	return found
}
