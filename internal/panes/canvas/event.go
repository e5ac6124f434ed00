package canvas

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/copane/copane/internal/panes/canvas/widgetset"
	"github.com/copane/copane/internal/text/jsonfmt"
	"github.com/copane/copane/surfaces/widget"
)

const (
	eventPrefix = "[widget event]"
	labelRunes  = 40
)

// Event is the turn that a press of a Button or a Form's button sends: a line
// for people, then a line of JSON. All that the agent wrote stays inside quotes.
func (w *Widget) Event(n *widgetset.Node) string {
	verb := "pressed the agent's button"
	if n.Is(widgetset.Form) {
		verb = "submitted the agent's form with"
	}
	return fmt.Sprintf("%s %s %s\n%s", eventPrefix, verb, encode(short(n.Label(), labelRunes)), encode(struct {
		Widget  string         `json:"widget"`
		Action  string         `json:"action"`
		Payload widget.Value   `json:"payload,omitempty"`
		Values  map[string]any `json:"values,omitempty"`
	}{w.ID, n.Action.ID, n.Action.Payload, w.Tree.Values(w.State)}))
}

// encode writes JSON in which nothing is invisible, and nothing reads as a reference token.
func encode(v any) string {
	data := jsonfmt.Escape(jsonfmt.Raw(v), func(r rune) bool {
		return !unicode.IsPrint(r) || unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
	})
	return strings.ReplaceAll(string(data), "@[", `\u0040[`)
}
