package dialog

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/sahilm/fuzzy"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/field"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
)

const pickerRows = 16

// An Item is one row of a picker. Its texts are cleaned when drawn.
type Item struct {
	Text   string
	Detail string // after the text, muted
	Key    string // at the right edge
	Held   bool   // the value in use: marked, and selected at first
	Pick   func()
}

// A Picker is a list that narrows as the user types.
type Picker struct {
	Base
	// Verb says what Enter does.
	Verb string
	// Empty shows in place of a list with nothing in it.
	Empty string
	// Stay keeps the picker open after a pick.
	Stay bool
	// Typed makes a last row of what was typed, for a value that the list lacks.
	Typed func(text string) Item
	// Search takes the place of narrowing: it hears each query, and sets the items.
	Search func(query string)
	// Extra are further keys, which may act on the row at Cursor.
	Extra []pane.Command

	items   []Item
	rows    []row
	list    pane.List
	query   *field.Field
	loading string
	failure error
	listTop int
}

type row struct {
	Item
	matched []int
}

// NewPicker returns a picker of items.
func NewPicker(title string, items []Item) *Picker {
	p := &Picker{Base: Base{Title: title, width: 72}, Verb: "pick", Empty: "Nothing matches.", query: field.New("")}
	p.SetItems(items)
	return p
}

// SetItems replaces the list, and ends any loading.
func (p *Picker) SetItems(items []Item) {
	p.items = items
	p.Fail(nil)
	p.filter()
}

// Load shows a spinner with a word on what is awaited.
func (p *Picker) Load(what string) { p.loading, p.busy, p.failure = what, true, nil }

// Fail shows an error above the list, and ends any loading.
func (p *Picker) Fail(err error) { p.failure, p.busy = err, false }

// Cursor is the index of the selected row.
func (p *Picker) Cursor() int { return p.list.Cursor }

// Widen makes room for long rows.
func (p *Picker) Widen() { p.width = 96 }

func (p *Picker) edited() {
	if p.Search == nil {
		p.filter()
	} else {
		p.Search(strings.TrimSpace(p.query.Text()))
	}
}

func (p *Picker) filter() {
	query := strings.TrimSpace(p.query.Text())
	if p.Search != nil {
		query = ""
	}
	p.rows = matching(p.items, query)
	if p.Typed != nil && query != "" && !slices.ContainsFunc(p.items, func(item Item) bool { return item.Text == query }) {
		p.rows = append(p.rows, row{Item: p.Typed(query)})
	}
	p.list.Resize(len(p.rows))
	p.list.Select(slices.IndexFunc(p.rows, func(r row) bool { return r.Held && query == "" }))
}

// matching puts the items that hold the query as typed before those that only hold its letters.
func matching(items []Item, query string) []row {
	texts := make([]string, len(items))
	var whole, scattered []row
	for i, item := range items {
		texts[i] = strings.ReplaceAll(item.Text+"  "+item.Detail, "\x00", " ") // the matcher cannot take a NUL
		if query == "" {
			whole = append(whole, row{Item: item})
		}
	}
	for _, match := range fuzzy.Find(query, texts) {
		found := row{items[match.Index], match.MatchedIndexes}
		at := strings.Index(strings.ToLower(match.Str), strings.ToLower(query))
		if at < 0 {
			scattered = append(scattered, found)
			continue
		}
		found.matched = nil
		for i := range query {
			found.matched = append(found.matched, at+i)
		}
		whole = append(whole, found)
	}
	return append(whole, scattered...)
}

// Draw shows the query, any status, and the list.
func (p *Picker) Draw(width, height int, _ bool) pane.Frame {
	query, caret := p.query.Draw(theme.Accent.Paint("› "), width)
	rows := []string{query, ""}
	switch {
	case p.busy:
		rows[1] = Spinner() + " " + termtext.Line(p.loading)
	case p.failure != nil:
		rows = append(rows, termtext.Wrap(theme.Bad.Paint(termtext.Clean(p.failure.Error())), width)...)
	case len(p.rows) == 0:
		rows = append(rows, termtext.Wrap(theme.Muted.Paint(p.Empty), width)...)
	}
	p.listTop = len(rows)
	draw := func(i int) string { return p.rows[i].draw(width, i == p.list.Cursor) }
	rows = append(rows, p.list.Draw(len(p.rows), width, max(min(height-len(rows), pickerRows), 1), true, draw)...)
	return pane.Frame{Rows: rows, Cursor: &pane.Point{X: caret}}
}

func (r row) draw(width int, chosen bool) string {
	key := r.Key
	if r.Held {
		key = "in use"
	}
	text := theme.Highlight(r.Text, r.matched) + "  " + theme.Muted.Paint(termtext.Line(r.Detail))
	text = termtext.Spread(text, theme.Muted.Paint(termtext.Line(key)), width-2)
	if chosen {
		return "▸ " + text
	}
	return "  " + text
}

// Commands returns the picker's keys.
func (p *Picker) Commands() []pane.Command {
	move := func(id, title string, rows int, keys ...string) pane.Command {
		return pane.Command{ID: id, Title: title, Keys: keys, Motion: true, Run: func() { p.list.Move(rows) }}
	}
	pick := accept(p.Verb, func() bool { return len(p.rows) > 0 && (p.Search == nil || !p.busy) }, p.pick)
	pick.Keys = append(pick.Keys, "tab")
	return append([]pane.Command{
		pick,
		move("dialog.up", "Previous row", -1, "up"),
		move("dialog.down", "Next row", 1, "down"),
		move("dialog.page_up", "Page up", -pickerRows, "pgup"),
		move("dialog.page_down", "Page down", pickerRows, "pgdown"),
	}, p.Extra...)
}

func (p *Picker) pick() {
	if !p.Stay {
		p.Close()
	}
	p.rows[p.list.Cursor].Pick()
}

// Key edits the query.
func (p *Picker) Key(key tea.KeyPressMsg) bool {
	before := p.query.Text()
	taken := p.query.Key(key)
	if p.query.Text() != before {
		p.edited()
	}
	return taken
}

// Paste adds to the query.
func (p *Picker) Paste(text string) bool {
	p.query.Paste(text)
	p.edited()
	return true
}

// Mouse scrolls, or picks the row clicked.
func (p *Picker) Mouse(m pane.Mouse) {
	switch {
	case m.Wheel() != 0:
		p.list.Scroll(m.Wheel())
	case m.Kind == pane.Click && p.list.Click(m.Y-p.listTop):
		p.pick()
	}
}
