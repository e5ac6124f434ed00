package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/copane/copane/internal/sys/fspath"
)

// Below the home folder, these hold credentials or the state of other agents.
const credentials = `.ssh .gnupg .aws .azure .docker .kube .orbstack/ssh .netrc .git-credentials .npmrc .pypirc .pgpass
	.password-store .cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings.xml .gradle/gradle.properties
	.config/gh .config/gcloud .config/git/credentials .local/share/keyrings Library/Keychains
	.claude .claude.json .codex .gemini .config/crush .config/opencode .local/share/crush .local/share/opencode`

const (
	systemSecrets = `/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssh /etc/ssl/private`
	systemTools   = `/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /nix/store /gnu/store /home/linuxbrew/.linuxbrew
		/System /Library/Developer /Library/Frameworks /Library/Java /Applications/Xcode.app /private/var/select /private/var/db/timezone`
	homeTools = `go/pkg/mod sdk .cargo/registry .cargo/git .rustup .nvm .volta .bun/bin .pyenv .rbenv .asdf .tool-versions .sdkman/candidates
		.m2/repository .local/share/mise .local/share/uv/python .local/share/uv/tools .local/share/pipx .local/pipx .config/git/ignore`
	toolVariables = `GOROOT GOMODCACHE JAVA_HOME RUSTUP_HOME VIRTUAL_ENV`
)

// resolve turns the spec's names into a reach, once.
func (s *Sandbox) resolve() error {
	s.reach = reach{}
	var faults []error
	var listed []string
	place := func(key string, names []string) (paths []string) {
		for _, name := range names {
			if path, err := s.locate(name); err != nil {
				faults = append(faults, fmt.Errorf("%s: %w", key, err))
			} else {
				paths = append(paths, path)
			}
		}
		return paths
	}
	if err := s.locateDir(); err != nil {
		return err
	}
	for _, path := range place("read", s.spec.Read) {
		s.reach[path], listed = readable, append(listed, path)
	}
	for _, path := range place("write", s.spec.Write) {
		s.reach[path], listed = writable, append(listed, path)
	}
	s.reach.grant(s.dir, readable)
	s.sockets = place("sockets", s.spec.Sockets)
	for _, path := range append(listed, s.dir) {
		s.grantRepository(path)
	}
	for _, path := range s.toolchain() {
		s.reach.grant(path, readable)
	}
	for _, path := range s.secrets() {
		s.reach.limit(path, hidden)
	}
	return errors.Join(faults...)
}

func (s *Sandbox) locateDir() error {
	s.dir = s.host.Dir
	if _, err := s.locate(s.dir); err != nil {
		return fmt.Errorf("the workspace %w", err)
	}
	if s.host.cwd == "" {
		return nil
	}
	dir, err := s.locate(s.host.cwd)
	if err != nil {
		return fmt.Errorf("cwd: %w", err)
	}
	if !fspath.IsDir(dir) {
		return fmt.Errorf("cwd: %s is not a folder", s.host.cwd)
	}
	s.dir = dir
	return nil
}

// locate resolves a listed name, and refuses what no sandbox may reach.
func (s *Sandbox) locate(name string) (string, error) {
	spelled := s.absolute(s.dir, name)
	path, err := filepath.EvalSymlinks(spelled)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s does not exist; make it, or take it off the list", name)
	} else if err != nil {
		return "", err
	}
	inside := func(folder string) bool { return contains(folder, path) }
	switch {
	case contains(path, s.home):
		return "", fmt.Errorf("%s holds the whole home folder, and so your credentials; use a folder below it", name)
	case contains(path, resolved(os.TempDir())):
		return "", fmt.Errorf("%s holds the temporary files of other programs; use a folder below it", name)
	case slices.ContainsFunc(s.secrets(), inside):
		return "", fmt.Errorf("%s holds credentials or an agent's own files, which no sandbox may reach; "+
			"use another path", name)
	case slices.ContainsFunc([]string{"/proc", "/sys", "/dev"}, inside):
		return "", fmt.Errorf("%s belongs to the kernel, which no sandbox may reach; use another path", name)
	case contains(s.host.Dir, spelled) && !inside(s.host.Dir):
		// A project or a command can make such a link, and no review would show where it leads.
		return "", fmt.Errorf("%s is a link out of the workspace; if you mean %s, list that", name, path)
	}
	return path, nil
}

func (s *Sandbox) absolute(dir, name string) string {
	if fspath.StartsAtHome(name) {
		return filepath.Join(s.home, name[1:])
	}
	return filepath.Clean(fspath.From(dir, name))
}

func (s *Sandbox) secretNames() (paths []string) {
	for _, name := range slices.Concat(s.host.Private, strings.Fields(credentials), strings.Fields(systemSecrets)) {
		paths = append(paths, s.absolute(s.home, name))
	}
	return paths
}

func (s *Sandbox) secrets() []string {
	paths := s.secretNames()
	for i, path := range paths {
		paths[i] = resolved(path)
	}
	return paths
}

// toolchain lists the folders of installed programs and their libraries. An image brings its own.
func (s *Sandbox) toolchain() (paths []string) {
	if s.provider.image {
		return nil
	}
	names := slices.Concat(strings.Fields(systemTools), strings.Fields(homeTools), s.provider.own(s.program))
	for variable := range strings.FieldsSeq(toolVariables) {
		if dir := os.Getenv(variable); filepath.IsAbs(dir) {
			names = append(names, dir)
		}
	}
	for _, dir := range searchPath() {
		names = append(names, dir)
		if prefix := filepath.Dir(resolved(dir)); fspath.IsDir(filepath.Join(prefix, "pkg", "tool")) { // Go
			names = append(names, prefix)
		} else if filepath.Base(dir) == "bin" && prefix != s.home {
			for _, beside := range []string{"lib", "lib64", "libexec", "include", "pyvenv.cfg"} {
				names = append(names, filepath.Join(prefix, beside))
			}
		}
	}
	for _, name := range names {
		// A command may have made a link where it can write, so none is followed from there.
		name = s.absolute(s.home, name)
		if path, err := filepath.EvalSymlinks(name); err == nil && s.reach.at(name) == hidden &&
			!contains(path, s.home) && !contains(path, resolved(os.TempDir())) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

func searchPath() []string {
	return slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) })
}
