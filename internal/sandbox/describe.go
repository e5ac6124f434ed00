package sandbox

import (
	"path/filepath"
	"slices"
	"strings"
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

// String says on one line what holds commands in and what they reach, or "" with no sandbox.
func (s *Sandbox) String() string {
	if s == nil {
		return ""
	}
	text := string(s.provider.name) + ": writes " + list(s.writable(), "nothing") + "; network: " + list(s.spec.Network, "none")
	if len(s.sockets) > 0 {
		text += "; sockets: " + list(s.sockets, "")
	}
	return text
}

// Brief is what a model needs to know to work in the sandbox.
func (s *Sandbox) Brief() string {
	reads := []string{"the workspace", "the toolchain"}
	for _, name := range s.spec.Read {
		if path, err := s.locate(name); err == nil && !contains(s.host.Dir, path) && s.reach.at(path) != hidden {
			reads = append(reads, path)
		}
	}
	return "Commands and file tools are confined by " + s.String() + "; reads " + list(reads, "") + ". " +
		"Git hooks and config are read-only. $HOME and $TMPDIR are scratch folders that last between commands. " +
		"/tmp, localhost and child processes last for one command, so start a server and its client together. " +
		"Do not work around a limit: tell the user what you need."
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

func list(items []string, empty string) string {
	if len(items) == 0 {
		return empty
	}
	return strings.Join(items, ", ")
}
