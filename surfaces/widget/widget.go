// Package widget reads, checks and updates the trees of data that an agent
// emits for a host to draw. It follows the joule-ui protocol, and also reads
// prop values written as plain JSON.
//
// A host publishes a [Registry]. It reads a tree with [Parse], asks the
// registry for all that is wrong with it, and changes it with a [Delta].
// Nothing here draws, and text is passed on as it came, control characters included.
package widget

import (
	"fmt"

	"github.com/copane/copane/internal/text/jsonfmt"
)

// The limits, past which a [*LimitError] is returned. A later version may raise them.
const (
	MaxDepth  = 64      // of widgets in widgets, and of values in a prop
	MaxNodes  = 10_000  // widgets in a tree
	MaxBytes  = 4 << 20 // of a tree or a batch of deltas, as JSON
	MaxDeltas = 1_000   // in a batch
)

// A LimitError names the limit that an input is past.
type LimitError struct {
	Limit string // "depth", "nodes", "bytes" or "deltas"
	Max   int
}

// Error names the limit and its size.
func (e *LimitError) Error() string {
	return fmt.Sprintf("over the limit on %s, which is %d", e.Limit, e.Max)
}

// A Widget is a node of a tree. No function here alters one, so trees may share parts.
type Widget struct {
	Name     string
	Props    map[string]Value
	Children []Widget
}

type wireWidget struct {
	Name     string         `json:"name"`
	Props    map[string]any `json:"props"`
	Children []wireWidget   `json:"children,omitempty"`
}

func (w Widget) wire(form func(Value) any) wireWidget {
	out := wireWidget{Name: w.Name, Props: make(map[string]any, len(w.Props))}
	for name, value := range w.Props {
		out.Props[name] = form(value)
	}
	for _, child := range w.Children {
		out.Children = append(out.Children, child.wire(form))
	}
	return out
}

// MarshalJSON writes the protocol's form: values tagged and keys in order, so
// that equal trees give equal bytes.
func (w Widget) MarshalJSON() ([]byte, error) { return jsonfmt.Marshal(w.wire(tagged)) }

// UnmarshalJSON is [Parse].
func (w *Widget) UnmarshalJSON(data []byte) (err error) {
	*w, err = Parse(data)
	return err
}

// Compact writes the tree with plain values, but for those that [Parse] would
// take for something else. This is the form that [MaxBytes] applies to.
func (w Widget) Compact() ([]byte, error) { return jsonfmt.Marshal(w.wire(compact)) }

// checkLimits checks a whole tree against the limits, so that Parse can read it back.
func (w Widget) checkLimits() error {
	nodes := 0
	if err := w.count(1, &nodes); err != nil {
		return err
	}
	data, err := w.Compact()
	if len(data) > MaxBytes {
		return &LimitError{"bytes", MaxBytes}
	}
	return err
}

func (w Widget) count(depth int, nodes *int) error {
	if err := countNode(depth, nodes); err != nil {
		return err
	}
	for _, child := range w.Children {
		if err := child.count(depth+1, nodes); err != nil {
			return err
		}
	}
	return nil
}

func countNode(depth int, nodes *int) error {
	*nodes++
	switch {
	case depth > MaxDepth:
		return &LimitError{"depth", MaxDepth}
	case *nodes > MaxNodes:
		return &LimitError{"nodes", MaxNodes}
	}
	return nil
}

// Root is the path of a tree's top widget.
const Root Path = "$"

// A Path names a widget in an error: "$.children[0].children[2]".
type Path string

// Child returns the path of the child at index i.
func (p Path) Child(i int) Path { return Path(fmt.Sprintf("%s.children[%d]", p, i)) }
