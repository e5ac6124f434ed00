package server

import (
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

const errRefused = windows.WSAECONNREFUSED

func socketDir() string {
	base, err := os.UserCacheDir()
	if err != nil {
		base = os.TempDir()
	}
	return filepath.Join(base, "copane")
}

// isPrivate relies on the access list that a folder inherits from the user's profile.
func isPrivate(fs.FileInfo) bool { return true }
