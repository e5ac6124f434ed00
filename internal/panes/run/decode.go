package run

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/copane/copane/internal/text/termtext"
)

const (
	maxLineCells = 2000 // a longer line is broken, so that an endless one is bounded too
	maxParams    = 128
)

// A decoder turns the bytes of a command into lines of text and colour, as a
// terminal with one row would. Its state carries over between writes.
type decoder struct {
	emit func(Line)

	phase   phase
	params  []byte
	partial []byte // the start of a character that a write cut short
	style   style
	sgr     string // style.sequence()
	cells   []cell
	column  int
	scratch []byte
}

type cell struct {
	char rune
	sgr  string
}

type phase int

const (
	inText    phase = iota
	inEscape        // after ESC
	inControl       // after ESC [
	inString        // in an OSC, DCS or the like
)

func (d *decoder) write(data []byte) {
	if len(d.partial) > 0 {
		data, d.partial = append(d.partial, data...), nil
	}
	for len(data) > 0 {
		char, size := rune(data[0]), 1
		if char >= utf8.RuneSelf {
			if !utf8.FullRune(data) {
				d.partial = append(d.partial, data...)
				return
			}
			char, size = utf8.DecodeRune(data)
		}
		d.take(char)
		data = data[size:]
	}
}

func (d *decoder) take(char rune) {
	switch {
	case char == ansi.ESC:
		d.phase = inEscape
	case char == '\n':
		// This also ends a sequence, so that a broken one cannot swallow what follows.
		d.phase = inText
		d.endLine(false)
	case d.phase == inString:
		if char == ansi.BEL || char == ansi.ST {
			d.phase = inText
		}
	case char == '\r':
		d.column = 0
	case char == '\b':
		d.column = max(d.column-1, 0)
	case char < ' ' && char != '\t', char == ansi.DEL:
	case d.phase == inText:
		d.put(char)
	case d.phase == inEscape:
		d.escape(char)
	case char < '@':
		if len(d.params) < maxParams {
			d.params = append(d.params, byte(char))
		}
	default:
		d.phase = inText
		d.control(char, string(d.params))
	}
}

func (d *decoder) escape(char rune) {
	switch {
	case char == '[':
		d.phase, d.params = inControl, d.params[:0]
	case strings.ContainsRune("]PX^_", char):
		d.phase = inString
	case char >= '0':
		d.phase = inText
	}
}

// control obeys colours, and the two sequences that progress bars redraw with.
func (d *decoder) control(final rune, params string) {
	if len(params) == maxParams || strings.Trim(params, "0123456789;:") != "" {
		return
	}
	n, _ := strconv.Atoi(params)
	switch {
	case final == 'm' && !strings.ContainsAny(params, "+-"):
		d.style.apply(params)
		d.sgr = d.style.sequence()
	case final == 'G':
		d.column = min(max(n-1, 0), maxLineCells-1)
	case final == 'K' && n == 0:
		d.cells = d.cells[:min(d.column, len(d.cells))]
	case final == 'K' && n == 2:
		d.cells = d.cells[:0]
	}
}

func (d *decoder) put(char rune) {
	if d.column == maxLineCells {
		d.endLine(true)
	}
	for len(d.cells) <= d.column {
		d.cells = append(d.cells, cell{char: ' '})
	}
	d.cells[d.column] = cell{char, d.sgr}
	d.column++
}

func (d *decoder) endLine(broken bool) {
	d.emit(Line{Text: d.current(), Broken: broken})
	d.cells, d.column = d.cells[:0], 0
}

// flush ends a last line that has no line feed.
func (d *decoder) flush() {
	if len(d.partial) > 0 {
		d.take(utf8.RuneError)
	}
	if len(d.cells) > 0 {
		d.endLine(false)
	}
	*d = decoder{}
}

func (d *decoder) current() string {
	text, sgr := d.scratch[:0], ""
	for _, c := range d.cells {
		if c.sgr != sgr {
			if sgr != "" {
				text = append(text, termtext.Reset...)
			}
			text, sgr = append(text, c.sgr...), c.sgr
		}
		if c.char < utf8.RuneSelf {
			text = append(text, byte(c.char))
		} else {
			text = append(text, termtext.Clean(string(c.char))...)
		}
	}
	if sgr != "" {
		text = append(text, termtext.Reset...)
	}
	d.scratch = text
	return string(text)
}
