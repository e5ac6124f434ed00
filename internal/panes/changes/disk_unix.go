//go:build unix

package changes

import (
	"io/fs"
	"syscall"

	"golang.org/x/sys/unix"
)

func ownerOf(info fs.FileInfo) *owner {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return nil
	}
	return &owner{User: int(stat.Uid), Group: int(stat.Gid)}
}

func hardLinked(_ string, info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && stat.Nlink > 1
}

func mayWrite(abs string) bool { return unix.Access(abs, unix.W_OK) == nil }
