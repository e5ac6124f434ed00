package widget

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
)

// An Op is what a delta does.
type Op string

// Each op uses Path, and the fields of a [Delta] named beside it.
const (
	SetProp       Op = "set_prop"       // Prop, Value
	AppendText    Op = "append_text"    // Prop, Fragment
	ReplaceWidget Op = "replace_widget" // Widget
	AppendChild   Op = "append_child"   // Widget, which is "child" in JSON
	RemoveChild   Op = "remove_child"   // Index
)

// A Delta is one change to a tree.
type Delta struct {
	Op       Op
	Path     []int // child indexes from the root, which is the empty path
	Prop     string
	Value    Value
	Fragment string
	Widget   Widget
	Index    int
}

// The ways in which a delta can fail to apply. They come wrapped, with the place.
var (
	ErrPath    = errors.New("path out of bounds")
	ErrNotText = errors.New("not a text prop")
	ErrIndex   = errors.New("child index out of range")
)

// Apply returns the tree after the deltas, and how many it applied. It stops at
// the first that fails, with the tree as that one found it. w itself is never altered.
func (w Widget) Apply(deltas ...Delta) (Widget, int, error) {
	for i, d := range deltas {
		next, err := d.descend(w, 0)
		if err != nil {
			return w, i, fmt.Errorf("deltas[%d]: %w", i, err)
		}
		w = next
	}
	return w, len(deltas), nil
}

// Update applies the deltas as one transaction. If one fails, or the result is
// past a limit or invalid, it returns w as it was; in the last case with [Errors].
func (r *Registry) Update(w Widget, deltas ...Delta) (Widget, error) {
	next, _, err := w.Apply(deltas...)
	if err == nil {
		err = next.checkLimits()
	}
	if err != nil {
		return w, err
	}
	if errs := r.Validate(next); errs != nil {
		return w, errs
	}
	return next, nil
}

// descend copies only the widgets along the path.
func (d Delta) descend(w Widget, step int) (_ Widget, err error) {
	if step == len(d.Path) {
		return d.change(w)
	}
	i := d.Path[step]
	if i < 0 || i >= len(w.Children) {
		return w, fmt.Errorf("%w: %v fails at step %d, where %.60s has %d children", ErrPath, d.Path, step, w.Name, len(w.Children))
	}
	w.Children = slices.Clone(w.Children)
	w.Children[i], err = d.descend(w.Children[i], step+1)
	return w, err
}

func (d Delta) change(w Widget) (Widget, error) {
	switch d.Op {
	case SetProp:
		return w.with(d.Prop, d.Value), nil
	case AppendText:
		text, ok := w.Props[d.Prop].(Text)
		if !ok {
			return w, fmt.Errorf("%w: %.60q of %.60s at %v", ErrNotText, d.Prop, w.Name, d.Path)
		}
		return w.with(d.Prop, text+Text(d.Fragment)), nil
	case ReplaceWidget:
		return d.Widget, nil
	case AppendChild:
		w.Children = append(slices.Clip(w.Children), d.Widget)
		return w, nil
	case RemoveChild:
		if d.Index < 0 || d.Index >= len(w.Children) {
			return w, fmt.Errorf("%w: %d, where %.60s at %v has %d children", ErrIndex, d.Index, w.Name, d.Path, len(w.Children))
		}
		w.Children = slices.Concat(w.Children[:d.Index], w.Children[d.Index+1:])
		return w, nil
	}
	return w, unknownOp(d.Op)
}

func (w Widget) with(prop string, value Value) Widget {
	w.Props = maps.Clone(w.Props)
	if w.Props == nil {
		w.Props = map[string]Value{}
	}
	w.Props[prop] = value
	return w
}

func unknownOp(op Op) error {
	return fmt.Errorf("there is no op %.60q; use %s, %s, %s, %s or %s", op, SetProp, AppendText, ReplaceWidget, AppendChild, RemoveChild)
}

// ParseDeltas reads a JSON list of deltas, with values and widgets as [Parse] does.
func ParseDeltas(data []byte) ([]Delta, error) {
	raw, err := decode(data)
	list, isList := raw.([]any)
	switch {
	case err != nil:
		return nil, err
	case !isList:
		return nil, errors.New("deltas come as a list")
	case len(list) > MaxDeltas:
		return nil, &LimitError{"deltas", MaxDeltas}
	}
	deltas, nodes := make([]Delta, len(list)), 0
	for i, raw := range list {
		fields, _ := raw.(map[string]any)
		if deltas[i], err = readDelta(fields, &nodes); err != nil {
			return nil, fmt.Errorf("deltas[%d]: %w", i, err)
		}
	}
	return deltas, nil
}

func readDelta(fields map[string]any, nodes *int) (d Delta, err error) {
	op, _ := fields["op"].(string)
	d.Op = Op(op)
	if d.Path, err = readPath(fields["path"]); err != nil {
		return d, err
	}
	var hasProp, ok bool
	d.Prop, hasProp = fields["prop"].(string)
	switch d.Op {
	case SetProp:
		if _, ok = fields["value"]; !ok || !hasProp {
			return d, errors.New(`set_prop needs "prop" and "value"`)
		}
		d.Value, err = readProp(fields["value"])
	case AppendText:
		if d.Fragment, ok = fields["fragment"].(string); !ok || !hasProp {
			return d, errors.New(`append_text needs "prop" and "fragment", both text`)
		}
	case ReplaceWidget:
		d.Widget, err = readWidget(fields["widget"], `"widget"`, 1, nodes)
	case AppendChild:
		d.Widget, err = readWidget(fields["child"], `"child"`, 1, nodes)
	case RemoveChild:
		if d.Index, ok = readIndex(fields["index"]); !ok {
			return d, errors.New(`remove_child needs "index", a whole number from 0`)
		}
	default:
		err = unknownOp(d.Op)
	}
	return d, err
}

func readPath(raw any) ([]int, error) {
	steps, ok := raw.([]any)
	if len(steps) >= MaxDepth {
		return nil, &LimitError{"depth", MaxDepth}
	}
	path := make([]int, len(steps))
	for i := 0; i < len(steps) && ok; i++ {
		path[i], ok = readIndex(steps[i])
	}
	if !ok {
		return nil, errors.New(`"path" must be a list of child indexes, such as [0,2], or [] for the root`)
	}
	return path, nil
}

func readIndex(raw any) (int, bool) {
	n, ok := raw.(float64)
	return int(n), ok && n >= 0 && n <= math.MaxInt32 && n == math.Trunc(n)
}
