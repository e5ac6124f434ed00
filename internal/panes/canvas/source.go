package canvas

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/copane/copane/internal/panes/canvas/widgetdraw"
	"github.com/copane/copane/internal/panes/canvas/widgetset"
	"github.com/copane/copane/internal/panes/panekit"
	"github.com/copane/copane/reference"
)

const (
	kind       = "widget"
	rowsListed = 200
)

// Source offers widgets to "@", and under "w1/" the rows of one.
func (c *Canvas) Source() reference.Source { return source{c} }

// Pointer points at the whole widget.
func (w *Widget) Pointer() reference.Pointer {
	return reference.Pointer{Kind: kind, ID: w.ID, Label: short(w.Tree.Title(), labelRunes)}
}

// HasRows reports whether the items of a node are things to point at.
func HasRows(n *widgetset.Node) bool {
	return n.Is(widgetset.Table, widgetset.List, widgetset.Checklist, widgetset.KeyValue, widgetset.BarChart)
}

// RowPointer points at an item of a node that HasRows.
func (w *Widget) RowPointer(n *widgetset.Node, item int) reference.Pointer {
	label := short(w.Tree.Title(), labelRunes/2) + ": " + short(n.Items[item][0], labelRunes/2)
	return reference.Pointer{Kind: kind, ID: w.ID, Path: n.Key + "." + strconv.Itoa(item+1), Label: label}
}

// Cells returns the texts of one item of a node.
func Cells(n *widgetset.Node, item int) []string {
	switch cells := n.Items[item]; n.Kind {
	case widgetset.BarChart:
		return []string{cells[0], strings.TrimSpace(widgetset.FormatNumber(n.Series[0].Values[item]) + " " + n.Text("unit"))}
	case widgetset.Checklist:
		return []string{cells[0], string(n.Statuses[item])}
	default:
		return cells
	}
}

type source struct{ canvas *Canvas }

func (source) Kind() string  { return kind }
func (source) Title() string { return "Widgets" }

func (s source) Search(ctx context.Context, query string, found func([]reference.Candidate)) error {
	if id, rest, ok := strings.Cut(query, "/"); ok {
		if w := s.canvas.Widget(id); w != nil {
			found(w.rowCandidates(ctx, rest))
			return ctx.Err()
		}
	}
	widgets, _ := s.canvas.Widgets()
	var candidates []reference.Candidate
	for _, w := range slices.Backward(widgets) {
		c := reference.Candidate{Pointer: w.Pointer(), Text: w.Title(), Detail: w.ID}
		if slices.ContainsFunc(w.Tree.Nodes, HasRows) {
			c.Descend = w.ID + "/"
		}
		if panekit.Match(&c, query) || strings.HasPrefix(kind, query) || query == w.ID {
			candidates = append(candidates, c)
		}
	}
	found(candidates)
	return nil
}

func (w *Widget) rowCandidates(ctx context.Context, query string) (candidates []reference.Candidate) {
	for _, n := range w.Tree.Nodes {
		for i := 0; HasRows(n) && i < len(n.Items) && len(candidates) < rowsListed && ctx.Err() == nil; i++ {
			c := reference.Candidate{Text: short(strings.Join(Cells(n, i), "  "), 2*titleRunes)}
			if query == "" || panekit.Match(&c, query) {
				c.Pointer = w.RowPointer(n, i)
				candidates = append(candidates, c)
			}
		}
	}
	return candidates
}

func (s source) Resolve(_ context.Context, p reference.Pointer) (reference.Content, error) {
	w := s.canvas.Widget(p.ID)
	if w == nil {
		return reference.Content{}, fmt.Errorf("this conversation has no widget %s", short(p.ID, labelRunes))
	}
	if p.Path == "" {
		return reference.Content{Text: widgetdraw.Plain(w.Tree, w.State, 0)}, nil
	}
	dot := strings.LastIndexByte(p.Path, '.')
	n := w.Tree.Find(p.Path[:max(dot, 0)])
	row, _ := strconv.Atoi(p.Path[dot+1:]) // 0 is refused below
	if n == nil || !HasRows(n) || row < 1 || row > len(n.Items) {
		return reference.Content{}, fmt.Errorf("%s no longer has the row %s; point at it again", w.ID, short(p.Path, labelRunes))
	}
	lines := slices.Clone(Cells(n, row-1))
	for i, column := range n.Columns {
		lines[i] = column + ": " + lines[i]
	}
	return reference.Content{Text: fmt.Sprintf("Row %d of the %s in %s:\n%s", row, n.Kind, w.Title(), strings.Join(lines, "\n"))}, nil
}
