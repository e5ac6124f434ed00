package diffview

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/copane/copane/internal/text/diff"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/ui/internal/syntax"
	"github.com/copane/copane/ui/internal/theme"
)

const (
	// blockLines is how many lines are given to the lexer at a time.
	blockLines = 64
	// maxBlocks is how many are kept. They outlast a resize, as lexing is the slow part.
	maxBlocks = 100
	// pieceBytes is how much of a line is painted at a time. A longer one has no colours of its own.
	pieceBytes = 16 << 10
	// minText is the least room for text that leaves any for line numbers.
	minText = 10
	// revealed marks a character that is spelled out, to tell it from text that reads the same.
	revealed = theme.Warn + theme.Reverse
)

type painter struct {
	name    string
	diff    *diff.Diff
	digits  int
	colours map[block][]string
}

// A block is the lines of one side that are coloured together.
type block struct {
	old  bool
	from int
}

// Counts paints the size of a diff: "+3 −1".
func Counts(added, removed int) string {
	return theme.Good.Paint("+"+strconv.Itoa(added)) + " " + theme.Bad.Paint("−"+strconv.Itoa(removed))
}

// Rule returns a row with a line from left to right. If they do not fit, left is cut first.
func Rule(left, right string, width int) string {
	if right != "" {
		right = " " + right
	}
	if gap := width - termtext.Width(left) - termtext.Width(right); gap > 1 {
		return left + " " + theme.Muted.Paint(strings.Repeat("─", gap-1)) + right
	}
	return termtext.Spread(left, right, width)
}

func pieces(line string) int {
	return max(len(strings.TrimSuffix(line, "\n"))-1, 0)/pieceBytes + 1
}

// pieceStart returns the offset of a piece, or past the last one the line's length.
func pieceStart(text string, piece int) int { return truncate.Boundary(text, piece*pieceBytes) }

// paint returns the rows of one line, or of a piece of it.
func (p *painter) paint(it item, width int, dim bool) []string {
	whole, ended := strings.CutSuffix(p.diff.Text(it.line), "\n")
	end := pieceStart(whole, it.piece+1)
	text := whole[pieceStart(whole, it.piece):end]
	number, mark, row, word := it.line.New, " ", theme.Plain, theme.Plain
	switch it.line.Mark {
	case diff.Added:
		mark, row, word = theme.Good.Paint("+"), theme.Added, theme.AddedWord
	case diff.Removed:
		number, mark, row, word = it.line.Old, theme.Bad.Paint("−"), theme.Removed, theme.RemovedWord
	}
	var words []diff.Span
	var colours []theme.Style
	if dim {
		mark, row = termtext.Plain(mark), theme.Muted
	} else if len(whole) <= pieceBytes {
		words = p.words(it)
		if row != theme.Good && row != theme.Bad {
			colours = p.syntax(it) // where there are no tints, the text's colour is the mark
		}
	}

	first, rest := mark, mark
	if width >= p.digits+minText+4 {
		first = theme.Muted.Paint(fmt.Sprintf(" %*d ", p.digits, number+1)) + mark + " "
		rest = theme.Muted.Paint(fmt.Sprintf(" %*s ", p.digits, "↳")) + mark + " "
	} else if width < 3 {
		first, rest = "", ""
	}
	if it.piece > 0 {
		first = rest
	}
	rows := termtext.Break(compose(text, colours, words, word), width-termtext.Width(first))
	for i := range rows {
		rows[i], first = row.Paint(termtext.Fit(first+rows[i], width)), rest
	}
	if !ended && end == len(whole) {
		rows = append(rows, termtext.Wrap(theme.Warn.Paint(`\ no newline at end of file`), width)...)
	}
	return rows
}

// words returns what to highlight in a changed line.
func (p *painter) words(it item) []diff.Span {
	if it.partner < 0 {
		return nil
	}
	body := func(line string) string { return strings.TrimSuffix(line, "\n") }
	if it.line.Mark == diff.Removed {
		removed, _ := diff.Words(body(p.diff.Old[it.line.Old]), body(p.diff.New[it.partner]))
		return removed
	}
	_, added := diff.Words(body(p.diff.Old[it.partner]), body(p.diff.New[it.line.New]))
	return added
}

