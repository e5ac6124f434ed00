// Package commands reads the prompt files that the "/" menu offers.
package commands

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/copane/copane/internal/safety/secrets"
	"github.com/copane/copane/internal/sys/fspath"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/internal/workspace"
)

const (
	extension    = ".md"
	maxFileBytes = 128 << 10
	maxPrompts   = 200  // from each of Load's folders
	maxEntries   = 2000 // looked at below each
	maxDepth     = 4
)

// A Prompt is one file. Name, Summary and Args are safe to draw.
type Prompt struct {
	Name, Summary string
	Args          string // such as "<file> [focus]"
	// Project says that the text came with the project, not from the user.
	Project bool

	body     string
	required int
}

// Load reads the NAME.md files below the user's own commands folder, which is
// the first of dirs, and below each project's ROOT/.copane/commands. A missing
// folder is no fault, and a faulty file does not hold up the others. A project
// cannot replace a prompt of the user's: its own becomes project:NAME.
func Load(dirs ...string) (prompts []Prompt, faults []error) {
	for i, dir := range dirs {
		if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		l := loader{project: i > 0, entriesLeft: maxEntries}
		if l.project {
			// On failure root is empty, and nothing lies inside it.
			l.root, _ = realPath(filepath.Dir(filepath.Dir(filepath.Clean(dir))))
		}
		l.visit(dir, nil)
		if l.full {
			l.fault(dir, fmt.Errorf("only the first %d prompts, among %d files, are read; remove some", maxPrompts, maxEntries))
		}
		for _, p := range l.prompts {
			for hasName(prompts, p.Name) {
				p.Name = "project:" + p.Name
			}
			prompts = append(prompts, p)
		}
		faults = append(faults, l.faults...)
	}
	slices.SortFunc(prompts, func(a, b Prompt) int { return strings.Compare(a.Name, b.Name) })
	return prompts, faults
}

func hasName(prompts []Prompt, name string) bool {
	return slices.ContainsFunc(prompts, func(p Prompt) bool { return strings.EqualFold(p.Name, name) })
}

// A loader reads one commands folder.
type loader struct {
	project     bool
	root        string // the project's folder, with links resolved
	entriesLeft int
	full        bool
	prompts     []Prompt
	faults      []error
}

func (l *loader) fault(path string, err error) {
	l.faults = append(l.faults, fmt.Errorf("%s: %w", termtext.Line(path), workspace.Cause(err)))
}

// visit reads the file or folder at path, which names lead to.
func (l *loader) visit(path string, names []string) {
	isPrompt := strings.EqualFold(filepath.Ext(path), extension)
	info, err := os.Stat(path)
	isFolder := err == nil && info.IsDir()
	if !isFolder && !isPrompt {
		return
	}
	var target string
	if err == nil {
		target, err = l.permitted(path, isFolder)
	}
	switch {
	case err != nil:
	case isFolder:
		err = l.readFolder(path, names)
	case len(l.prompts) == maxPrompts:
		l.full = true
	default:
		err = l.readFile(target, names)
	}
	if err != nil {
		l.fault(path, err)
	}
}

// permitted resolves links. A project's link must not put some other file into a message.
func (l *loader) permitted(path string, isFolder bool) (target string, err error) {
	if target, err = realPath(path); err != nil || !l.project {
		return target, err
	}
	switch _, inside := fspath.Within(l.root, target); {
	case !inside:
		return "", errors.New("it links outside the project; copy it in instead")
	case secrets.IsFile(target):
		return "", errors.New("it is or links to a secret file, which is never used as a prompt")
	case !isFolder && !strings.EqualFold(filepath.Ext(target), extension):
		return "", errors.New("it links to a file that is not Markdown; copy the text in instead")
	}
	return target, nil
}

func (l *loader) readFolder(path string, names []string) error {
	if len(names) > maxDepth {
		return fmt.Errorf("prompts are read at most %d folders deep; move these up", maxDepth)
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	entries, err := folder.Readdirnames(l.entriesLeft + 1)
	folder.Close()
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if len(entries) > l.entriesLeft {
		l.full, entries = true, entries[:l.entriesLeft]
	}
	l.entriesLeft -= len(entries)
	slices.Sort(entries)
	for _, entry := range entries {
		if !strings.HasPrefix(entry, ".") {
			l.visit(filepath.Join(path, entry), append(slices.Clip(names), entry))
		}
	}
	return nil
}

func (l *loader) readFile(path string, names []string) error {
	text, note, err := textfile.ReadNoted(path, maxFileBytes)
	if err != nil {
		return err
	}
	p, err := parse(text)
	if err != nil {
		return err
	}
	name := strings.Join(names, ":")
	// A space would end the command's name.
	p.Name = strings.Join(strings.Fields(termtext.Line(strings.TrimSuffix(name, filepath.Ext(name)))), "-")
	if p.Name == "" || hasName(l.prompts, p.Name) {
		return fmt.Errorf("the name /%s is taken; rename the file", p.Name)
	}
	if note != "" {
		l.fault(path, errors.New(note))
	}
	p.Project = l.project
	l.prompts = append(l.prompts, p)
	return nil
}

func realPath(path string) (string, error) {
	abs, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(abs)
}
