package sandbox

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/copane/copane/config"
)

// Provider names the program that confines the commands.
func (s *Sandbox) Provider() string { return string(s.provider.name) }

// Label is a few words for the status line, or "" with no sandbox.
func (s *Sandbox) Label() string {
	if s == nil {
		return ""
	}
	label := "sandbox"
	if len(s.writable()) == 0 {
		label += " read-only"
	}
	if len(s.spec.Network) > 0 {
		label += "+net"
	}
	if s.spec.AutoApprove {
		label += " auto"
	}
	return label
}

// String says on one line which provider confines commands and what they reach, or "" with no sandbox.
func (s *Sandbox) String() string {
	if s == nil {
		return ""
	}
	text := string(s.provider.name) + ": writes " + list(s.writable(), "nothing") + "; network: " + list(s.spec.Network, "none")
	if s.spec.AllowLocalBinding && s.provider.name == config.SRT && runtime.GOOS == "darwin" {
		text += "; all local ports"
	}
	if len(s.sockets) > 0 {
		text += "; sockets: " + list(s.sockets, "")
	}
	return text
}

// Brief is what a model needs to know to work in the sandbox.
func (s *Sandbox) Brief() string {
	reads, start := []string{"the workspace", "the toolchain"}, ""
	if s.dir != s.host.Dir {
		reads[0] = s.dir
		start = "Your working folder is " + s.dir + ". Commands start there; give file tools its full path. "
	}
	for _, name := range s.spec.Read {
		if path, err := s.locate(name); err == nil && !contains(s.dir, path) && s.reach.at(path) != hidden {
			reads = append(reads, path)
		}
	}
	return start + "Commands and file tools are confined by " + s.String() + "; reads " + list(reads, "") + ". " +
		"Git hooks and config are read-only. $HOME and $TMPDIR are scratch folders that last between commands. " +
		s.localBrief(runtime.GOOS) + " Do not work around a limit: tell the user what you need."
}

// localBrief says what a server finds. macOS has no namespaces, so there srt can only allow or refuse the real ports.
func (s *Sandbox) localBrief(system string) string {
	switch {
	case system != "darwin" || s.provider.name != config.SRT:
		return "/tmp, localhost and child processes last for one command, so start a server and its client together."
	case s.spec.AllowLocalBinding:
		return "Use $TMPDIR, not /tmp. localhost is the user's own."
	}
	return "Use $TMPDIR, not /tmp. No command can listen on a port unless the user sets allowLocalBinding."
}

// writable names the topmost writable paths, but for git's own folders.
func (s *Sandbox) writable() (names []string) {
	for _, path := range s.reach.roots(writable) {
		if path == s.host.Dir {
			names = slices.Insert(names, 0, "the workspace")
		} else if rel, ok := strings.CutPrefix(path, s.host.Dir+string(filepath.Separator)); ok {
			names = append(names, rel)
		} else if !slices.Contains(s.gitDirs, path) {
			names = append(names, path)
		}
	}
	return names
}

func list(items []string, empty string) string { return cmp.Or(strings.Join(items, ", "), empty) }
