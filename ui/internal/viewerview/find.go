package viewerview

import (
	"context"
	"regexp"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/copane/copane/internal/panes/viewer"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/field"
	"github.com/copane/copane/ui/internal/theme"
)

const (
	// maxInline is the size of document that is searched at once, so that no quick n is lost.
	maxInline = 1 << 20
	maxQuery  = 1000
	// maxMatches is how many matches in one line are marked and stepped through.
	maxMatches = 1000
	// lastHit stands for the last match in a line that has not been read yet.
	lastHit = viewer.End
)

// find is the search in the open document.
type find struct {
	field    *field.Field // nil unless the query is being typed
	origin   viewer.State // where the user was when they began to type
	query    viewer.Query
	previous viewer.Query // what n looks for once the query has been cleared
	pattern  *regexp.Regexp

	cancel  context.CancelFunc // nil unless a search is running
	outcome string
	// The current match is number hit, from 0, in a line. It is unseen until it has been scrolled to.
	line, hit int
	unseen    bool
}

func (f *find) searching() bool { return f.cancel != nil }

func (f *find) set(text viewer.Query) {
	f.forget()
	f.query, f.pattern = text, nil
	if text == "" {
		return
	}
	expression := regexp.QuoteMeta(termtext.Line(string(text)))
	if text.IgnoresCase() {
		expression = "(?i)" + expression
	}
	f.pattern = regexp.MustCompile(expression) // it is quoted, clean and short
}

// forget drops the current match, and stops looking for the next.
func (f *find) forget() {
	if f.searching() {
		f.cancel()
	}
	f.cancel, f.outcome, f.line, f.unseen = nil, "", 0, false
}

// matches returns the byte ranges that match in a line as it is drawn.
func (f *find) matches(text string) [][]int {
	if f.pattern == nil {
		return nil
	}
	return f.pattern.FindAllStringIndex(termtext.Line(text), maxMatches)
}

func (f *find) hitOn(line int) int {
	if line != f.line {
		return -1
	}
	return f.hit
}

func (f *find) draw(width int) (row string, caret int) {
	outcome := theme.Warn.Paint(f.outcome)
	if f.searching() {
		outcome = theme.Muted.Paint("searching…")
	}
	row = theme.Muted.Paint(" /" + termtext.Line(string(f.query)))
	if f.field != nil {
		row, caret = f.field.Draw(" /", max(width-termtext.Width(outcome)-1, 1))
	}
	return termtext.Spread(row, outcome, width), caret
}

// Key implements pane.View. While the query is typed, no key is a command.
func (v *View) Key(key tea.KeyPressMsg) bool {
	f := &v.find
	switch {
	case f.field == nil:
		return false
	case key.Code == tea.KeyEnter:
		v.acceptQuery()
	case key.Code == tea.KeyDown || key.Code == tea.KeyUp:
		v.findNext(key.Code == tea.KeyUp)
	case key.Code == tea.KeyBackspace && f.query == "":
		v.cancelFind()
	case f.field.Key(key):
		v.queryChanged()
	default:
		return false
	}
	return true
}

// Paste implements pane.View.
func (v *View) Paste(text string) bool {
	if v.find.field == nil {
		return false
	}
	if len(text)+len(v.find.query) > maxQuery {
		v.host.Say("That is too long to find: the limit is 1,000 bytes")
		return true
	}
	v.find.field.Paste(text)
	v.queryChanged()
	return true
}

func (v *View) openFind() {
	v.showSource()
	v.find.set("")
	v.find.field, v.find.origin = field.New(""), v.viewer.State()
}

func (v *View) acceptQuery() {
	v.find.field = nil
	if v.find.query != "" {
		v.find.previous = v.find.query
	} else if v.find.previous != "" {
		v.findNext(false)
	}
}

func (v *View) cancelFind() {
	if v.find.field != nil {
		v.returnToOrigin()
	}
	v.find.field = nil
	v.find.set("")
}

func (v *View) returnToOrigin() {
	if s := v.viewer.State(); s.Doc == v.find.origin.Doc {
		s.Place = v.find.origin.Place
		v.viewer.Move(s)
	}
}

func (v *View) queryChanged() {
	query := viewer.Query(strings.ToValidUTF8(v.find.field.Text(), ""))
	if query == v.find.query {
		return
	}
	v.find.set(query)
	if query == "" {
		v.returnToOrigin()
		return
	}
	v.search(currentLine(v.find.origin.Place), false)
}

// currentLine is the line of the cursor, or the top one if the user has scrolled away from it.
func currentLine(p viewer.Place) int {
	if p.Cursor < p.Top || p.Cursor > p.Bottom {
		return p.Top
	}
	return p.Cursor
}

func (v *View) findNext(backward bool) {
	v.showSource()
	f, s, by := &v.find, v.currentSheet(), 1
	if backward {
		by = -1
	}
	if f.query == "" {
		f.set(f.previous)
	}
	v.revealHit(s)
	if line, ok := s.Window.Line(f.line); ok && f.line == s.Place.Cursor && f.hit+by >= 0 && f.hit+by < len(f.matches(line.Text)) {
		f.hit, f.unseen, f.outcome = f.hit+by, true, ""
		return
	}
	v.search(currentLine(s.Place)+by, backward)
}

func (v *View) search(from int, backward bool) {
	f, doc := &v.find, v.viewer.State().Doc
	f.forget()
	if doc == nil || f.query == "" {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	f.cancel = cancel
	query := f.query
	work := func() func() {
		line, err := doc.Find(ctx, query, from, backward)
		return func() {
			v.currentSheet()
			if ctx.Err() == nil { // currentSheet cancels the search if another document has opened
				v.found(line, err, from, backward)
			}
		}
	}
	if doc.Size <= maxInline {
		work()()
	} else {
		v.host.Go(work)
	}
}

func (v *View) found(line int, err error, from int, backward bool) {
	f := &v.find
	f.forget()
	switch {
	case err != nil:
		v.host.Fail(err)
		return
	case line == 0:
		f.outcome = "no match"
		if f.field != nil {
			v.returnToOrigin()
		}
		return
	case backward && line > from, !backward && line < from:
		f.outcome = "wrapped"
	}
	f.line, f.hit, f.unseen = line, 0, true
	if backward {
		f.hit = lastHit
	}
	v.goTo(line)
}

// revealHit scrolls to the current match, once its line is at hand.
func (v *View) revealHit(s *sheet) {
	f := &v.find
	line, ok := s.Window.Line(f.line)
	if !f.unseen || !ok || s.Place.Cursor != f.line || s.Place.Rendered {
		return
	}
	f.hit, f.unseen = min(f.hit, len(f.matches(line.Text))-1), false
	row, column, ok := v.source.locateHit(f.line)
	if !ok {
		if line.Cut {
			f.outcome = "in the part not shown"
		}
		return
	}
	s.scrollTo(spot{f.line, row})
	s.settle()
	room := v.width - s.gutter
	if end := column + termtext.Width(string(f.query)); !v.source.wrap && (column < v.left || end >= v.left+room) {
		v.left = max(min(column-room/4, end-room/2), 0)
	}
}
