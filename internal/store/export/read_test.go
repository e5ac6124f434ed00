package export

import (
	"io"
	"strings"
	"testing"
)

// endless repeats a line, as yes does, and counts what it gives.
type endless struct {
	line  string
	given int
}

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = e.line[(e.given+i)%len(e.line)]
	}
	e.given += len(p)
	return len(p), nil
}

func TestAnEndlessStreamIsRefusedAtItsFirstBadByte(t *testing.T) {
	for _, c := range []struct{ start, line, want string }{
		{"", "y\n", "not a JSON export"}, {"", "\x00", "not text"}, {"", "\n", "white space"},
		{`["`, "a", "not a JSON export"},
		{"", "{\n", "line 2"}, {"", "{}\n", "line 2"}, {`{"messages": [`, "y\n", "line 1"},
		{"\xff\xfe{\x00", "y\x00", "line 1"},
	} {
		rest := &endless{line: c.line}
		_, _, err := Read(io.MultiReader(strings.NewReader(c.start), rest))
		if err == nil || !strings.Contains(err.Error(), c.want) || rest.given > 128<<10 {
			t.Errorf("%q then %q: %v, after %d bytes", c.start, c.line, err, rest.given)
		}
	}
}
