//go:build unix

package sandbox

import (
	"os"

	"golang.org/x/sys/unix"
)

func tryLock(file *os.File, exclusive bool) bool {
	how := unix.LOCK_SH
	if exclusive {
		// Of two that let go at once, one must find the other gone.
		_ = unix.Flock(int(file.Fd()), unix.LOCK_UN)
		how = unix.LOCK_EX
	}
	return unix.Flock(int(file.Fd()), how|unix.LOCK_NB) == nil
}
