//go:build unix

package server

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
)

const errRefused = syscall.ECONNREFUSED

func socketDir() string {
	base := "/tmp"
	if _, err := os.Stat(base); err != nil { // Android has none
		base = os.TempDir()
	}
	return filepath.Join(base, "copane-"+strconv.Itoa(os.Getuid()))
}

func isPrivate(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Getuid() && info.Mode().Perm()&0o077 == 0
}