// syntax returns the colour of each byte of a line as it is shown, or nil.
func (p *painter) syntax(it item) []theme.Style {
	h := p.diff.Hunks[it.hunk]
	lines, span, index := p.diff.New, h.New, it.line.New
	if it.line.Mark == diff.Removed {
		lines, span, index = p.diff.Old, h.Old, it.line.Old
	}
	b := block{it.line.Mark == diff.Removed, index - (index-span.From)%blockLines}
	if p.colours[b] == nil {
		if p.colours == nil || len(p.colours) > maxBlocks {
			p.colours = map[block][]string{}
		}
		var plain []string
		for _, line := range lines[b.from:min(b.from+blockLines, span.To)] {
			if pieces(line) > 1 {
				line = ""
			}
			plain = append(plain, termtext.ExpandTabs(termtext.Reveal(strings.TrimSuffix(line, "\n"))))
		}
		p.colours[b] = syntax.ForFile(p.name).Paint(plain)
	}
	return stylesOf(p.colours[b][index-b.from])
}

func stylesOf(painted string) (styles []theme.Style) {
	if !strings.Contains(painted, "\x1b") {
		return nil
	}
	style := theme.Plain
	for painted != "" {
		unit, _ := termtext.Next(painted)
		painted = painted[len(unit):]
		switch {
		case unit == termtext.Reset:
			style = theme.Plain
		case unit[0] == '\x1b':
			style += theme.Style(unit)
		default:
			for range len(unit) {
				styles = append(styles, style)
			}
		}
	}
	return styles
}

// Reveal returns one line with its tabs expanded and its invisible characters spelled out and marked.
func Reveal(line string) string { return compose(line, nil, nil, theme.Plain) }

// compose makes a line safe to draw, and paints it. Where only whitespace has
// changed it is drawn as dots and arrows, or there would be nothing to see.
func compose(text string, colours []theme.Style, words []diff.Span, word theme.Style) string {
	var b strings.Builder
	current := theme.Plain
	column, offset := 0, 0
	nonBlankAt := -1 // the next byte that is no space or tab, from the start of the current word on
	for at := 0; at < len(text); {
		unit, cells := termtext.Next(text[at:])
		shown, cells := visibleForm(unit, cells, column)
		style := theme.Plain
		if shown != unit && unit != "\t" {
			style = revealed
		} else if offset < len(colours) {
			style = colours[offset]
		}
		column, offset = column+cells, offset+len(shown)
		for len(words) > 0 && words[0].To <= at {
			words = words[1:]
		}
		at += len(unit)
		if len(words) > 0 && words[0].From < at {
			style += word
			if nonBlankAt < words[0].From {
				nonBlankAt = len(text) - len(strings.TrimLeft(text[words[0].From:], " \t"))
			}
			if nonBlankAt >= words[0].To {
				shown = showWhitespace(unit, shown)
			}
		}
		if style != current {
			b.WriteString(termtext.Reset + string(style))
			current = style
		}
		b.WriteString(shown)
	}
	if current != theme.Plain {
		b.WriteString(termtext.Reset)
	}
	return b.String()
}

// visibleForm returns how a character is shown at a column, and the cells that takes.
func visibleForm(unit string, cells, column int) (string, int) {
	switch {
	case unit == "\t":
		gap := termtext.TabWidth - column%termtext.TabWidth
		return termtext.Spaces(gap), gap
	case len(unit) == 1 && unit[0] >= ' ' && unit[0] <= '~':
		return unit, cells
	}
	shown := termtext.Reveal(unit)
	if termtext.Width(shown) == 0 { // an accent with no letter under it
		shown = ""
		for _, r := range unit {
			shown += fmt.Sprintf("<U+%04X>", r)
		}
	}
	return shown, termtext.Width(shown)
}

func showWhitespace(unit, shown string) string {
	switch unit {
	case "\t":
		return "→" + shown[1:]
	case " ":
		return "·"
	}
	return shown
}
