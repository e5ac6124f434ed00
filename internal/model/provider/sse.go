package provider

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// maxEvent bounds a line, an event and a reply that is not streamed.
const maxEvent = 16 << 20

var errTooLong = errors.New("event too long")

// An event is one server-sent event. Its bytes are valid until the next is read.
type event struct {
	name, data []byte
	// unended marks an event that the end of the stream may have cut.
	unended bool
}

// An eventReader reads server-sent events, with lines that end in LF, CRLF or CR.
type eventReader struct {
	lines      *bufio.Scanner
	name, data []byte
	searched   int  // bytes of the current line known to hold no ending
	afterCR    bool // an LF that comes next belongs to the line before
}

func newEventReader(source io.Reader) *eventReader {
	r := &eventReader{lines: bufio.NewScanner(source)}
	r.lines.Buffer(make([]byte, 16<<10), maxEvent)
	r.lines.Split(r.splitLine)
	return r
}

// next returns the next event that has data, or io.EOF after the last.
func (r *eventReader) next() (event, error) {
	r.name, r.data = r.name[:0], r.data[:0]
	for r.lines.Scan() {
		switch line := r.lines.Bytes(); {
		case len(line) > 0:
			r.field(line)
		case len(r.data) > 0:
			return event{name: r.name, data: r.data[:len(r.data)-1]}, nil
		default:
			r.name = r.name[:0]
		}
		if len(r.data) > maxEvent {
			return event{}, errTooLong
		}
	}
	switch err := r.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return event{}, errTooLong
	case len(r.data) > 0:
		return event{name: r.name, data: r.data[:len(r.data)-1], unended: true}, nil
	case err != nil:
		return event{}, err
	}
	return event{}, io.EOF
}

func (r *eventReader) field(line []byte) {
	name, value, _ := bytes.Cut(line, []byte(":"))
	value = bytes.TrimPrefix(value, []byte(" "))
	switch string(name) {
	case "event":
		r.name = append(r.name[:0], value...)
	case "error": // older llama.cpp
		r.name = append(r.name[:0], name...)
		fallthrough
	case "data":
		r.data = append(append(r.data, value...), '\n')
	}
}

// splitLine ends a line at CR without waiting to see whether LF follows, which
// would hold an event back until the next one.
func (r *eventReader) splitLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	start := 0
	if r.afterCR && len(data) > 0 && data[0] == '\n' {
		start = 1
	}
	from := max(start, r.searched)
	if i := bytes.IndexAny(data[from:], "\r\n"); i >= 0 {
		end := from + i
		r.searched, r.afterCR = 0, data[end] == '\r'
		return end + 1, data[start:end], nil
	}
	if !atEOF {
		r.searched = len(data)
		return 0, nil, nil
	}
	r.searched = 0
	if len(data) > start {
		line = data[start:]
	}
	return len(data), line, nil
}

func readAll(source io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(source, maxEvent+1))
	if len(data) > maxEvent {
		return nil, errTooLong
	}
	return data, err
}
