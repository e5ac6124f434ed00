package filelock

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// The first byte stands for the file.
func lock(file *os.File, m mode) error {
	var flags uint32
	if !m.shared {
		flags |= windows.LOCKFILE_EXCLUSIVE_LOCK
	}
	if !m.wait {
		flags |= windows.LOCKFILE_FAIL_IMMEDIATELY
	}
	err := windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, new(windows.Overlapped))
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return ErrHeld
	}
	return err
}

func unlock(file *os.File) error {
	return windows.UnlockFileEx(windows.Handle(file.Fd()), 0, 1, 0, new(windows.Overlapped))
}
