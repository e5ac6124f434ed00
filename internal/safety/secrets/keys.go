package secrets

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	// keyRun is a length of unbroken base64 that prose and code seldom reach.
	keyRun = 40
	// maxKeyBytes is how far apart two markers can be and still enclose one key.
	maxKeyBytes = 32 << 10
	// PEM and OpenSSH wrap a key at these widths.
	pemWidth, openSSHWidth = 64, 70
	maxMarkerBytes         = 64
)

var (
	marker = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^----[- ](BEGIN|END) ([A-Z0-9 ]{1,40}?)[- ]----`)
	})
	// lineMargin is indentation, a line number and a diff's sign.
	lineMargin = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\s*(?:\d{1,9}[\s:|]\s*)?[+-]?\s*`)
	})
)

// A side is what the marker on one side of a stretch of text says of it.
type side int

const (
	unmarked side = iota
	public        // such as a certificate
	private
)

// findKeys returns the lines of private keys, without their markers.
func findKeys(text string) (found []span) {
	done, opened := 0, unmarked
	for at := 0; ; {
		next := strings.Index(text[at:], "----")
		if next < 0 {
			return keyLines(found, text, span{done, len(text)}, opened, unmarked)
		}
		at += next
		rest := text[at+len("----") : min(at+maxMarkerBytes, len(text))]
		var match []string
		if rest != "" && (strings.HasPrefix(rest[1:], "BEGIN ") || strings.HasPrefix(rest[1:], "END ")) {
			match = marker().FindStringSubmatch(text[at : at+len("----")+len(rest)])
		}
		if match == nil {
			at++
			continue
		}
		kind := public
		if strings.Contains(match[2], "PRIVATE KEY") {
			kind = private
		}
		if match[1] == "BEGIN" {
			found, opened = keyLines(found, text, span{done, at}, opened, unmarked), kind
		} else {
			found, opened = keyLines(found, text, span{done, at}, opened, kind), unmarked
		}
		at += len(match[0])
		done = at
	}
}

// keyLines appends the lines of keys in a stretch that holds no marker. With a
// marker on one side only, the block reaches as far as the lines look like one,
// so a document that mentions a marker stays readable.
func keyLines(found []span, text string, stretch span, before, after side) []span {
	part := text[stretch.from:stretch.to]
	if before == private && strings.IndexAny(part, "\"'`") == 0 && longestRun(part, base64Byte) < keyRun {
		return found // the marker is a string in a program
	}
	add := func(lines []span, kind side) {
		for _, line := range lines {
			margin := len(lineMargin().FindString(text[line.from:line.to]))
			if kind == private && core(text[line.from+margin:line.to]) != "" {
				found = append(found, span{line.from + margin, line.to})
			}
		}
	}
	near := linesOf(text, span{stretch.from, min(stretch.to, stretch.from+maxKeyBytes)}, before)
	if before != unmarked && before == after && len(part) <= maxKeyBytes {
		add(near, before)
		return found
	}
	if lines := blockLines(text, near); len(lines) > 0 {
		add(lines, before)
		stretch.from = lines[len(lines)-1].to
	}
	near = linesOf(text, span{max(stretch.from, stretch.to-maxKeyBytes), stretch.to}, after)
	slices.Reverse(near)
	if lines := blockLines(text, near); len(lines) > 0 {
		add(lines, after)
		stretch.to = lines[len(lines)-1].from
	}
	return wrappedLines(found, text[:stretch.to], stretch.from)
}

// linesOf splits a stretch beside a marker into lines, without their endings.
func linesOf(text string, stretch span, beside side) (lines []span) {
	if beside == unmarked {
		return nil
	}
	at := stretch.from
	for line := range strings.SplitSeq(text[stretch.from:stretch.to], "\n") {
		lines = append(lines, span{at, at + len(strings.TrimRight(line, "\r"))})
		at += len(line) + 1
	}
	return lines
}

// blockLines returns the lines, leading away from a marker, up to one that is no
// part of a block. The first is the rest of the marker's own line, where a short
// word is taken for prose.
func blockLines(text string, lines []span) []span {
	if len(lines) == 0 {
		return nil
	}
	from, to := 1, 1
	first := text[lines[0].from:lines[0].to]
	if longestRun(first, base64Byte) > longToken || strings.HasPrefix(first, `\n`) || strings.HasSuffix(first, `\n`) {
		from = 0
	}
	for to < len(lines) && isKeyLine(text[lines[to].from:lines[to].to]) {
		to++
	}
	return lines[from:to]
}

// wrappedLines appends the lines from at on that could be from the middle of a
// key, as a diff or grep shows them: random base64 of just the width of one.
func wrappedLines(found []span, text string, at int) []span {
	// Every run that is wide enough holds one of the places that this looks at.
	for floor := at; at+pemWidth <= len(text); {
		if probe := at + pemWidth - 1; !is(text[probe], base64Byte) {
			at = probe + 1
			continue
		}
		run := span{max(skipBack(text, at+pemWidth, base64Byte), floor), skip(text, at+pemWidth, base64Byte)}
		at = run.to
		if line, ok := wrappedLine(text, run); ok {
			found = append(found, line)
			if last, ok := lastLine(text, line); ok {
				found = append(found, last)
			}
		}
	}
	return found
}

func wrappedLine(text string, run span) (span, bool) {
	width := run.to - run.from
	before := text[:run.from]
	isLed := width > 0 && (text[run.from] == '+' || text[run.from] == 'n' && strings.HasSuffix(before, `\`))
	if isLed && (width == pemWidth+1 || width == openSSHWidth+1) {
		run.from, width = run.from+1, width-1
	}
	if width != pemWidth && width != openSSHWidth || strings.HasSuffix(before, "sha384-") {
		return run, false
	}
	line, after := text[run.from:run.to], text[run.to:]
	isLine := endsLine(text, run.to) || strings.HasPrefix(after, `\n`) || strings.HasPrefix(after, `\r`)
	return run, isLine && isMixedCase(line) && has(line, digit) && looksRandom(line)
}

// lastLine returns the shorter line that ends a key, if one follows line.
func lastLine(text string, line span) (span, bool) {
	_, rest, _ := strings.Cut(text[line.to:min(line.to+4*pemWidth, len(text))], "\n")
	next, _, _ := strings.Cut(rest, "\n")
	next, _, _ = strings.Cut(strings.TrimRight(next, "\r"), `\n"`) // in source code
	end := min(line.to+4*pemWidth, len(text)) - len(rest) + len(next)
	last := span{max(skipBack(text, end, base64Byte), line.to), end}
	if last.to > last.from && text[last.from] == '+' {
		last.from++
	}
	word := text[last.from:last.to]
	return last, len(word) < line.to-line.from && (looksRandom(word) || len(word) > 2 && strings.HasSuffix(word, "="))
}

// core strips what surrounds a line of a key in source code, a comment or a diff.
func core(line string) string {
	return strings.TrimFunc(strings.ReplaceAll(line, `\n`, ""), isNoLetterOrDigit)
}

func isKeyLine(line string) bool {
	if longestRun(line, base64Byte) >= keyRun {
		return true
	}
	word := core(line[len(lineMargin().FindString(line)):])
	switch header, _, _ := strings.Cut(word, ":"); header {
	case "Proc-Type", "DEK-Info", "Version", "Comment":
		return true
	}
	return skip(word, 0, base64Byte) == len(word)
}
