package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/copane/copane/internal/safety/secrets"
	"github.com/copane/copane/internal/sys/fspath"
)

// maxLinks bounds a chain of links, as the kernel does.
const maxLinks = 40

// A Path is a file's place, judged after resolving links. It need not exist.
type Path struct {
	Abs    string
	Name   string // relative with slashes when inside ("." for the folder itself), else Abs
	Inside bool
	Secret bool // is named like credentials, itself or through a link, or lies in one of copane's own folders
}

// Resolve finds where name really is. A relative name starts at the workspace,
// and "~/" at the home folder.
func (w *Workspace) Resolve(name string) (Path, error) {
	abs, alias, err := followLinks(w.absolute(name))
	if err != nil {
		return Path{}, fmt.Errorf("%s: %w", name, Cause(err))
	}
	if alias != "" && !secrets.IsFile(abs) {
		// A folder is left out: .env is also a usual name for a Python environment.
		if !fspath.IsDir(abs) {
			w.aliases.Store(abs, alias)
		}
	}
	p := w.At(abs)
	if p.Secret {
		w.Secrets.Add(abs) // the filter's own search finds none outside the folder, or behind a link
	}
	return p, nil
}

// ResolveEntry is Resolve for deleting and renaming, which act on a link
// itself: only the folders on the way are resolved.
func (w *Workspace) ResolveEntry(name string) (Path, error) {
	dir, base := filepath.Split(strings.TrimRight(filepath.FromSlash(w.absolute(name)), string(filepath.Separator)))
	parent, _, err := followLinks(dir)
	if err != nil {
		return Path{}, fmt.Errorf("%s: %w", name, Cause(err))
	}
	return w.At(filepath.Join(parent, base)), nil
}

// At describes an absolute path that is known to hold no link.
func (w *Workspace) At(abs string) Path {
	p := Path{Abs: abs, Name: abs}
	if rel, ok := fspath.Within(w.Dir, abs); ok {
		p.Name, p.Inside = filepath.ToSlash(rel), true
	}
	p.Secret = secrets.IsFile(abs) || w.Owns(abs) || w.Alias(abs) != ""
	return p
}

// Alias returns the secret name, such as .env, that Resolve has seen to lead
// to a file of an ordinary name and that still does, or "".
func (w *Workspace) Alias(abs string) string {
	stored, ok := w.aliases.Load(abs)
	if !ok {
		return ""
	}
	alias, _ := stored.(string)
	if now, _, err := followLinks(alias); err != nil || now != abs {
		return ""
	}
	if rel, ok := fspath.Within(w.Dir, alias); ok {
		return filepath.ToSlash(rel)
	}
	return alias
}

// Owns reports whether a resolved path lies in one of copane's own folders.
func (w *Workspace) Owns(abs string) bool {
	return slices.ContainsFunc(w.private, func(dir string) bool {
		_, ok := fspath.Within(dir, abs)
		return ok
	})
}

// absolute does not clean the path: "link/.." is the parent of the link's target.
func (w *Workspace) absolute(name string) string {
	if name = fspath.ExpandHome(name); filepath.IsAbs(name) {
		return name
	}
	return w.Dir + string(filepath.Separator) + name
}

// followLinks is filepath.EvalSymlinks for a path whose end may not exist yet.
// A dangling link resolves to where a write through it would land. alias is the
// first secret name that the path had on the way, if any.
func followLinks(path string) (resolved, alias string, err error) {
	const separator = string(filepath.Separator)
	done, links := "", 0
	var todo []string
	push := func(path string) {
		if volume := filepath.VolumeName(path); filepath.IsAbs(path) {
			done, path = volume+separator, path[len(volume):]
		}
		todo = append(strings.Split(filepath.FromSlash(path), separator), todo...)
	}
	for push(path); len(todo) > 0; {
		next := filepath.Join(done, todo[0])
		todo = todo[1:]
		info, err := os.Lstat(next)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", "", err
		}
		if err != nil || info.Mode()&fs.ModeSymlink == 0 {
			done = next
			continue
		}
		if links++; links > maxLinks {
			return "", "", errors.New("too many levels of symbolic links")
		}
		target, err := os.Readlink(next)
		if err != nil {
			return "", "", err
		}
		if alias == "" && !slices.Contains(todo, "..") {
			if name := filepath.Join(next, filepath.Join(todo...)); secrets.IsFile(name) {
				alias = name
			}
		}
		push(target)
	}
	return done, alias, nil
}

// Cause strips the system call and absolute path from a file error, so that a
// message can name the file as the caller did.
func Cause(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}
