package filesview

import (
	"strconv"
	"strings"

	"github.com/copane/copane/internal/panes/files"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
)

const hitsHeader = 2

// hits lists a search: a row for each file, then one for each of its hits.
// The cursor rests only on the latter.
type hits struct {
	results *files.Results
	rows    []hitRow
	list    pane.List
}

type hitRow struct {
	path string
	hit  *files.Hit // nil on a file's own row
}

func newHits(results *files.Results) hits {
	h := hits{results: results, list: pane.List{Cursor: 1}}
	if results == nil {
		return h
	}
	for _, group := range results.Groups {
		h.rows = append(h.rows, hitRow{path: group.Path})
		for i := range group.Hits {
			h.rows = append(h.rows, hitRow{group.Path, &group.Hits[i]})
		}
	}
	h.list.Resize(len(h.rows))
	return h
}

func (h *hits) target() (target, bool) {
	if len(h.rows) == 0 {
		return target{}, false
	}
	row := h.rows[h.list.Cursor]
	return target{path: row.path, line: row.hit.Line}, true
}

func (h *hits) window() *pane.List { return &h.list }

func (h *hits) move(rows int) {
	if len(h.rows) == 0 {
		return
	}
	to := max(min(h.list.Cursor+rows, len(h.rows)-1), 1)
	if h.rows[to].hit == nil && rows < 0 {
		to--
	} else if h.rows[to].hit == nil {
		to++
	}
	h.list.Select(to - 1) // a first hit brings its file's name along
	h.list.Select(to)
}

func (h *hits) click(y int) bool {
	row := h.list.Top + y - hitsHeader
	if y < hitsHeader || row >= len(h.rows) {
		return false
	}
	if h.rows[row].hit == nil {
		row++
	}
	h.list.Select(row)
	return true
}

func (h *hits) draw(width, height int, focused bool) []string {
	label := theme.Muted.Paint("search ")
	if !h.results.ByUser {
		label = theme.Agent.Paint("agent's search ")
	}
	rows := []string{
		termtext.Truncate(label+theme.Bold.Paint(termtext.Line(h.results.Pattern)), width),
		theme.Muted.Paint(termtext.Truncate(h.results.Count(), width)),
	}
	from, to := h.list.Window(len(h.rows), max(height-hitsHeader, 1))
	for i := from; i < to; i++ {
		row := h.rows[i].draw(width)
		if i == h.list.Cursor && (focused || h.results.ByUser) {
			row = theme.Row(row, width, focused)
		}
		rows = append(rows, row)
	}
	if note := h.results.Notes(); note != "" && to == len(h.rows) {
		rows = append(rows, termtext.Wrap("\n"+theme.Muted.Paint(note), width)...)
	}
	return rows
}

// draw starts a hit's text late enough for the match to show.
func (r hitRow) draw(width int) string {
	if r.hit == nil {
		return theme.Accent.Paint(termtext.TruncateLeft(termtext.Line(r.path), width))
	}
	number := strconv.Itoa(r.hit.Line)
	number = termtext.Spaces(3-len(number)) + number + " "
	text := strings.ReplaceAll(r.hit.Text, "\t", " ")
	before := termtext.Line(strings.TrimLeft(text[:r.hit.From], " "))
	match, after := termtext.Line(text[r.hit.From:r.hit.To]), termtext.Line(text[r.hit.To:])
	room := width - len(number)
	before = termtext.TruncateLeft(before, max(room-termtext.Width(match+after), (room-termtext.Width(match))/2, 1))
	return theme.Muted.Paint(number) + termtext.Truncate(before+theme.Match.Paint(match)+after, room)
}
