//go:build unix

package ui

import (
	"os"

	"golang.org/x/sys/unix"
)

// resumeSignals say that the program was stopped from outside, and goes on.
var resumeSignals = []os.Signal{unix.SIGCONT}

// isJob reports whether a shell gave the program a process group of its own.
// Without one, as in `tmux new copane`, nothing would ever resume it.
func isJob() bool {
	group, _ := unix.Getpgid(0) // neither fails for the caller's own process
	session, _ := unix.Getsid(0)
	return group != session
}
