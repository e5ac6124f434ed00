package config

import (
	"fmt"
	"strings"

	"github.com/copane/copane/internal/text/yamlfile"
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

func (s *source) faultAt(line int, err error) error { return yamlfile.Fault(s.path, line, err) }

// A checker collects the faults that decoding alone does not find.
type checker struct {
	*source
	faults []error
}

func (c *checker) fault(key, format string, args ...any) {
	c.faults = append(c.faults, c.Fault(key, fmt.Errorf(format, args...)))
}
