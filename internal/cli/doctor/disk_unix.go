//go:build linux || darwin || freebsd

package doctor

import "golang.org/x/sys/unix"

func freeSpace(dir string) (uint64, error) {
	var disk unix.Statfs_t
	err := unix.Statfs(dir, &disk)
	return uint64(disk.Bavail) * uint64(disk.Bsize), err //nolint:unconvert // the types differ between systems
}

func writable(path string) bool { return unix.Access(path, unix.W_OK) == nil }
