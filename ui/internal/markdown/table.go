package markdown

import (
	"slices"
	"strings"
)

const (
	// A table's first piece fixes the widths of its columns, so it is the longest.
	headRows   = 40
	pieceRows  = 8
	tablePiece = 8192 // bytes after which a piece ends however few its rows
	maxColumns = 64
)

type alignment uint8

const (
	left alignment = iota
	centre
	right
)

// A head is what every piece of a table shares.
type head struct {
	titles []*cell
	align  []alignment
	sample [][]*cell // the rows of the first piece, once another follows it
}

// A cell is styled once, however often its table is laid out.
type cell struct {
	source string
	styled string
}

func (c *cell) text() string {
	if c.styled == "" && c.source != "" {
		source := c.source
		if !strings.Contains(source, "`") {
			for _, tag := range []string{"<br>", "<br/>", "<br />"} {
				source = strings.ReplaceAll(source, tag, "\n")
			}
		}
		c.styled = styleProse(source, 0)
	}
	return c.styled
}

// readDelimiterRow starts a table if line is the row of dashes that makes the
// open paragraph's last line a header.
func (s *scanner) readDelimiterRow(line string) bool {
	align := alignmentsOf(line)
	if align == nil {
		return false
	}
	last := len(s.open.lines) - 1
	header := s.open.lines[last]
	if len(splitRow(header)) != len(align) {
		return false
	}
	if last > 0 {
		s.open.lines = s.open.lines[:last]
		s.begin(table, len(s.nest))
	}
	s.open.kind, s.open.lines, s.open.size, s.open.resumes = table, nil, 0, false
	s.open.head = &head{titles: cellsOf(header, len(align)), align: align}
	return true
}

func alignmentsOf(line string) []alignment {
	if strings.Trim(line, "|-: \t") != "" || !strings.Contains(line, "|") {
		return nil
	}
	var align []alignment
	for _, text := range splitRow(line) {
		text, atLeft := strings.CutPrefix(trim(text), ":")
		text, atRight := strings.CutSuffix(text, ":")
		switch {
		case text == "" || runOf(text, "-") < len(text) || len(align) == maxColumns:
			return nil
		case atLeft && atRight:
			align = append(align, centre)
		case atRight:
			align = append(align, right)
		default:
			align = append(align, left)
		}
	}
	return align
}

func (s *scanner) addRow(line string) {
	b := &s.open
	if len(b.cells) == headRows || b.resumes && len(b.cells) == pieceRows || b.size >= tablePiece {
		if !b.resumes {
			// A new head, as a preview must not change the one that it shares.
			b.head = &head{titles: b.head.titles, align: b.head.align, sample: b.cells}
		}
		s.resume()
	}
	b.cells = append(b.cells, cellsOf(line, len(b.head.align)))
	b.size += len(line)
}

// cellsOf returns exactly n cells. Surplus ones stay in the last, not to be lost.
func cellsOf(line string, n int) []*cell {
	texts := splitRow(line)
	if len(texts) > n {
		texts = rejoinCode(texts)
	}
	if len(texts) > n {
		texts[n-1] = strings.Join(texts[n-1:], "|")
	}
	cells := make([]*cell, n)
	for i := range cells {
		cells[i] = &cell{}
		if i < len(texts) {
			cells[i].source = strings.ReplaceAll(trim(texts[i]), `\|`, "|")
		}
	}
	return cells
}

// rejoinCode mends cells that were split at a pipe inside backticks.
func rejoinCode(texts []string) []string {
	var joined []string
	start, ticks := 0, 0
	for i, text := range texts {
		ticks += strings.Count(text, "`")
		if ticks%2 == 0 {
			joined, start = append(joined, strings.Join(texts[start:i+1], "|")), i+1
		}
	}
	return slices.Concat(joined, texts[start:])
}

func splitRow(line string) []string {
	line = strings.TrimPrefix(trim(line), "|")
	var texts []string
	start := 0
	for i := range len(line) {
		if line[i] == '|' && (i == 0 || line[i-1] != '\\') {
			texts, start = append(texts, line[start:i]), i+1
		}
	}
	if start < len(line) {
		texts = append(texts, line[start:])
	}
	return texts
}
