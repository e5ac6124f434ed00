// Package filelock takes locks on open files. The system drops a lock when its
// file is closed or its process dies. Two opens of one file exclude each other,
// also within a process.
package filelock

import (
	"errors"
	"os"
)

// ErrHeld says that a lock cannot be had without waiting.
var ErrHeld = errors.New("another program has it locked")

type mode struct{ shared, wait bool }

// Lock waits for an exclusive lock.
func Lock(file *os.File) error { return lock(file, mode{wait: true}) }

// TryLock takes an exclusive lock, or fails with ErrHeld.
func TryLock(file *os.File) error { return lock(file, mode{}) }

// TryShare takes a lock that others may share, or fails with ErrHeld.
func TryShare(file *os.File) error { return lock(file, mode{shared: true}) }

// Unlock releases the lock at once. On Windows, closing the file may release it only later.
func Unlock(file *os.File) error { return unlock(file) }
