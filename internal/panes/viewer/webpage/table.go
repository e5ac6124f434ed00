package webpage

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

func (w *writer) table(n *html.Node) {
	rows := cellsOf(n)
	if w.joined || isLayout(n) || len(rows) == 0 {
		w.apart(paragraph, func() { w.children(n) })
		return
	}
	if caption := first(n, atom.Caption); caption != nil {
		w.apart(paragraph, func() { w.children(caption) })
	}
	// Markdown drops the cells that the first row has no column for.
	columns := len(slices.MaxFunc(rows, func(a, b []*html.Node) int { return len(a) - len(b) }))
	w.apart(paragraph, func() {
		w.row(rows[0], columns)
		w.lines("|" + strings.Repeat(" --- |", columns))
		for _, row := range rows[1:] {
			w.row(row, len(row))
		}
	})
}

func (w *writer) row(cells []*html.Node, columns int) {
	w.gap = max(w.gap, newLine)
	w.word("|")
	for _, cell := range cells {
		if !w.full() {
			w.word(" " + strings.ReplaceAll(w.oneLine(cell), "|", `\|`) + " |")
		}
	}
	w.word(strings.Repeat("  |", columns-len(cells)))
}

// isLayout reports whether a table holds what would not survive on one line.
func isLayout(table *html.Node) bool {
	for n := range table.Descendants() {
		switch n.DataAtom {
		case atom.Table, atom.Pre, atom.H1, atom.H2, atom.H3:
			return true
		}
	}
	return attribute(table, "role") == "presentation"
}

// cellsOf returns the cells of each row in a table, or in a section of one.
func cellsOf(n *html.Node) (rows [][]*html.Node) {
	for child := range n.ChildNodes() {
		if isHidden(child) {
			continue
		}
		switch child.DataAtom {
		case atom.Thead, atom.Tbody, atom.Tfoot:
			rows = append(rows, cellsOf(child)...)
		case atom.Tr:
			cells := slices.DeleteFunc(slices.Collect(child.ChildNodes()), func(cell *html.Node) bool {
				return cell.DataAtom != atom.Td && cell.DataAtom != atom.Th || isHidden(cell)
			})
			if len(cells) > 0 {
				rows = append(rows, cells)
			}
		}
	}
	return rows
}
