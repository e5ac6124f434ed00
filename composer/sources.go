package composer

import (
	"context"
	"strings"

	"github.com/copane/copane/reference"
)

// asksFor reports whether a query spells out a source's kind, or enough of it.
func asksFor(query string, source reference.Source) bool {
	const enough = 4
	kind := source.Kind()
	return len(query) >= min(enough, len(kind)) && strings.HasPrefix(kind+"s", strings.ToLower(query))
}

// search lists all that a source offers when the query names it and matches nothing in it.
func search(ctx context.Context, source reference.Source, query string, found func([]reference.Candidate)) error {
	if !asksFor(query, source) || source.Kind() == reference.File("").Kind {
		return source.Search(ctx, query, found)
	}
	matched := false
	err := source.Search(ctx, query, func(rows []reference.Candidate) {
		matched = matched || len(rows) > 0
		if matched {
			found(rows)
		}
	})
	if matched || err != nil {
		return err
	}
	return source.Search(ctx, "", found)
}

func (m *mentionMenu) view() *Menu {
	menu := &Menu{Selected: m.selected, Preview: m.preview.lines}
	for _, h := range m.rows {
		menu.Rows = append(menu.Rows, MenuRow{
			Group: m.groups[h.group].source.Title(), Text: h.Text, Matched: h.Matched, Detail: h.Detail,
			Descends: h.Descend != "" && h.Descend != m.query,
		})
	}
	others := ""
	for i, g := range m.groups {
		if note := m.noteOn(i); note != "" {
			menu.Notes = append(menu.Notes, g.source.Title()+note)
		}
		if i > 0 && m.query == "" {
			others += " @" + g.source.Kind()
		}
	}
	if others != "" {
		menu.Notes = append(menu.Notes, "Also"+others)
	}
	if m.unmatched && (m.answered() || !m.slow) {
		menu.Notes = append(menu.Notes, "No match. The text goes as typed.")
	}
	return menu
}

// noteOn returns what there is to say after a group's title, or "".
func (m *mentionMenu) noteOn(i int) string {
	g := m.groups[i]
	limited, _ := g.source.(interface{ Caveat() string })
	switch {
	case g.err != nil:
		return " failed: " + g.err.Error()
	case m.slow && !g.done:
		return ": searching…"
	case i > 0 && g.done && len(g.found) == 0 && asksFor(m.query, g.source):
		return ": none yet."
	case limited != nil && m.query != "" && limited.Caveat() != "":
		return ": " + limited.Caveat()
	}
	return ""
}
