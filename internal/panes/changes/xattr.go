//go:build linux || darwin

package changes

import (
	"strings"

	"golang.org/x/sys/unix"
)

// copyAttributes copies the extended attributes, which on Linux hold a file's access list.
func copyAttributes(from, to string) error {
	// A file system that cannot list them has none to lose.
	names, _ := readSized(func(buffer []byte) (int, error) { return unix.Listxattr(from, buffer) })
	for name := range strings.FieldsFuncSeq(string(names), func(r rune) bool { return r == 0 }) {
		value, err := readSized(func(buffer []byte) (int, error) { return unix.Getxattr(from, name, buffer) })
		if err == nil {
			err = unix.Setxattr(to, name, value, 0)
		}
		// Apple's own attributes are protected, and are set afresh on a new file.
		if err != nil && !strings.HasPrefix(name, "com.apple.") {
			return err
		}
	}
	return nil
}

// readSized makes a call once for the size of its answer, and again for the answer.
func readSized(call func(buffer []byte) (int, error)) ([]byte, error) {
	n, err := call(nil)
	if err != nil || n == 0 {
		return nil, err
	}
	buffer := make([]byte, n)
	if n, err = call(buffer); err != nil {
		return nil, err
	}
	return buffer[:n], nil
}
