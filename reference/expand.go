package reference

import (
	"os"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxPathBytes = 4096
	// maxMarks is how many punctuation marks and at signs an unquoted path may
	// hold. It also bounds how often any byte of a text is read.
	maxMarks = 8
	// After freeLookups, a path must start with a name in the root to be looked up.
	freeLookups = 64
	maxLookups  = 2048
)

// Expand turns the paths typed in text into tokens, where they exist:
//
//	@path  @path:10  @path:10-20  @path#L10-L20  @path#key  @"a b.txt"  @a\ b.txt
//
// Everything else stays as typed. Call it only on text that the user typed. It
// takes linear time, and looks up at most 2,048 paths.
func (f *Files) Expand(text string) string {
	e := expander{files: f, known: map[string]string{}}
	done := 0
	for _, span := range Parse(text) {
		e.expand(text[done:span.Start])
		e.out.WriteString(text[span.Start:span.End])
		done = span.End
	}
	e.expand(text[done:])
	return e.out.String()
}

type expander struct {
	files *Files
	out   strings.Builder
	known map[string]string // canonical names by typed name, "" for what does not exist
	top   map[string]bool   // the folded names in the root
}

// expand rewrites a stretch that holds no token.
func (e *expander) expand(text string) {
	done := 0
	for at := 0; at < len(text); at++ {
		if text[at] != '@' || !mayPrecedeMention(text[:at]) {
			continue
		}
		if p, length := e.mention(text[at+1:]); length > 0 {
			e.out.WriteString(text[done:at])
			e.out.WriteString(p.Token())
			at += length
			done = at + 1
		}
	}
	e.out.WriteString(text[done:])
}

// mention reads the path that text starts with, and returns its typed length.
// A file really so named wins over a range or field, and over punctuation.
func (e *expander) mention(text string) (Pointer, int) {
	var buffer [maxMarks + 1]reading
	readings := appendReadings(buffer[:0], text)
	for _, r := range slices.Backward(readings) {
		if name := e.find(r.path); name != "" {
			return File(name), r.length
		}
	}
	for _, r := range readings {
		if typed, from, to, ok := cutLines(r.path); ok {
			if name := e.find(typed); name != "" && !isFolder(name) {
				return Lines(name, from, to), r.length
			}
		}
		if typed, field, _ := cutField(r.path); field != "" {
			if name := e.find(typed); name != "" && !isFolder(name) {
				return fieldOf(name, field), r.length
			}
		}
	}
	return Pointer{}, 0
}

// find returns the canonical name of typed, or "" if there is no such path.
func (e *expander) find(typed string) string {
	if strings.Trim(typed, "/") == "" || typed == "~" || strings.HasSuffix(typed, ".") && strings.Trim(path.Base(typed), ".") == "" {
		return "" // these exist, but the dot of "@src/." ends a sentence
	}
	name, ok := e.known[typed]
	if ok || len(e.known) >= maxLookups || len(e.known) >= freeLookups && !e.startsInRoot(typed) {
		return name
	}
	if name, ok = e.files.existing(typed); !ok {
		name = ""
	}
	e.known[typed] = name
	return name
}

// startsInRoot keeps a paste full of handles or decorators from using up the lookups.
func (e *expander) startsInRoot(typed string) bool {
	if e.top == nil {
		e.top = map[string]bool{"": true, ".": true, "..": true, "~": true}
		entries, _ := os.ReadDir(e.files.root) // of an unreadable root, nothing can be attached
		for _, entry := range entries {
			e.top[fold(entry.Name())], e.top[fold(otherSpelling(entry.Name()))] = true, true
		}
	}
	first, _, _ := strings.Cut(typed, "/")
	return e.top[fold(first)]
}

// mayPrecedeMention rules out e-mail addresses, versions, URLs and code spans.
func mayPrecedeMention(before string) bool {
	r, size := utf8.DecodeLastRuneInString(before)
	return size == 0 || isUnspaced(r) || !isAlphanumeric(r) && !strings.ContainsRune("._-+=/\\@`", r)
}

// A reading is one guess at where a typed path ends.
type reading struct {
	path   string // without quotes and escapes
	length int    // as typed
}

// appendReadings adds the readings of the word that text starts with, shortest first.
func appendReadings(readings []reading, text string) []reading {
	quoted, start := cutQuoted(text)
	add := func(end int) {
		readings = append(readings, reading{quoted + strings.ReplaceAll(text[start:end], `\ `, " "), end})
	}
	marks, depth, last := 0, 0, rune(0)
	for i, r := range text[start:] {
		i += start
		if unicode.IsSpace(r) && (r != ' ' || last != '\\') {
			add(i)
			return readings
		}
		switch {
		case r == '[':
			depth++
		case r == ']' && depth > 0:
			depth--
		case r == '@':
			marks++
		case mayEndPath(last, r, text[i+1:]):
			marks++
			add(i)
		}
		if marks == maxMarks || i >= maxPathBytes {
			return readings
		}
		last = r
	}
	add(len(text))
	return readings
}

// cutQuoted returns the quoted name that text starts with, and its typed length.
func cutQuoted(text string) (name string, length int) {
	if text == "" || text[0] != '"' && text[0] != '\'' {
		return "", 0
	}
	end := strings.IndexByte(text[1:min(len(text), maxPathBytes)], text[0])
	if end < 0 {
		return "", 0
	}
	return text[1 : 1+end], end + 2
}

// mayEndPath reports whether r could be the sentence going on after a path.
// The dot in "main.go.bak" could not, or a missing file would attach another.
func mayEndPath(last, r rune, after string) bool {
	switch {
	case r == '.' || r == ':':
		next, _ := utf8.DecodeRuneInString(after)
		return !isAlphanumeric(next) && !strings.ContainsRune("/_", next)
	case r < utf8.RuneSelf:
		return strings.ContainsRune(",;!?)]}>\"'*", r)
	}
	return unicode.IsPunct(r) || isUnspaced(r) && last < utf8.RuneSelf && isAlphanumeric(last)
}

// isUnspaced reports whether r is of a script that puts no space around a name.
func isUnspaced(r rune) bool {
	return r >= utf8.RuneSelf && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
