package config

import (
	"errors"
	"fmt"
	"strings"

	"github.com/copane/copane/internal/textfile"
)

// A source is the file that a value was read from.
type source struct {
	path  string
	lines map[string]int // by dotted key
}

func newSource(path string) source { return source{path, map[string]int{}} }

// Fault places an error at the line of a dotted key, such as "keys.palette" or
// "allow.0". For a key that is not written, it takes the nearest one above it.
func (s *source) Fault(key string, err error) error {
	for s.lines[key] == 0 && key != "" {
		key = key[:max(strings.LastIndex(key, "."), 0)]
	}
	return s.faultAt(max(s.lines[key], 1), err)
}

func (s *source) faultAt(line int, err error) error {
	return fmt.Errorf("%s:%d: %w", s.path, line, err)
}

// A checker collects the faults that decoding alone does not find.
type checker struct {
	*source
	faults []error
}

func (c *checker) fault(key, format string, args ...any) {
	c.faults = append(c.faults, c.Fault(key, fmt.Errorf(format, args...)))
}

func textOf(path string, data []byte) (string, error) {
	if len(data) > maxFileBytes {
		return "", fmt.Errorf("%s:1: the file is over %d MiB; shorten it", path, maxFileBytes>>20)
	}
	text, encoding := textfile.Decode(data)
	if encoding == textfile.Binary {
		return "", fmt.Errorf("%s:1: this is not a text file", path)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), nil
}

// frontMatter splits Markdown. The head keeps its line numbers.
func (s *source) frontMatter(text string) (head, body string, err error) {
	lines := strings.SplitAfter(text, "\n")
	opened := false
	for i, line := range lines {
		switch line = strings.TrimRight(line, " \t\n"); {
		case line == "---" && opened:
			return strings.Join(lines[:i], ""), strings.TrimSpace(strings.Join(lines[i+1:], "")), nil
		case line == "---":
			opened = true
		case line != "" && !opened:
			return "", "", s.faultAt(i+1, errors.New(`start the file with its fields between two "---" lines`))
		}
	}
	return "", "", s.faultAt(1, errors.New(`the fields need a "---" line before and after them`))
}
