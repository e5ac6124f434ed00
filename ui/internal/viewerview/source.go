package viewerview

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/copane/copane/internal/panes/viewer"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/theme"
)

// maxLaid is how many laid-out lines are kept before the cache starts afresh.
const maxLaid = 1000

// source lays out a document line by line.
type source struct {
	wrap    bool
	painter painter

	window viewer.Window
	find   *find
	format format
	laid   map[int]*laidLine
}

// A format is what all lines' rows depend on.
type format struct {
	width, theme int
	wrap, prose  bool
	pattern      *regexp.Regexp
}

// A laidLine is the rows of a line, and all that they were made from.
type laidLine struct {
	line    viewer.Line
	painted string
	hit     int

	rows  []string
	cells int // the width of the one row, when lines do not wrap
}

func (l *source) prepare(s viewer.State, width int, find *find) {
	prose := s.Doc.Markdown || slices.Contains([]string{".txt", ".rst", ".adoc"}, path.Ext(s.Doc.Name))
	next := format{width: width, theme: theme.Version, wrap: l.wrap, prose: prose, pattern: find.pattern}
	if next != l.format || len(l.laid) > maxLaid {
		l.format, l.laid = next, map[int]*laidLine{}
	}
	l.window, l.find = s.Window, find
	l.painter.collect(s.Doc)
}

func (l *source) unit(line int) viewer.Span { return viewer.Span{First: line, Last: line} }

func (l *source) rows(line int) []string { return l.lay(line).rows }

func (l *source) lay(number int) *laidLine {
	line, ok := l.window.Line(number)
	if !ok {
		return &laidLine{rows: []string{theme.Muted.Paint("…")}}
	}
	painted, hit := l.painter.row(number, line), l.find.hitOn(number)
	laid := l.laid[number]
	if laid != nil && laid.line == line && laid.painted == painted && laid.hit == hit {
		return laid
	}
	laid = &laidLine{line: line, painted: painted, hit: hit}
	l.laid[number] = laid
	if painted == "" {
		painted = termtext.Line(line.Text)
	}
	row := highlight(painted, l.find.matches(line.Text), hit)
	if line.Cut {
		row += theme.Muted.Paint(" … (the rest of this line is not shown)")
	}
	switch {
	case !l.wrap:
		laid.rows, laid.cells = []string{row}, termtext.Width(row)
	case l.format.prose:
		laid.rows = termtext.Wrap(row, l.format.width)
	default:
		laid.rows = termtext.Break(row, l.format.width)
	}
	return laid
}

// The styles of found text. No syntax colour is reversed, so hitStyle also finds the hit again in its rows.
const (
	matchStyle = theme.Match + theme.Warn
	hitStyle   = theme.Reverse + theme.Warn
)

// highlight restyles ranges of a painted row, which are byte offsets in its plain text.
func highlight(row string, ranges [][]int, hit int) string {
	if len(ranges) == 0 {
		return row
	}
	var b strings.Builder
	var syntax, current theme.Style
	for at, next := 0, 0; row != ""; {
		unit, _ := termtext.Next(row)
		row = row[len(unit):]
		if unit == termtext.Reset {
			syntax = theme.Plain
			continue
		} else if unit[0] == '\x1b' {
			syntax += theme.Style(unit)
			continue
		}
		for next < len(ranges) && ranges[next][1] <= at {
			next++
		}
		style := syntax
		at += len(unit)
		if next < len(ranges) && ranges[next][0] < at {
			style = matchStyle
			if next == hit {
				style = hitStyle
			}
		}
		if style != current {
			b.WriteString(termtext.Reset + string(style))
			current = style
		}
		b.WriteString(unit)
	}
	return b.String() + termtext.Reset
}

// locateHit returns the row and column of the current match in a line.
func (l *source) locateHit(line int) (row, column int, ok bool) {
	for i, text := range l.rows(line) {
		if before, _, found := strings.Cut(text, string(hitStyle)); found {
			return i, termtext.Width(before), true
		}
	}
	return 0, 0, false
}
