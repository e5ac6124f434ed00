package sandbox

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/copane/copane/internal/sys/fspath"
	"github.com/copane/copane/internal/text/textfile"
)

const (
	maxGitFile = 1 << 20
	// The host's git runs or follows these, in a git directory.
	gitControls = "hooks config config.worktree commondir gitdir modules info"
)

// A repository is found by reading files: running git would obey its config.
type repository struct {
	tree   string
	dir    string // the tree's own git directory
	common string // differs from dir for a linked worktree
}

func repositoryAt(tree string) (repository, bool) {
	dir := filepath.Join(tree, ".git")
	if pointer, ok := strings.CutPrefix(firstLine(dir), "gitdir: "); ok {
		dir = follow(tree, pointer)
	}
	r := repository{tree, dir, dir}
	if common := firstLine(filepath.Join(dir, "commondir")); common != "" {
		r.common = follow(dir, common)
	}
	if !fspath.IsDir(dir) {
		return r, false
	}
	// Nothing more is asked of it, or a command could disguise it by removing HEAD.
	held, err := os.ReadDir(dir)
	return r, err != nil || len(held) > 0
}

func firstLine(path string) string {
	text, _ := textfile.Read(path, maxGitFile) // what cannot be read points nowhere
	line, _, _ := strings.Cut(text, "\n")
	return strings.TrimSpace(line)
}

// around finds the repository that holds a path. The search stops below the home folder.
func (s *Sandbox) around(path string) (repository, bool) {
	for ; !contains(path, s.home); path = filepath.Dir(path) {
		if r, ok := repositoryAt(path); ok {
			return r, true
		}
	}
	return repository{}, false
}

// grantRepository lets git work in a listed path. A directory elsewhere must
// point back, or a command could write a pointer to widen the next sandbox.
func (s *Sandbox) grantRepository(path string) {
	r, ok := s.around(path)
	pointer := filepath.Join(r.tree, ".git")
	switch {
	case !ok:
	case r.dir == pointer && resolved(pointer) == pointer:
		s.reach.grant(r.dir, readable)
	case filepath.Dir(r.dir) == filepath.Join(r.common, "worktrees") &&
		follow(r.dir, firstLine(filepath.Join(r.dir, "gitdir"))) == pointer:
		s.reach.grant(pointer, readable)
		s.reach.grant(r.common, max(s.reach.at(r.tree), readable))
		s.gitDirs = append(s.gitDirs, r.common)
	default: // a submodule
		for key, value := range gitSettings(filepath.Join(r.dir, "config"), s.home) {
			if key == "core.worktree" && follow(r.dir, value) == r.tree {
				s.reach.grant(pointer, readable)
				s.reach.grant(r.dir, readable)
			}
		}
	}
}

// controlsOf lists what the host's git would run or follow in a repository, whether or not it exists.
func (v *survey) controlsOf(r repository) (paths []string) {
	if pointer := filepath.Join(r.tree, ".git"); r.dir != pointer || resolved(pointer) != pointer {
		paths = append(paths, pointer)
	}
	for name := range strings.FieldsSeq(gitControls) {
		paths = append(paths, filepath.Join(r.common, name), filepath.Join(r.dir, name))
	}
	paths = append(paths, r.otherTrees()...)
	hooks := []string{filepath.Join(r.common, "hooks")}
	for _, file := range append(globalGitConfig(v.home), filepath.Join(r.common, "config"), filepath.Join(r.dir, "config.worktree")) {
		for key, value := range gitSettings(file, v.home) {
			switch {
			case key == "include.path":
				paths, v.includes = append(paths, value), append(v.includes, resolved(value))
			case key == "core.hookspath" && value != "":
				hooks = append(hooks, v.absolute(r.tree, value))
			}
		}
	}
	for _, dir := range hooks {
		if filepath.Base(dir) == "_" { // husky's stubs run the scripts one level up
			dir = filepath.Dir(dir)
		}
		paths = append(paths, dir)
		for _, entry := range entries(dir) {
			if entry.Type()&os.ModeSymlink != 0 {
				paths = append(paths, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return paths
}

// otherTrees lists the state of the other worktrees, through which a change could slip into their next commit.
func (r repository) otherTrees() (paths []string) {
	all := filepath.Join(r.common, "worktrees")
	if r.dir == r.common {
		return []string{all}
	}
	for _, name := range []string{"index", "HEAD"} {
		if path := filepath.Join(r.common, name); fspath.Exists(path) {
			paths = append(paths, path)
		}
	}
	for _, entry := range entries(all) {
		if path := filepath.Join(all, entry.Name()); path != r.dir {
			paths = append(paths, path)
		}
	}
	return paths
}

func entries(dir string) []os.DirEntry {
	if !fspath.IsDir(dir) {
		return nil
	}
	found, _ := os.ReadDir(dir) // a command could list no more
	return found
}

func follow(dir, name string) string { return resolved(fspath.From(dir, name)) }
