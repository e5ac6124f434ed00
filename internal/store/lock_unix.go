//go:build unix

package store

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func lockFile(file *os.File, wait bool) error {
	how := unix.LOCK_EX
	if !wait {
		how |= unix.LOCK_NB
	}
	for {
		err := unix.Flock(int(file.Fd()), how)
		if errors.Is(err, unix.EWOULDBLOCK) {
			return ErrInUse
		}
		if !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// release removes the file while it is still locked; see acquire.
func (l *lock) release() {
	_ = os.Remove(l.file.Name()) // one left behind is used again
	l.file.Close()
}
