package secrets

import (
	"regexp"
	"strings"
	"sync"
)

var assignment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\x{FEFF}?\s*(?:export\s+)?([A-Za-z_][\w.-]*)(?:\s*=|:\s)\s*`)
})

// An envMasker follows a value from line to line. It masks whatever it does
// not know for a name or a remark, so text that starts inside a value is safe.
type envMasker struct {
	quote     byte // closes the value that is open
	continued bool // the line before ended in a backslash
	commented bool // the open value is commented out, and ends with the comments
}

// MaskEnv masks every value in the text of a .env file.
func MaskEnv(text string) string { return replace(text, envValues(text)) }

// envValues returns the values in the text of a .env file.
func envValues(text string) (found []span) {
	var m envMasker
	at := 0
	for line := range strings.Lines(text) {
		bare := strings.TrimRight(line, "\r\n")
		if shown, ok := strings.CutSuffix(m.mask(bare), Placeholder); ok {
			found = append(found, span{at + len(shown), at + len(bare)})
		}
		at += len(line)
	}
	return found
}

func (m *envMasker) mask(line string) string {
	comment := strings.HasPrefix(strings.TrimLeft(line, "\ufeff \t"), "#")
	if m.commented && !comment {
		*m = envMasker{}
	}
	if m.quote != 0 || m.continued {
		m.follow(line)
		return maskLine(line)
	}
	start := valueStart(line, comment)
	value := strings.TrimSpace(line[start:])
	if value == "" || value == `""` || value == "''" {
		return line
	}
	m.commented = comment
	if strings.ContainsAny(value[:1], "\"'`") {
		m.quote, value = value[0], value[1:]
	}
	m.follow(value)
	return line[:start] + Placeholder
}

// follow notes whether the value goes on after this part of it.
func (m *envMasker) follow(part string) {
	for i := 0; i < len(part) && m.quote != 0; i++ {
		switch part[i] {
		case '\\':
			i++
		case m.quote:
			m.quote = 0
		}
	}
	m.continued = strings.HasSuffix(part, `\`)
}

// valueStart returns how much of a line may be shown.
func valueStart(line string, comment bool) int {
	text := line
	if comment {
		text = strings.TrimLeft(line, "\ufeff \t#")
	}
	margin := len(line) - len(text)
	if match := assignment().FindStringSubmatch(text); match != nil {
		// The last line of a base64 value looks like a name with nothing after it.
		if strings.Trim(text[len(match[0]):], "=\"'` ") == "" && isMixedCase(match[1]) {
			return margin
		}
		return margin + len(match[0])
	}
	if !comment || longestRun(text, base64Byte) >= keyRun {
		return margin
	}
	if sign := strings.IndexAny(text, "=:"); sign >= 0 {
		return margin + sign + 1
	}
	return len(line)
}

// mapLines rewrites each line of text, and keeps its ending.
func mapLines(text string, rewrite func(line string) string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		bare := strings.TrimRight(line, "\r\n")
		b.WriteString(rewrite(bare))
		b.WriteString(line[len(bare):])
	}
	return b.String()
}

func maskLine(line string) string {
	if strings.TrimSpace(line) == "" {
		return line
	}
	return Placeholder
}
