package viewerview

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/copane/copane/internal/panes/viewer"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/syntax"
)

const (
	// Lines are painted paintAhead beyond what shows, once fewer than paintSlack are left.
	paintAhead = 120
	paintSlack = 40
	// paintContext is how many more lines the lexer gets on each side, so that
	// it seldom starts or ends inside a comment or a string.
	paintContext = 150
	// maxPainted is the length of line beyond which the lexer gives no colours.
	maxPainted = 1000
)

// A painter colours the lines around the user's place, off the interface's
// goroutine and one batch at a time, so skimming through files builds no backlog.
type painter struct {
	redraw func()
	busy   bool
	done   atomic.Pointer[batch]
	batch  batch
}

// A batch is lines with their painted rows. A row is used only for a line that
// still reads the same, so a reload needs no care.
type batch struct {
	name  string
	lines viewer.Window
	rows  []string
}

// collect takes over a batch that is finished, and drops one of another document.
func (p *painter) collect(doc *viewer.Document) {
	if done := p.done.Swap(nil); done != nil {
		p.batch, p.busy = *done, false
	}
	if p.batch.name != doc.Name {
		p.batch = batch{}
	}
}

// row returns "" for a line that has no colours, or none yet.
func (p *painter) row(number int, line viewer.Line) string {
	if painted, ok := p.batch.lines.Line(number); ok && painted == line {
		return p.batch.rows[number-p.batch.lines.First]
	}
	return ""
}

// request starts on a new batch if the last does not cover the place.
func (p *painter) request(s viewer.State) {
	around := func(lines int) viewer.Span {
		return viewer.Span{First: s.Place.Top - lines, Last: s.Place.Bottom + lines}
	}
	needed := s.Window.Slice(around(paintSlack))
	if p.busy || slices.Equal(needed.Lines, p.batch.lines.Slice(viewer.Span{First: needed.First, Last: needed.Last()}).Lines) {
		return
	}
	p.busy = true
	wanted, context := around(paintAhead), s.Window.Slice(around(paintAhead+paintContext))
	crash.Go(func() {
		p.done.Store(paint(s.Doc, context, wanted))
		p.redraw()
	})
}

func paint(doc *viewer.Document, context viewer.Window, wanted viewer.Span) *batch {
	context = context.Slice(viewer.Span{First: safeStart(context, wanted.First), Last: context.Last()})
	clean := make([]string, len(context.Lines))
	for i, line := range context.Lines {
		if len(line.Text) <= maxPainted {
			clean[i] = termtext.Line(line.Text)
		}
	}
	name := doc.Name
	if doc.Markdown {
		name = ".md"
	}
	lines := context.Slice(wanted)
	return &batch{name: doc.Name, lines: lines, rows: syntax.ForFile(name).Paint(clean)[lines.First-context.First:]}
}

// safeStart returns a line, no later than limit, that is likely to be outside
// any comment or string: the first of the file, or an unindented one after a blank.
func safeStart(context viewer.Window, limit int) int {
	for number := min(limit, context.Last()); number > context.First && context.First > 1; number-- {
		previous, _ := context.Line(number - 1)
		line, _ := context.Line(number)
		if previous.Text == "" && strings.IndexAny(line.Text+" ", " \t") > 0 {
			return number
		}
	}
	return context.First
}
