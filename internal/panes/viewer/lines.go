package viewer

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/copane/copane/internal/text/truncate"
)

// maxLineBytes is how much of one line of a file on disk is kept.
const maxLineBytes = 16 << 10

// A Line is one line of text, without its ending.
type Line struct {
	Text string
	Cut  bool // the line goes on beyond Text
}

func splitLines(content string) []Line {
	lines := make([]Line, 0, strings.Count(content, "\n")+1)
	for line := range strings.Lines(content) {
		lines = append(lines, Line{Text: strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")})
	}
	return lines
}

// eachLine yields the lines from first on, until yield returns false. It yields
// a line that it cuts before it looks for that line's end, which may be far off.
func (t *text) eachLine(ctx context.Context, first int, yield func(Line) bool) error {
	r, err := t.read(ctx)
	if err != nil {
		return err
	}
	defer r.Close()
	offset, err := r.offsetOf(first)
	var data []byte // what has been read from offset on
	for number := first; err == nil && offset < t.size; number++ {
		end := t.indexBreak(data)
		if end < 0 && len(data) <= maxLineBytes && offset+int64(len(data)) < t.size {
			if data, err = r.at(offset, blockSize); err != nil {
				break
			}
			end = t.indexBreak(data)
		}
		if end < 0 {
			if !yield(t.line(data)) {
				break
			}
			data = nil
			offset, err = r.offsetOf(number + 1)
			continue
		}
		if !yield(t.line(data[:end])) {
			break
		}
		end += len(t.newline())
		data, offset = data[end:], offset+int64(end)
	}
	return err
}

func (t *text) line(data []byte) Line {
	if len(data) <= maxLineBytes {
		return Line{Text: strings.TrimSuffix(string(t.decode(data)), "\r")}
	}
	// The cut may have split the last character, so a few bytes more go.
	text := string(t.decode(data[:maxLineBytes]))
	return Line{Text: truncate.Bytes(text, len(text)-3*utf8.UTFMax), Cut: true}
}

// A Window is a run of lines that are in memory.
type Window struct {
	First int // the number of Lines[0]
	Lines []Line
}

// Last is the number of the last line in the window.
func (w Window) Last() int { return w.First + len(w.Lines) - 1 }

// Line returns the line of that number, if the window holds it.
func (w Window) Line(number int) (Line, bool) {
	if number < w.First || number > w.Last() {
		return Line{}, false
	}
	return w.Lines[number-w.First], true
}

// Slice returns the part of the window that lies in a span.
func (w Window) Slice(s Span) Window {
	first, last := max(s.First, w.First), min(s.Last, w.Last())
	if first > last {
		return Window{First: s.First}
	}
	return Window{First: first, Lines: w.Lines[first-w.First : last-w.First+1]}
}

// A Span is a range of line numbers, with both ends. The zero value is no lines.
type Span struct{ First, Last int }

// Has reports whether a line lies in the span.
func (s Span) Has(line int) bool { return s.First <= line && line <= s.Last }
