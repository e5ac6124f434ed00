package markdown

import (
	"strings"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/theme"
)

// textRoom is the width that margins leave for text, where the panel allows it.
const textRoom = 16

type kind uint8

const (
	none kind = iota
	paragraph
	heading
	rule
	code
	table
)

// A block is a construct, or a piece of a long one.
type block struct {
	kind    kind
	gap     bool // a blank row comes first
	resumes bool // it goes on with the construct of the block before
	midLine bool // and even with its last line
	margin  margin
	lines   []string
	size    int // bytes of source

	level int // of a heading

	fence   *fence   // nil for indented code
	context []string // earlier lines of code that the lexer must see
	span    span     // still open after the last line of code

	cells [][]*cell // the rows of a table
	head  *head

	drawn drawKey
	rows  []string
}

type drawKey struct{ width, theme int }

// A margin is what quotes and lists put before the blank row above a block,
// before its first row, and before the rest. The last two are equally wide.
type margin struct{ above, first, rest string }

func (b *block) add(line string) {
	b.lines = append(b.lines, line)
	b.size += len(line) + 1
}

func (b *block) draw(width int) []string {
	m, rows := b.margin.within(width)
	if b.gap {
		rows = append([]string{m.above}, rows...)
	}
	before := m.first
	for _, row := range b.body(width - termtext.Width(m.rest)) {
		if row == "" {
			before = strings.TrimRight(before, " ")
		}
		rows, before = append(rows, before+row), m.rest
	}
	for i, row := range rows {
		// Wrapping cannot help a character that is wider than its row.
		if len(row) > width && termtext.Width(row) > width {
			rows[i] = termtext.Truncate(row, width)
		}
	}
	return rows
}

func (b *block) body(width int) []string {
	switch b.kind {
	case rule:
		return []string{theme.Muted.Paint(strings.Repeat("─", width))}
	case code:
		return b.drawCode(width)
	case table:
		return b.drawTable(width)
	default:
		return termtext.Wrap(styleProse(strings.Join(b.lines, "\n"), b.level), width)
	}
}

// within drops the outer part of a margin that would crowd the text out.
// Markers that stood in that part come back as rows of their own.
func (m margin) within(width int) (margin, []string) {
	full := termtext.Width(m.rest)
	excess := full - max(width-textRoom, width/3)
	if excess <= 0 {
		return m, nil
	}
	outer := func(s string) string { return termtext.Plain(termtext.Slice(s, 0, excess)) }
	inner := func(s string) string { return termtext.Slice(s, excess, full) }
	if outer(m.first) == outer(m.rest) {
		return margin{inner(m.above), inner(m.first), inner(m.rest)}, nil
	}
	return margin{inner(m.above), inner(m.rest), inner(m.rest)}, termtext.Wrap(trim(m.first), width)
}
