//go:build unix

package attach

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestAPipeOrDeviceIsNeverOpened(t *testing.T) {
	fifo := filepath.Join(t.TempDir(), "fifo")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Skip(err)
	}
	for _, path := range []string{fifo, os.DevNull} {
		_, err := standard.File(t.Context(), path)
		wantError(t, err, "device, pipe")
		if IsMedia(path) || Dropped(path, "") != nil {
			t.Errorf("%s was taken for a file", path)
		}
	}
}
