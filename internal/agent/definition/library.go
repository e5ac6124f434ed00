// Package definition finds agent definitions and all that they name, and keeps
// which exact content the user has accepted. It starts nothing.
package definition

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/text/suggest"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
)

const projectFolder = ".copane"

var (
	agentEndings    = []string{".yaml", ".yml", ".md"}
	functionEndings = []string{".yaml", ".yml"}
)

// A Library is the definitions that one folder can use.
type Library struct {
	Workspace *workspace.Workspace
	// Config is the user's config folder, and Data where acceptances are kept.
	Config, Data string
	// Servers are the user's own MCP servers.
	Servers map[string]config.MCPServer
	// Surfaces are the built-in ones, which "tools" may name.
	Surfaces []surfaces.Surface
}

// An Entry is a file that goes by a name.
type Entry struct {
	Slug, Path string
	// Own says that it is in the config folder, and so needs no acceptance.
	Own bool
}

// entries lists the files of a kind. The user's own come first, so that no project can stand in for one.
func (l *Library) entries(kind string, endings []string) (all []Entry) {
	for i, dir := range []string{filepath.Join(l.Config, kind), filepath.Join(l.Workspace.Dir, projectFolder, kind)} {
		files, _ := os.ReadDir(dir) // most projects have no such folder
		for _, file := range files {
			ending := filepath.Ext(file.Name())
			slug := strings.TrimSuffix(file.Name(), ending)
			if slices.Contains(endings, strings.ToLower(ending)) && file.Name()[0] != '.' &&
				!strings.EqualFold(slug, "README") {
				all = append(all, Entry{slug, filepath.Join(dir, file.Name()), i == 0})
			}
		}
	}
	return all
}

func bySlug(entries []Entry, slug string) (Entry, bool) {
	if i := slices.IndexFunc(entries, func(e Entry) bool { return e.Slug == slug }); i >= 0 {
		return entries[i], true
	}
	return Entry{}, false
}

// List loads every definition. One that another of its name hides has that as its fault.
func (l *Library) List() (all []*Bundle) {
	entries := l.entries("agents", agentEndings)
	for _, entry := range entries {
		b := l.load(entry)
		if first, _ := bySlug(entries, entry.Slug); first != entry {
			b.Fault = fmt.Errorf("%s:1: %s has the same name, and is used instead; rename one",
				l.Name(entry.Path), l.Name(first.Path))
			b.Faults = append(b.Faults, b.Fault)
		}
		all = append(all, b)
	}
	return all
}

// IsPath reports whether ref names a file, and not a definition of the library.
func IsPath(ref string) bool {
	return strings.ContainsAny(ref, `/\`) || slices.Contains(agentEndings, strings.ToLower(filepath.Ext(ref)))
}

// Find loads a definition by its file's name, its name, its id or its path.
// The error says that there is none; what is wrong with one is in the bundle.
func (l *Library) Find(ref string) (*Bundle, error) {
	if IsPath(ref) { // first, or a project's mine.yaml.yaml would pass for the file that the user named
		path, err := filepath.Abs(ref)
		if err == nil {
			_, err = os.Stat(path)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read the definition %s: %w", ref, workspace.Cause(err))
		}
		own := strings.HasPrefix(path, l.Config+string(filepath.Separator))
		return l.load(Entry{strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), path, own}), nil
	}
	if entry, ok := bySlug(l.entries("agents", agentEndings), ref); ok {
		return l.load(entry), nil
	}
	var slugs []string
	for _, b := range l.List() {
		if slugs = append(slugs, b.Slug); ref != "" && (b.ID == ref || strings.EqualFold(b.Name, ref)) {
			return b, nil
		}
	}
	if len(slugs) == 0 {
		return nil, fmt.Errorf("there is no agent %q; define it in %s/agents/%s.yaml", ref, projectFolder, ref)
	}
	return nil, fmt.Errorf("there is no agent %q; %s", ref, suggest.Hint(ref, slugs))
}

// Name is a path as the user is shown it.
func (l *Library) Name(path string) string { return l.Workspace.At(path).Name }

// Faults returns all that is wrong with the functions, skills and servers, also those that no definition lists.
func (l *Library) Faults() []error {
	r := newReader(l)
	for _, entry := range l.entries("functions", functionEndings) {
		r.function(entry)
	}
	r.projectServers()
	_, faults := l.Skills()
	return append(r.faults, faults...)
}
