//go:build !linux

package sandbox

import "os"

func renameNew(from, to string) error { return os.Rename(from, to) }
