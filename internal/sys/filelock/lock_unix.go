//go:build unix

package filelock

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func lock(file *os.File, m mode) error {
	how := unix.LOCK_EX
	if m.shared {
		how = unix.LOCK_SH
	}
	if !m.wait {
		how |= unix.LOCK_NB
	}
	for {
		err := unix.Flock(int(file.Fd()), how)
		if errors.Is(err, unix.EWOULDBLOCK) {
			return ErrHeld
		}
		if !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func unlock(file *os.File) error { return unix.Flock(int(file.Fd()), unix.LOCK_UN) }
