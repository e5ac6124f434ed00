package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A scratch is a sandbox's own folder. Commands see only its home and temp.
type scratch string

func (s scratch) home() string   { return filepath.Join(string(s), "home") }
func (s scratch) temp() string   { return filepath.Join(string(s), "tmp") }
func (s scratch) empty() string  { return filepath.Join(string(s), "empty") }
func (s scratch) socket() string { return filepath.Join(string(s), "proxy") }

// newScratch fills a home folder with links to what is in reach of the real one,
// so that tools find their files, and with the name under which git commits.
func newScratch(home string, r reach) (scratch, error) {
	dir, err := os.MkdirTemp("", "copane-")
	if err != nil {
		return "", err
	}
	s := scratch(resolved(dir))
	faults := []error{os.Mkdir(s.home(), 0o700), os.Mkdir(s.temp(), 0o700), os.Mkdir(s.empty(), 0o700)}
	faults = append(faults, os.WriteFile(filepath.Join(s.home(), ".gitconfig"), identity(home), 0o600))
	linked := reach{}
	for _, path := range r.paths() {
		link := filepath.Join(s.home(), strings.TrimPrefix(path, home))
		if r[path] == hidden || !contains(home, path) || linked.at(path) != hidden {
			continue
		}
		linked[path] = readable
		_ = os.Remove(link) // a listed .gitconfig takes the place of ours
		faults = append(faults, os.MkdirAll(filepath.Dir(link), 0o700), os.Symlink(path, link))
	}
	return s, errors.Join(faults...)
}

// identity leaves out the rest of the user's git config, which may hold tokens.
func identity(home string) []byte {
	config := []byte("[user]\n")
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	for _, file := range globalGitConfig(home) {
		// Includes are left out, as their conditions are not known.
		for key, value := range gitSettingsOf(file) {
			if key == "user.name" || key == "user.email" {
				config = fmt.Appendf(config, "%s = \"%s\"\n", strings.TrimPrefix(key, "user."), quote.Replace(value))
			}
		}
	}
	return config
}

func (s scratch) remove() {
	if s == "" || os.RemoveAll(string(s)) == nil {
		return
	}
	// Some tools, such as go, leave read-only folders. What still stays is the system's to clear.
	_ = filepath.WalkDir(string(s), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(string(s))
}
