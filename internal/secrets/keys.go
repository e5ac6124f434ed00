package secrets

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

const (
	// keyRun is a length of unbroken base64 that prose and code seldom reach.
	keyRun = 40
	// maxKeyBytes is how far apart two markers can be and still enclose one key.
	maxKeyBytes = 32 << 10
)

var (
	keyMarker = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`----[- ](BEGIN|END) [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?[- ]----`)
	})
	// lineMargin is indentation, a line number and a diff's sign.
	lineMargin = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\s*(?:\d{1,9}[\s:|]\s*)?[+-]?\s*`)
	})
)

// maskKeys masks the bodies of private keys and leaves their markers.
func maskKeys(text string) string {
	if !strings.Contains(text, "PRIVATE KEY") {
		if isKeyMiddle(text) {
			return mapLines(text, maskKeyLine)
		}
		return text
	}
	var b strings.Builder
	done, open := 0, false
	for _, marker := range keyMarker().FindAllStringSubmatchIndex(text, -1) {
		begins := text[marker[2]] == 'B'
		b.WriteString(maskBetween(text[done:marker[0]], open, !begins))
		b.WriteString(text[marker[0]:marker[1]])
		done, open = marker[1], begins
	}
	b.WriteString(maskBetween(text[done:], open, false))
	return b.String()
}

// maskBetween masks a stretch that holds no marker. With a marker on one side
// only, the key reaches as far as the lines look like one, so a document that
// mentions a marker stays readable.
func maskBetween(text string, afterBegin, beforeEnd bool) string {
	quotedMarker := afterBegin && strings.IndexAny(text, "\"'`") == 0
	switch {
	case !afterBegin && !beforeEnd, quotedMarker && longestBase64(text) < keyRun:
		return text
	case afterBegin && beforeEnd && len(text) <= maxKeyBytes:
		return mapLines(text, maskKeyLine)
	}
	lines := strings.SplitAfter(text, "\n")
	if afterBegin {
		maskAwayFromMarker(lines)
	}
	if beforeEnd {
		slices.Reverse(lines)
		maskAwayFromMarker(lines)
		slices.Reverse(lines)
	}
	return strings.Join(lines, "")
}

// maskAwayFromMarker masks lines until one is no part of a key. The first is
// the rest of the marker's own line, where a short word is taken for prose.
func maskAwayFromMarker(lines []string) {
	const longestWord = 16
	if longestBase64(lines[0]) > longestWord || strings.HasPrefix(lines[0], `\n`) || strings.HasSuffix(lines[0], `\n`) {
		lines[0] = mapLines(lines[0], maskKeyLine)
	}
	for i := 1; i < len(lines) && isKeyLine(lines[i]); i++ {
		lines[i] = mapLines(lines[i], maskKeyLine)
	}
}

func maskKeyLine(line string) string {
	margin := lineMargin().FindString(line)
	if core(line[len(margin):]) == "" {
		return line
	}
	return margin + placeholder
}

// core strips what surrounds a line of a key in source code, a comment or a diff.
func core(line string) string {
	return strings.TrimFunc(strings.ReplaceAll(line, `\n`, ""), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}

func isKeyLine(line string) bool {
	if longestBase64(line) >= keyRun {
		return true
	}
	word := core(line[len(lineMargin().FindString(line)):])
	switch header, _, _ := strings.Cut(word, ":"); header {
	case "Proc-Type", "DEK-Info", "Version", "Comment":
		return true
	}
	return longestBase64(word) == len(word)
}

// isKeyMiddle reports whether text could be lines from inside a key: nothing
// but base64, wrapped as PEM or OpenSSH wrap it.
func isKeyMiddle(text string) bool {
	const pemWidth, openSSHWidth = 64, 70
	if longestBase64(text[:min(len(text), 4*openSSHWidth)]) < pemWidth {
		return false
	}
	wrapped := false
	for line := range strings.Lines(text) {
		word := core(line[len(lineMargin().FindString(line)):])
		if longestBase64(word) != len(word) {
			return false
		}
		width := longestBase64(line)
		wrapped = wrapped || width >= pemWidth && width <= openSSHWidth+1 && isMixedCase(word)
	}
	return wrapped
}

func longestBase64(s string) (longest int) {
	run := 0
	for i := range len(s) {
		switch c := s[i]; {
		case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z', '0' <= c && c <= '9', c == '+', c == '/', c == '=':
			run++
			longest = max(longest, run)
		default:
			run = 0
		}
	}
	return longest
}

func isMixedCase(s string) bool {
	return strings.ContainsFunc(s, unicode.IsLower) && strings.ContainsFunc(s, unicode.IsUpper)
}
