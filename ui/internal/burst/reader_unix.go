//go:build unix

package burst

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// gapMillis is the longest pause inside one paste.
const gapMillis = 10

// A reader is still the terminal's file, so that it can be polled and put in raw mode.
type reader struct {
	*os.File
	marker marker
}

// Reader returns the terminal's input with bursts marked as pastes.
func Reader(terminal *os.File) io.Reader { return &reader{File: terminal} }

// Read leaves room for the brackets: bytes held back would not wake the poller.
func (r *reader) Read(p []byte) (int, error) {
	room := len(p) - len(pasteStart) - len(pasteEnd)
	if room <= 0 {
		return r.File.Read(p)
	}
	n, err := r.File.Read(p[:room])
	if n <= 0 {
		return n, err
	}
	return copy(p, r.marker.mark(p[:n], r.more)), err
}

func (r *reader) more() bool {
	for {
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(r.Fd()), Events: unix.POLLIN}}, gapMillis)
		if !errors.Is(err, unix.EINTR) {
			return err == nil && n > 0
		}
	}
}
