// Package instructions builds the system prompt. Nothing in it changes while
// copane runs, so that providers' prompt caches hold.
package instructions

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/copane/copane/internal/sys/fspath"
	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/internal/workspace"
)

// FileName is the file in which a project, or the user, instructs agents.
const FileName = "AGENTS.md"

const (
	maxFileBytes = 1 << 20
	maxChars     = 32_000
)

//go:embed prompt.md
var prompt string

// Build returns the system prompt: ours, the index of further actions, the
// user's own file, then the project's from the repository's root down. The
// faults say which files were left out or cut.
func Build(ws *workspace.Workspace, userFile, index string, unattended bool) (text string, faults []error) {
	var b strings.Builder
	fmt.Fprintf(&b, "%s\nThe folder is %q, on %s. Paths are relative to it.\n", prompt, ws.Dir, runtime.GOOS)
	if unattended {
		b.WriteString("This run has no screen, and nobody can answer or approve. Your last reply is the result.\n")
	}
	fmt.Fprintf(&b, "\nMore actions (use call; describe gives a schema) and observations (use read):\n%s\n", strings.TrimSpace(index))

	add := func(name, path string) {
		content, note, err := textfile.ReadNoted(path, maxFileBytes)
		if err != nil {
			if !errors.Is(err, fs.ErrNotExist) {
				faults = append(faults, fmt.Errorf("%s was not loaded: %w", name, workspace.Cause(err)))
			}
			return
		}
		content = strings.TrimSpace(content)
		if head, cut := truncate.Runes(content, maxChars); cut {
			content = head + truncate.Ellipsis + "\n[Cut here. Read the file for the rest.]"
			faults = append(faults, fmt.Errorf("only the first %d characters of %s are given to the model", maxChars, name))
		}
		if note != "" {
			content = textfile.WithNote(content, note)
			faults = append(faults, fmt.Errorf("%s: %s", name, note))
		}
		if content != "" {
			fmt.Fprintf(&b, "\nInstructions from %s:\n%s\n", name, content)
		}
	}
	add("the user's own "+FileName, userFile)
	dirs := fspath.ProjectDirs(ws.Dir)
	for _, dir := range dirs {
		name, _ := filepath.Rel(ws.Dir, filepath.Join(dir, FileName)) // both are absolute
		switch path, err := ws.Resolve(filepath.Join(dir, FileName)); {
		case err != nil:
			faults = append(faults, err)
		case path.Secret || path.Inside && ws.Guarded(path) || !isProjectFile(dirs[0], path.Abs):
			if _, err := os.Lstat(path.Abs); err == nil {
				faults = append(faults, fmt.Errorf("%s was not loaded: it leads to a guarded file, into .git, or out of the project", name))
			}
		default:
			add(filepath.ToSlash(name), path.Abs)
		}
	}
	return b.String(), faults
}

// isProjectFile leaves out git's own files, which a clone does not bring and which may hold a remote's password.
func isProjectFile(root, abs string) bool {
	rel, inside := fspath.Within(root, abs)
	return inside && !slices.Contains(strings.Split(strings.ToLower(filepath.ToSlash(rel)), "/"), ".git")
}
