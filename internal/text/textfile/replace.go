package textfile

import (
	"cmp"
	"os"
	"path/filepath"
)

// Replace leaves a whole, private file at path, or else what was there. A link
// at path is replaced, not followed. The folder must exist.
func Replace(path string, data []byte) error {
	temp, err := os.CreateTemp(filepath.Dir(path), ".copane-")
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	if err = cmp.Or(err, temp.Sync(), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name()) // the first error is the one to report
	}
	return err
}
