package run

import (
	"slices"
	"strings"
	"sync"

	"github.com/copane/copane/internal/text/termtext"
)

// What one job keeps of its output: the start, for the model, and the end.
const (
	headBytes = 4_000
	keptBytes = 1 << 20
	keptLines = 20_000
)

// A Line holds text and colours only, and no colour outlasts it.
type Line struct {
	Text string
	// Broken says that the line was too long, and goes on in the next.
	Broken bool
}

// An Output is what a job had printed at one moment. Lines count from 0, and
// those from First up to End are kept.
type Output struct {
	First, End int

	head  []Line // from line 0
	lines []Line // from line First
	open  string // a last line that is still being written
}

// Line returns a line, which is empty if it is not kept.
func (o Output) Line(n int) Line {
	switch {
	case n < 0 || n >= o.End:
		return Line{}
	case n < len(o.head):
		return o.head[n]
	case n < o.First:
		return Line{}
	case n < o.First+len(o.lines):
		return o.lines[n-o.First]
	}
	return Line{Text: o.open}
}

// Text returns a range of lines as the command printed them, without colours.
func (o Output) Text(from, to int) string { return join(o.plain(from, to)) }

func (o Output) plain(from, to int) []Line {
	var lines []Line
	for n := from; n < to; n++ {
		line := o.Line(n)
		lines = append(lines, Line{termtext.Plain(line.Text), line.Broken})
	}
	return lines
}

// forward returns where a range that begins at from ends, if it is to fit in budget bytes.
func (o Output) forward(from, budget int) (to int) {
	for to = from; to < o.End; to++ {
		budget -= o.size(to)
		if budget < 0 {
			break
		}
	}
	return to
}

// backward returns where the last lines that fit in budget bytes begin.
func (o Output) backward(budget int) (from int) {
	for from = o.End; from > o.First; from-- {
		budget -= o.size(from - 1)
		if budget < 0 {
			break
		}
	}
	return from
}

// size counts a line feed as the two bytes that it takes in JSON.
func (o Output) size(n int) int { return len(termtext.Plain(o.Line(n).Text)) + 2 }

func join(lines []Line) string {
	var b strings.Builder
	for i, line := range lines {
		b.WriteString(line.Text)
		if !line.Broken && i < len(lines)-1 {
			b.WriteByte('\n')
		}
	}
	return b.String()
}

// A log collects a job's output in bounded memory. It only appends to and
// reslices its lines, so a snapshot shares them without copying.
type log struct {
	mu              sync.Mutex
	decoder         decoder
	head, lines     []Line
	first           int
	bytes, headSize int
}

func newLog(first int) *log {
	l := &log{first: first}
	l.decoder.emit = l.add
	return l
}

func (l *log) write(data []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.decoder.write(data)
}

// close copies the lines, so that dropped ones that the slice still pins can be freed.
func (l *log) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.decoder.flush()
	l.lines = slices.Clone(l.lines)
}

func (l *log) add(line Line) {
	if len(l.head) == l.first+len(l.lines) && l.headSize < headBytes {
		l.head, l.headSize = append(l.head, line), l.headSize+len(line.Text)+1
	}
	l.lines, l.bytes = append(l.lines, line), l.bytes+len(line.Text)
	for l.bytes > keptBytes || len(l.lines) > keptLines {
		l.bytes -= len(l.lines[0].Text)
		l.lines, l.first = l.lines[1:], l.first+1
	}
}

func (l *log) snapshot() Output {
	l.mu.Lock()
	defer l.mu.Unlock()
	o := Output{First: l.first, End: l.first + len(l.lines), head: l.head, lines: l.lines, open: l.decoder.current()}
	if o.open != "" {
		o.End++
	}
	return o
}
