package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/copane/copane/internal/sys/filelock"
)

// A lock is held on a file by the system, which drops it when the process dies.
type lock struct{ file *os.File }

// acquire takes the lock at path. Unless it is to wait, it fails with ErrInUse.
func acquire(path string, wait bool) (*lock, error) {
	take := filelock.TryLock
	if wait {
		take = filelock.Lock
	}
	for {
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
		if err != nil {
			return nil, err
		}
		if err := take(file); err != nil {
			file.Close()
			if errors.Is(err, filelock.ErrHeld) {
				return nil, ErrInUse
			}
			return nil, err
		}
		held, err := file.Stat()
		if err != nil {
			file.Close()
			return nil, err
		}
		// The last holder removes the file, and a lock on a removed file keeps nobody out.
		if current, err := os.Stat(path); err == nil && os.SameFile(held, current) {
			return &lock{file}, nil
		}
		file.Close()
	}
}

// release removes the file while it is still locked; see acquire.
func (l *lock) release() {
	if runtime.GOOS != "windows" { // which can refuse to open a file that is being removed
		_ = os.Remove(l.file.Name()) // one left behind is used again
	}
	_ = filelock.Unlock(l.file) // closing unlocks too, only later
	l.file.Close()
}

func (db *DB) lockConversation(id string) (*lock, error) {
	if id != filepath.Base(id) {
		return nil, errDamaged
	}
	l, err := acquire(filepath.Join(db.lockDir(), id), false)
	if errors.Is(err, ErrInUse) {
		return nil, fmt.Errorf("conversation %s is %w: close it there first", id, err)
	}
	return l, err
}
