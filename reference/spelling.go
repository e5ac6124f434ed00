package reference

import (
	"os"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// otherSpelling composes the accents of a name if they stand apart, and else
// sets them apart. Keyboards type the first form; files from a Mac have the second.
func otherSpelling(name string) string {
	if composed := norm.NFC.String(name); composed != name {
		return composed
	}
	return norm.NFD.String(name)
}

// respelled gives each part of a path the spelling that exists, if only the other does.
func (f *Files) respelled(name string) string {
	if otherSpelling(name) == name {
		return name
	}
	found := ""
	for part := range strings.SplitAfterSeq(name, "/") {
		if _, err := os.Lstat(f.absolute(found + part)); err != nil {
			part = otherSpelling(part)
			if _, err := os.Lstat(f.absolute(found + part)); err != nil {
				return name
			}
		}
		found += part
	}
	return found
}
