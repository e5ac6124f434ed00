package git

import (
	"context"
	"path"
	"path/filepath"
	"strings"
)

// statusBytes bounds the list of changed files. Those past it get no mark.
const statusBytes = 16 << 20

// A Mark is how a file differs from the last commit.
type Mark byte

// A folder has the highest mark of anything inside it.
const (
	Clean Mark = iota
	Untracked
	Added
	Deleted
	Modified
	Conflicted
)

// Letter is the one-cell sign of a mark.
func (m Mark) Letter() string { return " ?ADM!"[m : m+1] }

// A Status holds the marks below a folder. The zero value has none.
type Status struct {
	// GitDir is where git keeps its index; empty outside a repository.
	GitDir string

	marks     map[string]Mark
	untracked map[string]bool // folders that git lists as a whole
}

// Read returns the status of dir, which may lie anywhere in a repository.
// Submodules are not entered. With no git, or no repository that it will
// read, the status is empty and there is no error.
func Read(ctx context.Context, dir string) (Status, error) {
	out, _, err := Runner{dir: dir}.Output(ctx, statusBytes, "rev-parse", "--is-inside-work-tree", "--absolute-git-dir", "--show-prefix")
	place, inside := strings.CutPrefix(out, "true\n")
	if err != nil || !inside {
		return Status{}, ctx.Err()
	}
	gitDir, prefix, _ := strings.Cut(strings.TrimSuffix(place, "\n"), "\n")
	runner, err := In(ctx, dir)
	if err != nil {
		return Status{}, err
	}
	out, _, err = runner.Output(ctx, statusBytes,
		"status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=all", "--", ".")
	if err != nil {
		return Status{}, err
	}
	status := parse(out[:strings.LastIndexByte(out, 0)+1], prefix) // less a record that was cut
	status.GitDir = filepath.FromSlash(gitDir)
	return status, nil
}

// Of returns the mark of a file or folder, named with slashes from the folder that was read.
func (s Status) Of(name string) Mark {
	if mark, ok := s.marks[name]; ok || len(s.untracked) == 0 {
		return mark
	}
	for ; !isTop(name); name = path.Dir(name) {
		if s.untracked[path.Dir(name)] {
			return Untracked
		}
	}
	return Clean
}

func isTop(name string) bool { return name == "." || name == "/" }

// parse reads records of the form "XY path", whose paths start at the repository's root.
func parse(out, prefix string) Status {
	s := Status{marks: map[string]Mark{}, untracked: map[string]bool{}}
	for record := range strings.SplitSeq(out, "\x00") {
		if len(record) < len("XY p") {
			continue
		}
		code, full := record[:2], record[3:]
		name, inside := strings.CutPrefix(full, prefix)
		if code == "??" && strings.HasSuffix(full, "/") {
			if strings.HasPrefix(prefix, full) {
				s.untracked["."] = true
			} else if inside {
				s.untracked[path.Clean(name)] = true
			}
		}
		for name = path.Clean(name); inside && !isTop(name); name = path.Dir(name) {
			s.marks[name] = max(s.marks[name], markOf(code))
		}
	}
	return s
}

func markOf(code string) Mark {
	switch {
	case code == "??":
		return Untracked
	case strings.Contains(code, "U"), code == "AA", code == "DD":
		return Conflicted
	case strings.Contains(code, "D"):
		return Deleted
	case strings.Contains(code, "A"):
		return Added
	}
	return Modified
}
