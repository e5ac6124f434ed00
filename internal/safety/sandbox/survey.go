package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/copane/copane/internal/sys/fspath"
)

const (
	maxFolders = 100_000
	// Each path is a mount, and bubblewrap takes 9,000 arguments, three to a mount.
	maxPaths = 2500
	maxLinks = 40
	// Programs outside the sandbox run or obey these, at the top of a writable folder.
	rootControls = `.gitconfig .gitmodules .bashrc .bash_profile .zshrc .zprofile .profile .ripgreprc .mcp.json .vscode .idea .claude .copane`
)

// A survey is the reach for one command. It is made afresh each time, as
// repositories and deny rules come and go.
type survey struct {
	*Sandbox
	layout   reach
	controls []string
	includes []string // the controls that git reads as config
	guarded  []string
	folders  int
}

func (s *Sandbox) survey() (*survey, error) {
	v := &survey{Sandbox: s, layout: maps.Clone(s.reach)}
	for _, path := range s.reach.paths() {
		if s.reach[path] != hidden && resolved(path) != path {
			return nil, fmt.Errorf("%s has become a link since the sandbox was made; "+
				"put it back, or start copane again", path)
		}
	}
	roots := s.reach.roots(writable)
	for _, root := range roots {
		v.root(root)
	}
	roots = append(roots, s.readOnlyRoots()...)
	skipped := func(root string) bool { return !fspath.IsDir(root) || slices.Contains(s.gitDirs, root) }
	for _, root := range slices.DeleteFunc(roots, skipped) {
		if err := v.scan(root); err != nil {
			return nil, err
		}
	}
	// The host would run a program that a command put in one of these places.
	self, _ := os.Executable() // without it, there is nothing to guard
	for _, path := range append(searchPath(), s.program, self) {
		if _, listed := s.reach[path]; !listed && path != "" {
			v.controls = append(v.controls, filepath.Clean(path))
		}
	}
	// A secret that does not exist yet must not be made either.
	for _, path := range append(v.controls, s.secretNames()...) {
		if err := cmp.Or(v.guard(path, 0), v.tooManyPaths()); err != nil {
			return nil, err
		}
	}
	s.guards.Store(&v.guarded)
	return v, nil
}

// readOnlyRoots are the topmost folders in which commands start, or see the workspace, and cannot write.
func (s *Sandbox) readOnlyRoots() (roots []string) {
	for _, path := range slices.Concat([]string{s.host.Dir, s.dir}, s.reach.paths()) {
		scanned := slices.ContainsFunc(roots, func(root string) bool { return contains(root, path) })
		if !scanned && s.reach.at(path) == readable && (path == s.dir || contains(s.host.Dir, path)) {
			roots = append(roots, path)
		}
	}
	return roots
}

func (v *survey) tooManyPaths() error {
	if len(v.layout) <= maxPaths {
		return nil
	}
	return fmt.Errorf("there are more than %d paths to hide or keep read-only; "+
		"deny a folder and not its files, or use a workspace with fewer repositories", maxPaths)
}

func (v *survey) root(path string) {
	if !fspath.IsDir(path) || filepath.Base(path) == ".git" || slices.Contains(v.gitDirs, path) {
		return
	}
	for name := range strings.FieldsSeq(rootControls) {
		v.controls = append(v.controls, filepath.Join(path, name))
	}
	if r, ok := v.around(path); ok && r.tree != path {
		// A repository made here would take the place of the one above.
		v.controls = append(append(v.controls, filepath.Join(path, ".git")), v.controlsOf(r)...)
	}
}

// scan finds repositories, sockets and what the user's rules deny.
func (v *survey) scan(dir string) error {
	if v.folders++; v.folders > maxFolders {
		return fmt.Errorf("there are more than %d folders to search for repositories; "+
			"use a smaller workspace, or list less under write", maxFolders)
	}
	if filepath.Base(dir) == ".git" {
		return nil
	}
	found, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrPermission) {
		// It may hold a repository, and a command could give itself the right to enter.
		if !fspath.Exists(dir) {
			dir = filepath.Dir(dir)
		}
		v.layout.limit(dir, readable)
		return nil
	}
	for _, entry := range found {
		path := dir + string(filepath.Separator) + entry.Name()
		if entry.Name() == ".git" {
			if r, ok := repositoryAt(dir); ok {
				v.controls = append(v.controls, v.controlsOf(r)...)
			} else if !entry.IsDir() {
				v.controls = append(v.controls, path)
			}
		}
		switch kind := entry.Type(); {
		case kind&fs.ModeSymlink != 0:
		case kind&fs.ModeSocket != 0 && !slices.ContainsFunc(v.sockets, func(listed string) bool { return contains(listed, path) }),
			v.host.Denied != nil && v.host.Denied(path):
			v.layout.limit(path, hidden)
			if err := v.tooManyPaths(); err != nil {
				return err
			}
		case kind.IsDir() && entry.Name() != "node_modules" && v.reach.at(path) != hidden:
			if err := v.scan(path); err != nil {
				return err
			}
		}
	}
	return nil
}

// guard makes a path read-only, or the first part of it that is missing. Links
// on the way are followed, unless a command could replace one.
func (v *survey) guard(path string, links int) error {
	done, rest := string(filepath.Separator), strings.Split(path, string(filepath.Separator))
	for len(rest) > 0 {
		done, rest = filepath.Join(done, rest[0]), rest[1:]
		info, err := os.Lstat(done)
		if err != nil || isPlaceholder(info) {
			break
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			if !info.IsDir() {
				break
			}
			continue
		}
		target, err := os.Readlink(done)
		if err != nil || links == maxLinks || v.layout.above(done) == writable {
			return fmt.Errorf("%s must stay read-only, but is a link that a command could replace; "+
				"put a file or folder in its place", done)
		}
		target = fspath.From(filepath.Dir(done), target)
		return v.guard(filepath.Join(append([]string{target}, rest...)...), links+1)
	}
	if max(v.layout.at(done), v.layout.above(done)) == writable && !slices.Contains(v.guarded, done) {
		v.layout.limit(done, readable)
		v.guarded = append(v.guarded, done)
	}
	return nil
}
