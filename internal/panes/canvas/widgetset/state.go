package widgetset

import (
	"maps"
	"slices"
	"strings"
)

// An Entry is what the user has done to one node.
type Entry struct {
	Text   string `json:"text,omitempty"`
	Chosen []int  `json:"chosen,omitempty"` // indexes of Items, ascending
	Sort   int    `json:"sort,omitempty"`   // a column from 1, negative if descending
	Sent   bool   `json:"sent,omitempty"`
}

// Has reports whether an item is chosen.
func (e Entry) Has(item int) bool {
	_, found := slices.BinarySearch(e.Chosen, item)
	return found
}

// A State holds entries by key. It is never altered: a change makes a new one.
type State map[string]Entry

// Of returns a node's entry, which until the user acts is what the agent gave.
func (s State) Of(n *Node) Entry {
	if e, ok := s[n.Key]; ok {
		return e
	}
	return n.initial
}

// With returns the state with another entry for n.
func (s State) With(n *Node, e Entry) State {
	next := State{}
	maps.Copy(next, s)
	next[n.Key] = e
	return next
}

// Toggle returns e after the user picked an item of n.
func (n *Node) Toggle(e Entry, item int) Entry {
	at, chosen := slices.BinarySearch(e.Chosen, item)
	switch {
	case item < 0 || item >= len(n.Items):
	case n.Is(Tabs, Select), n.Bool("single") && !chosen:
		e.Chosen = []int{item}
	case chosen:
		e.Chosen = slices.Concat(e.Chosen[:at], e.Chosen[at+1:])
	default:
		e.Chosen = slices.Concat(e.Chosen[:at], []int{item}, e.Chosen[at:])
	}
	return e
}

// Carry returns the state for a tree that replaces old. What was chosen follows
// its item; what no longer fits is dropped. With the same tree twice, it makes
// a stored state safe to use.
func (s State) Carry(old, next *Tree) State {
	carried := State{}
	for key, e := range s {
		was, n := old.Find(key), next.Find(key)
		if was == nil || n == nil || was.Kind != n.Kind {
			continue
		}
		e.Chosen = follow(e.Chosen, was.Items, n.Items)
		if columns := len(n.Columns); e.Sort > columns || e.Sort < -columns {
			e.Sort = 0
		}
		e.Sent = e.Sent && was.Action.ID == n.Action.ID
		if len(e.Chosen) > 0 || !n.Is(Tabs, Select) {
			carried[key] = e
		}
	}
	return carried
}

// follow finds each chosen item again: unchanged in its place, or as the only
// one that is equal, or else as the only one with its first cell.
func follow(chosen []int, before, after [][]string) (found []int) {
	if len(chosen) == 0 {
		return nil
	}
	whole := func(cells []string) string { return strings.Join(cells, "\x00") }
	first := func(cells []string) string { return cells[0] }
	byWhole, byFirst, wasFirst := unique(after, whole), unique(after, first), unique(before, first)
	for _, i := range chosen {
		if i < 0 || i >= len(before) {
			continue
		}
		if cells := before[i]; i < len(after) && slices.Equal(cells, after[i]) {
			found = append(found, i)
		} else if at := byWhole[whole(cells)]; at > 0 {
			found = append(found, at-1)
		} else if at := byFirst[cells[0]]; at > 0 && wasFirst[cells[0]] > 0 {
			found = append(found, at-1)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// unique gives the position from 1 of each key that one item has, and -1 if several do.
func unique(items [][]string, key func([]string) string) map[string]int {
	positions := make(map[string]int, len(items))
	for i, cells := range items {
		if k := key(cells); positions[k] == 0 {
			positions[k] = i + 1
		} else {
			positions[k] = -1
		}
	}
	return positions
}

// Values returns, for JSON, what every input holds and what is selected in each
// list or table that has a selection.
func (t *Tree) Values(s State) map[string]any {
	values := map[string]any{}
	for _, n := range t.Nodes {
		switch e := s.Of(n); {
		case n.Is(Input):
			values[n.Key] = e.Text
		case n.Is(Checkbox):
			values[n.Key] = e.Has(0)
		case n.Is(Select):
			values[n.Key] = nil
			if len(e.Chosen) > 0 {
				values[n.Key] = n.Items[e.Chosen[0]][0]
			}
		case n.Is(MultiSelect), n.Is(List, Table) && len(e.Chosen) > 0:
			chosen := make([]any, len(e.Chosen))
			for i, item := range e.Chosen {
				chosen[i] = n.Items[item][0]
				if n.Is(Table) {
					chosen[i] = n.Items[item]
				}
			}
			values[n.Key] = chosen
		}
	}
	return values
}

// Missing returns the first required input in n that is empty, or nil.
func (n *Node) Missing(s State) *Node {
	if e := s.Of(n); n.Bool("required") && strings.TrimSpace(e.Text) == "" && len(e.Chosen) == 0 {
		return n
	}
	for _, child := range n.Children {
		if missing := child.Missing(s); missing != nil {
			return missing
		}
	}
	return nil
}

// Label is what the user knows an input or a button by.
func (n *Node) Label() string {
	for _, prop := range []string{"label", "submit_label", "name"} {
		if text := strings.TrimSpace(n.Text(prop)); text != "" {
			return text
		}
	}
	if n.Is(Form) {
		return "Submit"
	}
	return string(n.Kind)
}
