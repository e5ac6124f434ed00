package viewerview

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/copane/copane/internal/panes/viewer"
	"github.com/copane/copane/ui/internal/markdown"
)

const (
	// openBlocks is how many of the last blocks more text can still change.
	openBlocks = 3
	// maxJoined bounds the bytes of a paragraph that are reflowed, and so drawn, together.
	maxJoined = 4 << 10
)

// rendered lays out Markdown block by block. It feeds the text to the renderer
// a line at a time, and only as far as the user has come. That also tells on
// which line each block starts, so the place and the selection stay in lines.
type rendered struct {
	doc   *viewer.Document
	width int

	blocks *markdown.Doc
	starts []int // the first line of each block
	fed    strings.Builder
	lines  int    // how many lines have been fed
	rest   string // the text that has not
	fence  string // what ends the open code block or front matter
}

func newRendered(doc *viewer.Document) *rendered {
	return &rendered{doc: doc, blocks: markdown.New(), rest: doc.Source}
}

// readPast goes on until the blocks up to a line can no longer change.
func (r *rendered) readPast(line int) {
	for r.rest != "" && (len(r.starts) <= openBlocks || r.starts[len(r.starts)-1-openBlocks] <= line) {
		first := r.lines + 1
		r.feedLine()
		r.starts = r.starts[:min(len(r.starts), r.blocks.Blocks())]
		for len(r.starts) < r.blocks.Blocks() {
			r.starts = append(r.starts, first)
			r.starts[0] = 1
		}
	}
}

// feedLine passes on the next line. The renderer keeps every line break, as suits
// a chat, so a paragraph that a file wraps by hand is first made one line.
func (r *rendered) feedLine() {
	line := r.take()
	r.fed.WriteString(line)
	switch text := strings.TrimSpace(line); {
	case r.fence != "":
		if strings.HasPrefix(text, r.fence) && strings.Trim(text, r.fence[:1]) == "" {
			r.fence = ""
		}
	case strings.HasPrefix(text, "```"), strings.HasPrefix(text, "~~~"), r.lines == 1 && text == "---":
		r.fence = strings.TrimSuffix(text, strings.TrimLeft(text, text[:1]))
	case !r.doc.IsPage():
		for limit := r.fed.Len() + maxJoined; r.fed.Len() < limit && canContinue(line) && continues(r.rest); {
			line = strings.TrimLeft(r.take(), " \t")
			r.fed.WriteString(" " + line)
		}
	}
	r.fed.WriteByte('\n')
	r.blocks.SetText(r.fed.String())
}

func (r *rendered) take() (line string) {
	line, r.rest, _ = strings.Cut(r.rest, "\n")
	r.lines++
	return line
}

// canContinue reports whether a line is prose that the next line may continue.
func canContinue(line string) bool {
	text := strings.TrimSpace(line)
	return strings.Trim(text, "-=*_ ") != "" && !strings.ContainsAny(text[:1], "#<") && !strings.Contains(line, "|") &&
		!strings.HasPrefix(line, "    ") && line[0] != '\t' && !strings.HasSuffix(line, "  ") && !strings.HasSuffix(line, `\`)
}

// opensBlock matches the start of a line that is blank or begins something of its own.
var opensBlock = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("^[ \t]*(?:$|[#<>]|```|~~~|[-+*][ \t]|[-=*_ ]+$|\\d+[.)][ \t]|\\[[^]]*\\]:)")
})

func continues(rest string) bool {
	next, _, _ := strings.Cut(rest, "\n")
	return !opensBlock().MatchString(next) && !strings.Contains(next, "|")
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
