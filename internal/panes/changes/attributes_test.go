//go:build linux || darwin

package changes

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestAnEditKeepsExtendedAttributes(t *testing.T) {
	f := setUp(t, map[string]string{"a": "a\n"})
	if err := unix.Setxattr(f.abs("a"), "user.colour", []byte("red"), 0); err != nil {
		t.Skip("the file system has no extended attributes:", err)
	}
	f.edit("a", "a", "b")
	value, err := readSized(func(buffer []byte) (int, error) { return unix.Getxattr(f.abs("a"), "user.colour", buffer) })
	if string(value) != "red" {
		t.Errorf("got %q, %v", value, err)
	}
}
