package canvas

import (
	"slices"

	"github.com/copane/copane/internal/text/truncate"
)

const (
	observedWidgets = 6
	observedItems   = 10
	observedRunes   = 200
)

type observed struct {
	ID     string         `json:"id"`
	Title  string         `json:"title"`
	Pinned bool           `json:"pinned,omitempty"`
	Values map[string]any `json:"values,omitempty"`
	Note   string         `json:"note,omitempty"`
}

// observe lists the open widget, then the pinned and the newest ones.
func (c *Canvas) observe() any {
	widgets, current := c.Widgets()
	if current < 0 {
		return nil
	}
	chosen := []*Widget{widgets[current]}
	for _, pinned := range []bool{true, false} {
		for i, w := range slices.Backward(widgets) {
			if i != current && w.Pinned == pinned && len(chosen) < observedWidgets {
				chosen = append(chosen, w)
			}
		}
	}
	list := make([]observed, len(chosen))
	for i, w := range chosen {
		o := observed{ID: w.ID, Title: w.Title(), Pinned: w.Pinned, Values: w.Tree.Values(w.State)}
		for name, value := range o.Values {
			var cut bool
			o.Values[name], cut = shorten(value)
			if cut {
				o.Note = "cut; read_widget has all"
			}
		}
		list[i] = o
	}
	return list
}

func shorten(value any) (_ any, cut bool) {
	switch value := value.(type) {
	case string:
		return truncate.Runes(value, observedRunes)
	case []any:
		return value[:min(len(value), observedItems)], len(value) > observedItems
	}
	return value, false
}
