package definition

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

	"go.yaml.in/yaml/v3"

	"github.com/copane/copane/config"
)

const maxFolderFiles = 500

// A Function is one that a definition lists.
type Function struct {
	*config.Function
	Entry
	// Dir is where its command runs: the project, or for the user's own the config folder.
	Dir string
}

// A Server is an MCP server that a definition lists.
type Server struct {
	config.MCPServer
	Own bool
}

func (r *reader) function(entry Entry) *Function {
	data, err := r.text(entry.Path, entry.Own)
	if r.failed(err) {
		return nil
	}
	parsed, err := config.ParseFunction(r.Name(entry.Path), data)
	if r.failed(err) {
		return nil
	}
	if entry.Own {
		return &Function{parsed, entry, r.Config}
	}
	err = r.pinNamed(r.Workspace.Dir, parsed.Command)
	for _, name := range parsed.Files {
		err = errors.Join(err, r.pinAll(from(r.Workspace.Dir, name)))
	}
	if r.failed(err) {
		return nil
	}
	return &Function{parsed, entry, r.Workspace.Dir}
}

func (r *reader) server(name string) (_ Server, why string) {
	settings, own := r.Servers[name]
	if !own {
		servers, valid := r.projectServers()
		var found bool
		if settings, found = servers[name]; !valid {
			return Server{}, invalid
		} else if !found {
			return Server{}, notFound
		}
	}
	if settings.Disabled {
		return Server{}, disabled
	}
	if !own {
		r.add(fmt.Sprintf("%s/mcp.json (%s)", projectFolder, name), entryText(settings), false)
		words := slices.Concat([]string{settings.Command}, settings.Args, slices.Sorted(maps.Values(settings.Env)))
		if r.failed(errors.Join(r.pinNamed(r.Workspace.Dir, words), r.pinNamed(from(r.Workspace.Dir, r.inProject(settings.Cwd)), words))) {
			return Server{}, invalid
		}
	}
	return Server{settings, own}, ""
}

// entryText leaves out the keys that are not set.
func entryText(settings config.MCPServer) (text []byte) {
	all, _ := yaml.Marshal(settings) // plain data always encodes
	for line := range strings.Lines(string(all)) {
		_, value, _ := strings.Cut(line, ": ")
		if line[0] == ' ' || !slices.Contains([]string{`""`, "[]", "{}", "false"}, strings.TrimSpace(value)) {
			text = append(text, line...)
		}
	}
	return text
}

func (r *reader) projectServers() (_ map[string]config.MCPServer, valid bool) {
	path := filepath.Join(r.Workspace.Dir, projectFolder, "mcp.json")
	if _, err := os.Lstat(path); err != nil {
		return nil, true
	}
	data, err := r.read(path, false)
	if r.failed(err) {
		return nil, false
	}
	servers, err := config.ParseMCPServers(r.Name(path), data)
	return servers, !r.failed(err)
}

// inProject fills in variables, as the start of a server or a shell would.
func (r *reader) inProject(word string) string {
	return os.Expand(word, func(inside string) string {
		name, fallback, _ := strings.Cut(strings.TrimPrefix(inside, "env:"), ":-")
		if name == "workspaceFolder" || name == "PWD" {
			return r.Workspace.Dir
		}
		return cmp.Or(os.Getenv(name), fallback)
	})
}

// pinNamed pins each file of the project that a command's words name, whole or
// in part, as in --config=a.json or sh -c "./a.sh | b".
func (r *reader) pinNamed(dir string, words []string) error {
	var faults []error
	for _, word := range words {
		pieces := append(strings.FieldsFunc(word, func(c rune) bool { return strings.ContainsRune(" \t\n=;|&<>()'\"`", c) }), word)
		for _, piece := range pieces { // after the split, as a folder's name may hold a space
			pieces = append(pieces, r.inProject(piece))
		}
		slices.Sort(pieces)
		for _, piece := range slices.Compact(pieces) {
			path := r.reached(dir, piece)
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && r.Workspace.At(path).Inside {
				faults = append(faults, r.pin(path))
			}
		}
	}
	return errors.Join(faults...)
}

// reached is from, except that a ".." after a link goes where the system takes it.
func (r *reader) reached(dir, name string) string {
	folder, file := filepath.Split(name)
	if !filepath.IsAbs(name) {
		folder = dir + string(filepath.Separator) + folder
	}
	if target, err := r.Workspace.Resolve(folder); err == nil && strings.Contains(name, "..") {
		return filepath.Join(target.Abs, file)
	}
	return from(dir, name)
}

// pinAll pins a file, or all the files of a folder.
func (r *reader) pinAll(root string) error {
	if target, err := r.Workspace.Resolve(root); err == nil && target.Inside {
		root = target.Abs
	}
	count := 0
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return r.faultIn(path, err)
		case !r.Workspace.At(path).Inside:
			return r.faultIn(path, errors.New("it is outside the project; list only the project's files"))
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "__pycache__"):
			return fs.SkipDir
		case entry.IsDir():
			return nil
		}
		if count++; count > maxFolderFiles {
			return r.faultIn(root, fmt.Errorf("it holds over %d files, too many to review", maxFolderFiles))
		}
		return r.pin(path)
	})
}
