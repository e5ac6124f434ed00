package viewerview

import (
	"slices"
	"strings"

	"github.com/copane/copane/internal/workspace/viewer"
	"github.com/copane/copane/ui/internal/markdown"
)

// unsettled is how many of the last blocks more text can still change.
const unsettled = 3

// rendered lays out Markdown block by block. It gives the text to the renderer
// a line at a time, and only as far as the user has come. That also tells on
// which line each block starts, so the place and the selection stay in lines.
type rendered struct {
	doc   *viewer.Document
	width int

	blocks *markdown.Doc
	starts []int // the first line of each block
	read   int   // bytes given so far
	lines  int   // lines given so far
}

func newRendered(doc *viewer.Document) *rendered {
	return &rendered{doc: doc, blocks: markdown.New()}
}

// readPast goes on until the blocks up to a line have settled.
func (r *rendered) readPast(line int) {
	source := r.doc.Source
	for r.read < len(source) && (len(r.starts) <= unsettled || r.starts[len(r.starts)-1-unsettled] <= line) {
		text, _, _ := strings.Cut(source[r.read:], "\n")
		r.read, r.lines = min(r.read+len(text)+1, len(source)), r.lines+1
		r.blocks.SetText(source[:r.read])
		r.starts = r.starts[:min(len(r.starts), r.blocks.Blocks())]
		for len(r.starts) < r.blocks.Blocks() {
			r.starts = append(r.starts, r.lines)
			r.starts[0] = 1
		}
	}
}

func (r *rendered) unit(line int) viewer.Span {
	r.readPast(line)
	span := viewer.Span{First: 1, Last: r.lines}
	next, _ := slices.BinarySearch(r.starts, line+1)
	if next > 0 {
		span.First = r.starts[next-1]
	}
	if next < len(r.starts) {
		span.Last = r.starts[next] - 1
	}
	return span
}

func (r *rendered) rows(first int) []string {
	r.readPast(first)
	var rows []string
	for i, _ := slices.BinarySearch(r.starts, first); i < len(r.starts) && r.starts[i] == first; i++ {
		if block := r.blocks.Block(i, r.width); rows == nil {
			rows = slices.Clip(block)
		} else {
			rows = append(rows, block...)
		}
	}
	if len(rows) == 0 {
		return []string{""}
	}
	return rows
}
