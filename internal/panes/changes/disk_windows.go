package changes

import (
	"io/fs"
	"os"

	"golang.org/x/sys/windows"
)

func ownerOf(fs.FileInfo) *owner { return nil }

func hardLinked(abs string, _ fs.FileInfo) bool {
	file, err := os.Open(abs)
	if err != nil {
		return false
	}
	defer file.Close()
	var info windows.ByHandleFileInformation
	return windows.GetFileInformationByHandle(windows.Handle(file.Fd()), &info) == nil && info.NumberOfLinks > 1
}

// mayWrite has nothing to add here: the read-only attribute shows in the mode.
func mayWrite(string) bool { return true }
