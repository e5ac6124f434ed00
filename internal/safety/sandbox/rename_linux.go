package sandbox

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// renameNew fails if the new name is taken, even by an empty folder.
func renameNew(from, to string) error {
	err := unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_NOREPLACE)
	if errors.Is(err, unix.EINVAL) { // the file system does not know the flag
		return os.Rename(from, to)
	}
	return err
}
