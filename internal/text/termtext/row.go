package termtext

import (
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// Reset ends every colour and attribute.
const Reset = "\x1b[m"

var graphemeWidths atomic.Bool

// MeasureGraphemes says whether the terminal gives a joined emoji one glyph
// (mode 2027). Otherwise its parts are measured one by one.
func MeasureGraphemes(on bool) { graphemeWidths.Store(on) }

// Next returns the first unit of s, a colour sequence or a grapheme cluster,
// and the cells that it takes. s must not be empty.
func Next(s string) (unit string, width int) {
	switch c := s[0]; {
	case c == ansi.ESC:
		return s[:max(sgrLength(s), 1)], 0
	case c < ' ' || c == ansi.DEL:
		return s[:1], 0
	case c < 0x80 && (len(s) == 1 || s[1] < 0x80):
		return s[:1], 1
	}
	if n := simpleLength(s); n > 0 && (n == len(s) || s[n] < 0x80 || simpleLength(s[n:]) > 0) {
		return s[:n], 1
	}
	return nextCluster(s)
}

// simpleLength is the length of the first character of s if that takes one cell
// and joins no other like it, or else 0. The interface's own lines and marks are
// such, so an empty screen does without the 2 MB table of widths.
func simpleLength(s string) int {
	switch r, n := utf8.DecodeRuneInString(s); {
	case r >= ' ' && r <= '~', r >= '¡' && r <= '¬', r >= '®' && r <= 'ɏ', r >= '‐' && r <= '‧', r >= '‹' && r <= '›',
		r >= '←' && r <= '⋿', r >= '─' && r <= '◼', r >= '✓' && r <= '✗', r >= '⠀' && r <= '⣿':
		return n
	}
	return 0
}

func nextCluster(s string) (cluster string, width int) {
	method := ansi.WcWidth
	if graphemeWidths.Load() {
		method = ansi.GraphemeWidth
	}
	cluster, width = ansi.FirstGraphemeCluster(s, method)
	// The splitter lets a broken character take in the bytes after it, even controls.
	for i := 0; i < len(cluster); {
		r, n := utf8.DecodeRuneInString(cluster[i:])
		switch broken := r == utf8.RuneError && n == 1; {
		case broken && i == 0:
			return s[:1], 1
		case broken:
			return ansi.FirstGraphemeCluster(s[:i], method)
		}
		i += n
	}
	return cluster, width
}

// sgrLength is the length of the colour sequence that starts s, or 0.
func sgrLength(s string) int {
	if !strings.HasPrefix(s, "\x1b[") {
		return 0
	}
	for i := 2; i < len(s); i++ {
		if c := s[i]; c == 'm' {
			return i + 1
		} else if c < '0' || c > ';' {
			return 0
		}
	}
	return 0
}

// IsStyle reports whether a unit from Next is a colour sequence.
func IsStyle(unit string) bool { return len(unit) > 1 && unit[0] == ansi.ESC }

// Width is the number of cells that a row takes.
func Width(s string) int {
	total := 0
	for s != "" {
		unit, width := Next(s)
		total, s = total+width, s[len(unit):]
	}
	return total
}

// Plain returns a row without its colours.
func Plain(s string) string { return ansi.Strip(s) }

// Spaces returns n spaces, or none when n is negative.
func Spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }

// Slice returns the cells from column from up to column to, with the colours
// that apply to them. A wide character cut in half becomes a space. Whatever
// is neither text nor colour is dropped, so the result is safe even if s is not.
func Slice(s string, from, to int) string {
	row, _ := slice(s, from, to)
	return row
}

func slice(s string, from, to int) (row string, cells int) {
	var b strings.Builder
	b.Grow(min(len(s), 1024))
	column, styled := 0, false
	for s != "" && column < to {
		unit, width := Next(s)
		s = s[len(unit):]
		end := column + width
		switch {
		case IsStyle(unit):
			b.WriteString(unit)
			styled = unit != Reset
		case width == 0 || end <= from:
		case column < from || end > to:
			b.WriteString(Spaces(min(end, to) - max(column, from)))
		case unit[0] < 0x80 && len(unit) == 1:
			b.WriteByte(unit[0])
		default:
			b.WriteString(Clean(unit))
		}
		column = end
	}
	if styled {
		b.WriteString(Reset)
	}
	return b.String(), max(min(column, to)-from, 0)
}

// Fit cuts or pads a row to exactly width cells, as safely as Slice.
func Fit(s string, width int) string {
	row, cells := slice(s, 0, width)
	return row + Spaces(width-cells)
}

// Truncate cuts a row that is wider than width, and marks the cut.
func Truncate(s string, width int) string {
	if width <= 0 {
		return ""
	}
	if _, cells := slice(s, 0, width+1); cells <= width {
		return s
	}
	return Slice(s, 0, width-1) + "…"
}

// TruncateLeft is Truncate for text whose end matters most, such as a path.
func TruncateLeft(s string, width int) string {
	total := Width(s)
	switch {
	case width <= 0:
		return ""
	case total <= width:
		return s
	}
	return "…" + Slice(s, total-width+1, total)
}

// Spread puts left and right at the two ends of a row. Left is truncated first.
func Spread(left, right string, width int) string {
	room := width - Width(right)
	if right == "" || room < 2 {
		return Truncate(left, width)
	}
	return Fit(Truncate(left, room-1), room) + right
}
