//go:build unix

package ui

import (
	"os"
	"syscall"
)

// resumeSignals say that the program was stopped from outside, and goes on.
var resumeSignals = []os.Signal{syscall.SIGCONT}
