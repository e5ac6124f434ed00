package widgetset

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/copane/copane/internal/text/diff"
	"github.com/copane/copane/internal/text/suggest"
	"github.com/copane/copane/surfaces/widget"
)

const (
	// maxReport keeps the list of faults within what a model is sent of a result.
	maxReport   = 14_000
	pathsListed = 30
)

// A Tree is a valid widget, read for drawing. Nothing alters it once it is made.
type Tree struct {
	Source widget.Widget
	Root   *Node
	Nodes  []*Node // parents first
	byKey  map[string]*Node
}

// A Node is one widget of a tree. Its text is as the agent wrote it: not cleaned.
type Node struct {
	Kind Kind
	// Key is unique in the tree: the name prop, or else like "Table2".
	Key      string
	Children []*Node

	// Items are the rows, list items, options, tabs or labels, each as its cells.
	Items    [][]string
	Columns  []string   // of a Table
	Statuses []Status   // of a Checklist's items
	Series   []Series   // of a chart
	Change   *diff.Diff // of a Diff that has no patch
	Action   widget.Action

	props   map[string]widget.Value
	initial Entry
}

// A Series is the numbers of a chart, or of one of its lines.
type Series struct {
	Name   string
	Values []float64
}

// Text returns a text prop, or "".
func (n *Node) Text(prop string) string {
	text, _ := n.props[prop].(widget.Text)
	return string(text)
}

// Number returns a number prop, or fallback.
func (n *Node) Number(prop string, fallback float64) float64 {
	if number, ok := n.props[prop].(widget.Number); ok {
		return float64(number)
	}
	return fallback
}

// Int returns a number prop as a count from 0 to a billion.
func (n *Node) Int(prop string) int { return int(min(max(n.Number(prop, 0), 0), 1e9)) }

// Bool returns a bool prop, or false.
func (n *Node) Bool(prop string) bool { return n.props[prop] == widget.Bool(true) }

// Is reports whether the node is of one of the kinds.
func (n *Node) Is(kinds ...Kind) bool { return slices.Contains(kinds, n.Kind) }

// Find returns the node that has a key, or nil.
func (t *Tree) Find(key string) *Node { return t.byKey[key] }

// Title is the title, or else the kind, of the first widget that does more than arrange others.
func (t *Tree) Title() string {
	n := t.Root
	for n.Is(Row, Column) && len(n.Children) > 0 {
		n = n.Children[0]
	}
	return cmp.Or(strings.TrimSpace(n.Text("title")), string(n.Kind))
}

// Parse is Read for a widget's JSON.
func Parse(data []byte) (*Tree, error) {
	root, err := widget.Parse(data)
	if err != nil {
		return nil, err
	}
	return Read(root)
}

// Read checks a widget against the registry, and then what its props hold. Its
// error lists every fault of both sorts, and the usage of the widgets at fault.
func Read(w widget.Widget) (*Tree, error) {
	r := reader{tree: &Tree{Source: w, byKey: map[string]*Node{}}, counts: map[Kind]int{}}
	for _, e := range registry().Validate(w) {
		r.report(Kind(e.Widget+e.Parent), e.Error()+advice(e))
	}
	r.tree.Root = r.read(w, widget.Root)
	if len(r.faults) > 0 {
		return nil, r.failure()
	}
	return r.tree, nil
}

func advice(e widget.Error) string {
	switch {
	case e.Expected == widget.TypeAction:
		return `; an action is {"id":"…"}, with a "payload" or nothing else`
	case e.Kind != widget.UnknownWidget:
	case e.Name == "":
		return `; a widget is {"name":"…","props":{…},"children":[…]}`
	default:
		if closest := suggest.Closest(e.Name, Names()); closest != "" {
			return fmt.Sprintf("; did you mean %q?", closest)
		}
	}
	return ""
}

// Update returns the tree after all the deltas, or an error as from Read. That
// ends with the paths, since a delta most often fails by missing its widget.
func (t *Tree) Update(deltas []widget.Delta) (*Tree, error) {
	next, err := registry().Update(t.Source, deltas...)
	if errors.As(err, new(widget.Errors)) {
		next, _, err = t.Source.Apply(deltas...) // for Read to list these faults with the rest
	}
	var tree *Tree
	if err == nil {
		tree, err = Read(next)
	}
	if err != nil && !errors.As(err, new(*widget.LimitError)) {
		err = fmt.Errorf("%w\nIts paths: %s", err, strings.Join(t.Root.paths(nil, ""), ", "))
	}
	return tree, err
}

func (n *Node) paths(list []string, at string) []string {
	list = append(list, "["+strings.TrimPrefix(at, ",")+"] "+string(n.Kind))
	for i := 0; i < len(n.Children) && len(list) <= pathsListed; i++ {
		if len(list) == pathsListed {
			return append(list, "and more: see read_widget")
		}
		list = n.Children[i].paths(list, at+","+strconv.Itoa(i))
	}
	return list
}

type reader struct {
	tree    *Tree
	counts  map[Kind]int
	cells   int
	faults  []string
	atFault []Kind
}

func (r *reader) report(kind Kind, line string) {
	r.faults = append(r.faults, line)
	if kind != "" && !slices.Contains(r.atFault, kind) {
		r.atFault = append(r.atFault, kind)
	}
}

func (r *reader) read(w widget.Widget, at widget.Path) *Node {
	n := &Node{Kind: Kind(w.Name), props: w.Props}
	if _, known := registry().Widgets[w.Name]; !known {
		return n
	}
	c := content{n, func(format string, args ...any) {
		r.report(n.Kind, fmt.Sprintf("bad_value at %s: %s: %s", at, n.Kind, fmt.Sprintf(format, args...)))
	}, &r.cells}
	r.counts[n.Kind]++
	n.Key = cmp.Or(n.Text("name"), fmt.Sprintf("%s%d", n.Kind, r.counts[n.Kind]))
	if r.tree.byKey[n.Key] != nil {
		c.fault("the name %.60q is used twice; each must be unique in the tree", n.Key)
	}
	r.tree.byKey[n.Key], r.tree.Nodes = n, append(r.tree.Nodes, n)
	c.read(w)
	for i, child := range w.Children {
		n.Children = append(n.Children, r.read(child, at.Child(i)))
	}
	return n
}

func (r *reader) failure() error {
	var b strings.Builder
	for i, line := range r.faults {
		if b.Len()+len(line) > maxReport {
			fmt.Fprintf(&b, "… and %d more\n", len(r.faults)-i)
			break
		}
		b.WriteString(line + "\n")
	}
	if len(r.atFault) == 0 {
		return errors.New(b.String() + "The widgets are: " + strings.Join(Names(), ", "))
	}
	b.WriteString(`Props go in "props"; * is required:`)
	for _, kind := range r.atFault {
		usage, _ := Usage(string(kind)) // only a known widget is at fault
		b.WriteString("\n" + usage)
	}
	return errors.New(b.String())
}
