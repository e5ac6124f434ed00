package reference

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/copane/copane/internal/sys/ignore"
)

// A folder is the names in one folder, packed for scanning: a path costs its
// last part and eight bytes, and the collector has no pointers to follow. It
// never changes once it is in the index.
type folder struct {
	path       string // "" for the root, else with a trailing slash
	names      string // end to end, a folder's with a trailing slash
	foldedPath string
	folded     string // names, folded; the same memory if that changes nothing
	slots      []slot
	stamps     []stamp // of the folder itself, then of its ignore files
}

type slot struct {
	end     uint32 // of the name in names
	letters letterSet
}

func newFolder(path string, entries []ignore.Entry) *folder {
	length := 0
	for _, entry := range entries {
		length += len(entry.Name)
		if entry.Dir {
			length++
		}
	}
	var names strings.Builder
	names.Grow(length)
	f := &folder{path: path, foldedPath: fold(path), slots: make([]slot, len(entries))}
	for i, entry := range entries {
		name := entryName(entry)
		names.WriteString(name)
		f.slots[i] = slot{end: uint32(names.Len()), letters: lettersOf(fold(name))}
	}
	f.names = names.String()
	f.folded = fold(f.names)
	return f
}

// bounds returns where the i-th name lies in names and in folded.
func (f *folder) bounds(i int) (start, end uint32) {
	if i > 0 {
		start = f.slots[i-1].end
	}
	return start, f.slots[i].end
}

// A letterSet has a bit for each letter in a folded text; other bytes share six.
// One comparison of sets rules out most names without reading them.
type letterSet uint32

func lettersOf(folded string) (set letterSet) {
	const letters, others = 26, 6
	for i := range len(folded) {
		if c := folded[i]; 'a' <= c && c <= 'z' {
			set |= 1 << (c - 'a')
		} else {
			set |= 1 << (letters + c%others)
		}
	}
	return set
}

// fold lowers the case of s without moving any character, so an offset holds in both.
func fold(s string) string {
	var folded []byte
	for i, r := range s {
		if r < 'A' || 'Z' < r && r < utf8.RuneSelf {
			continue
		}
		if lower := unicode.ToLower(r); lower != r && utf8.RuneLen(lower) == utf8.RuneLen(r) {
			if folded == nil {
				folded = []byte(s)
			}
			utf8.EncodeRune(folded[i:], lower)
		}
	}
	if folded == nil {
		return s
	}
	return string(folded)
}
