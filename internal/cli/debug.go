package cli

import (
	"errors"
	"fmt"
	"os"
	"runtime"
)

// openDebugLog opens a file to append to, and makes it private, as it will hold the whole conversation.
func openDebugLog(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil || !isShared(file) {
		return file, err
	}
	_ = file.Chmod(0o600) // some file systems ignore this without an error, so the mode is what counts
	if isShared(file) {
		refusal := fmt.Errorf("others can read %s, and it cannot be made private; name another file", path)
		return nil, errors.Join(refusal, file.Close())
	}
	return file, nil
}

// isShared is false for a terminal or pipe, and on Windows, where modes say nothing of who may read.
func isShared(file *os.File) bool {
	info, err := file.Stat()
	return err != nil || info.Mode().IsRegular() && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows"
}
