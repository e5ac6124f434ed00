package reference

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/copane/copane/internal/text/textfile"
)

// keyLines is how many lines are read on each side of a range, to see whether
// it lies inside a private key.
const keyLines = 200

// decoded returns the text of a file whose head has been read already.
func decoded(head []byte, rest io.Reader, encoding textfile.Encoding) io.Reader {
	whole := io.MultiReader(bytes.NewReader(head), rest)
	if encoding != textfile.UTF8 {
		whole = encoding.Codec().NewDecoder().Reader(whole)
	}
	if textfile.EndsLinesWithCR(encoding.Decode(head)) {
		return crLines{whole}
	}
	return whole
}

// crLines reads each CR as a line feed.
type crLines struct{ io.Reader }

func (r crLines) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	for i, c := range p[:n] {
		if c == '\r' {
			p[i] = '\n'
		}
	}
	return n, err
}

// readLines returns the lines from..to with their numbers. env says that it is
// a .env file, where a value may have begun on any earlier line.
func (f *Files) readLines(ctx context.Context, text io.Reader, from, to, maxBytes int, env bool) (Content, error) {
	first := max(1, from-keyLines)
	if env {
		first = 1
	}
	lines, last, full, err := readWindow(ctx, text, first, from, to, maxBytes)
	if err != nil {
		return Content{}, err
	}
	if last < from {
		return Content{}, fmt.Errorf("there is no line %d; the last is %d", from, last)
	}
	masked := strings.Split(f.maskFile(strings.Join(lines, "\n"), env), "\n")
	var content Content
	var b strings.Builder
	for n := from; n <= min(to, last); n++ {
		fmt.Fprintf(&b, "%d\t%s\n", n, masked[n-first])
		content.Masked = content.Masked || masked[n-first] != lines[n-first]
	}
	content.Text = b.String()
	if full {
		content.Note = "This is only the start of the range."
		content.Version = fmt.Sprint(last)
	} else if last < to {
		content.Note = fmt.Sprintf("The file ends at line %d.", last)
	}
	return content, nil
}

// readWindow returns the lines from first to a little past to, and the number
// of the last one read. It stops early, and reports full, once the range holds
// more than can be sent. Memory is bounded however long the lines are.
func readWindow(
	ctx context.Context, text io.Reader, first, from, to, maxBytes int,
) (lines []string, last int, full bool, err error) {
	reader := bufio.NewReaderSize(text, maxBytes)
	inRange, midLine := 0, false
	for last < to+keyLines && !full {
		if err := ctx.Err(); err != nil {
			return nil, 0, false, err
		}
		line, more, err := reader.ReadLine()
		if errors.Is(err, io.EOF) || midLine && last > to {
			break
		} else if err != nil {
			return nil, 0, false, err
		}
		if !midLine {
			last++
			if last >= first {
				lines = append(lines, string(line))
			}
			if last >= from && last <= to {
				inRange += len(line) + 1
				full = more || inRange > maxBytes
			}
		}
		midLine = more
	}
	return lines, last, full, nil
}
