package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/copane/copane/config"
)

func srt() provider {
	return provider{
		name: config.SRT, program: "srt",
		install: "install it with: npm install -g @anthropic-ai/sandbox-runtime",
		remedy:  "It needs Node.js and ripgrep, and on Linux also bubblewrap, socat and user namespaces.",
		own: func(program string) []string { // its package, whose helpers run inside
			if dir := filepath.Dir(resolved(program)); filepath.Base(dir) == "dist" {
				return []string{filepath.Dir(dir)}
			}
			return nil
		},
		check: func(s *Sandbox) error {
			if len(s.sockets) > 0 && runtime.GOOS == "linux" {
				return errors.New("on Linux, srt cannot allow one socket and not another; " +
					"use the provider bubblewrap, or take out sockets")
			}
			return nil
		},
		wrap: wrapSRT,
	}
}

type srtSettings struct {
	Network struct {
		AllowedDomains    []string `json:"allowedDomains"`
		DeniedDomains     []string `json:"deniedDomains"`
		AllowUnixSockets  []string `json:"allowUnixSockets,omitempty"`
		AllowLocalBinding bool     `json:"allowLocalBinding,omitempty"`
	} `json:"network"`
	Filesystem struct {
		DenyRead   []srtPath `json:"denyRead"`
		AllowRead  []srtPath `json:"allowRead"`
		AllowWrite []srtPath `json:"allowWrite"`
		DenyWrite  []srtPath `json:"denyWrite"`
	} `json:"filesystem"`
}

// An srtPath is never read as a pattern.
type srtPath string

func (p srtPath) MarshalJSON() ([]byte, error) {
	if !strings.ContainsAny(string(p), "*?[]") {
		return json.Marshal(string(p))
	}
	return json.Marshal(struct {
		Path    string `json:"path"`
		Literal bool   `json:"literal"`
	}{string(p), true})
}

func wrapSRT(l *launch) error {
	l.cmd.Env = []string{"HOME=" + l.home, "CLAUDE_CODE_TMPDIR=" + l.scratch.temp()}
	if len(l.spec.Network) > 0 && runtime.GOOS == "linux" {
		// The sockets of its proxy lie in its temporary folder, which must be readable.
		sockets := filepath.Join(string(l.scratch), "srt")
		if err := os.MkdirAll(sockets, 0o700); err != nil {
			return err
		}
		l.layout[sockets], l.cmd.Env = readable, append(l.cmd.Env, "TMPDIR="+sockets)
	}
	settings, err := l.srtSettings()
	if err == nil && runtime.GOOS == "linux" { // on macOS, a missing path can be denied
		err = l.holdPlaceholders(l.srtOwnGuards()...)
	}
	if err != nil {
		return err
	}
	file, err := os.CreateTemp(string(l.scratch), "srt-")
	if err != nil {
		return err
	}
	l.cleanups = append(l.cleanups, func() { _ = os.Remove(file.Name()) }) // else it goes with the scratch folder
	if err := errors.Join(json.NewEncoder(file).Encode(settings), file.Close()); err != nil {
		return err
	}
	// srt itself runs outside, so it must not get a home or a PATH that commands can write.
	safe := slices.DeleteFunc(searchPath(), func(dir string) bool { return l.layout.at(resolved(dir)) == writable })
	l.cmd.Env = append(l.cmd.Env, "PATH="+strings.Join(safe, ":"))
	// env would take a program with = in its name for one more variable.
	l.cmd.Args = slices.Concat(l.cmd.Args, []string{"--settings", file.Name(), "--", "env"}, l.env, []string{"sh", "-c", `exec "$@"`, "sh"}, l.argv)
	return nil
}

// srtOwnGuards lists what srt guards by itself and cannot make inside a read-only folder.
func (l *launch) srtOwnGuards() (paths []string) {
	folder := filepath.Join(l.dir, claudeFolder)
	if info, err := os.Lstat(folder); err == nil && !isPlaceholder(info) && info.IsDir() &&
		slices.Contains(l.guarded, folder) {
		for _, name := range claudeParts {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths
}

func (l *launch) srtSettings() (settings srtSettings, _ error) {
	network, files := &settings.Network, &settings.Filesystem
	network.AllowedDomains, network.DeniedDomains, network.AllowUnixSockets = append([]string{}, l.spec.Network...), []string{}, l.sockets
	network.AllowLocalBinding = l.spec.AllowLocalBinding
	// srt would let every command share /tmp/claude.
	files.DenyRead, files.DenyWrite = []srtPath{"/"}, []srtPath{"/tmp/claude"}
	for name := range strings.FieldsSeq(systemTools + " /dev") {
		if _, err := os.Readlink(name); err == nil || name == "/dev" && runtime.GOOS == "darwin" {
			files.AllowRead = append(files.AllowRead, srtPath(name))
		}
	}
	for _, path := range l.layout.paths() {
		level, above := l.layout[path], l.layout.above(path)
		switch {
		case level == above:
			continue
		case level == writable && slices.ContainsFunc(files.DenyWrite, func(denied srtPath) bool { return contains(string(denied), path) }):
			return settings, fmt.Errorf("srt cannot let %s be written inside a folder that is kept read-only; "+
				"list less under read, or use another provider", path)
		case level == hidden:
			files.DenyRead = append(files.DenyRead, srtPath(path))
		case level == writable && above == readable && runtime.GOOS == "linux":
			// srt mounts what is readable over what is writable, but mounts that again over a denial.
			files.DenyRead, files.AllowRead = append(files.DenyRead, srtPath(path)), append(files.AllowRead, srtPath(path))
		case above == hidden:
			files.AllowRead = append(files.AllowRead, srtPath(path))
		}
		if level == writable {
			files.AllowWrite = append(files.AllowWrite, srtPath(path))
		} else if above == writable {
			files.DenyWrite = append(files.DenyWrite, srtPath(path))
		}
	}
	return settings, nil
}
