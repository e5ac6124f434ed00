// Package widgetset is the widgets that copane offers an agent: their schemas,
// what their props must hold, and what the user has entered in them.
package widgetset

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/copane/copane/internal/text/suggest"
	"github.com/copane/copane/surfaces/widget"
)

// A Kind is the name of a widget.
type Kind string

// The widgets.
const (
	Card        Kind = "Card"
	Row         Kind = "Row"
	Column      Kind = "Column"
	Tabs        Kind = "Tabs"
	Tab         Kind = "Tab"
	Text        Kind = "Text"
	Markdown    Kind = "Markdown"
	Code        Kind = "Code"
	Diff        Kind = "Diff"
	List        Kind = "List"
	Table       Kind = "Table"
	KeyValue    Kind = "KeyValue"
	Badge       Kind = "Badge"
	Progress    Kind = "Progress"
	Checklist   Kind = "Checklist"
	BarChart    Kind = "BarChart"
	LineChart   Kind = "LineChart"
	Sparkline   Kind = "Sparkline"
	Form        Kind = "Form"
	Input       Kind = "Input"
	Select      Kind = "Select"
	MultiSelect Kind = "MultiSelect"
	Checkbox    Kind = "Checkbox"
	Button      Kind = "Button"
	FileLink    Kind = "FileLink"
)

// An entry is the one declaration of a widget. Its props are written as a model
// reads them: "*" marks a required one, and the shape after ":" gives the type,
// which is text where there is none. The index leaves out those after "|".
type entry struct {
	kind     Kind
	props    string
	children string // "", "…" for any, or the one kind allowed
	about    string
}

var catalog = [...]entry{
	{Card, "title* | subtitle", "…", "A titled box. At the root, its title names the whole widget."},
	{Row, "", "…", "Children side by side; they wrap or stack where there is no room."},
	{Column, "", "…", "Children one under another."},
	{Tabs, "| active:n", "Tab", "Shows one Tab at a time. active is the index of the first to show."},
	{Tab, "title*", "…", "One page of Tabs."},
	{Text, "body* | tone", "", "Wrapped text. tone is info, good, warn, bad or muted."},
	{Markdown, "body*", "", "Rendered Markdown."},
	{Code, "body* language | title start_line:n", "", "Source code, with line numbers if start_line is given."},
	{Diff, "path before after | patch", "", "A change to look at; it is not applied. Give before and after, or a unified patch."},
	{List, "items*:[text] | title name single:bool numbered:bool", "", "Items that the user can select, several unless single. The selection is the value called name."},
	{Table, "columns*:[text] rows*:[[cell]] | title name single:bool", "",
		"Rows that the user can sort and select, several unless single. A row is a list of cells, or an object keyed by column. The selection is the value called name."},
	{KeyValue, "items*:[[key,value]] | title", "", "Labelled values."},
	{Badge, "label* tone", "", "A short status. tone is info, good, warn, bad or muted."},
	{Progress, "value*:n max:n label", "", "A bar. max is 100 unless given."},
	{Checklist, "items*:[text] done:n | title", "",
		"A plan. The first done items are ticked and the next is under way. An item may be {text,status}, with status todo, active, done, failed or skipped."},
	{BarChart, "labels*:[text] values*:[n] | title unit", "", "A bar for each label."},
	{LineChart, "series*:[{name,values}] labels:[text] | title unit", "", "One to four lines. labels name the points along the x axis."},
	{Sparkline, "values*:[n] label", "", "A trend on one line."},
	{Form, "on_submit*:{id,payload} | title submit_label", "…", "Inputs, with a button of its own that sends their values."},
	{Input, "name* label value required:bool | placeholder", "", "One line of text. name is unique in the tree."},
	{Select, "name* options*:[text] label | value required:bool", "", "One of the options. value is the one chosen at first."},
	{MultiSelect, "name* options*:[text] label | value:[text] required:bool", "", "Any of the options. value lists those chosen at first."},
	{Checkbox, "name* label* | value:bool required:bool", "", "Yes or no."},
	{Button, "label* on_click*:{id,payload}", "", "Sends its action, and every value in the tree, as the user's turn. It runs nothing."},
	{FileLink, "path* line:n | end_line:n label", "", "Opens a file in the viewer."},
}

func (e entry) schema() widget.Schema {
	s := widget.Schema{Name: string(e.kind), Description: e.about, Props: map[string]widget.Prop{}}
	for field := range strings.FieldsSeq(strings.Replace(e.props, "|", "", 1)) {
		name, shape, _ := strings.Cut(field, ":")
		name, required := strings.CutSuffix(name, "*")
		s.Props[name] = widget.Prop{Type: typeOfShape(shape), Required: required}
	}
	if e.children == "…" {
		s.Children.Kind = widget.AnyChildren
	} else if e.children != "" {
		s.Children = widget.Children{Kind: widget.OnlyOf, Names: []string{e.children}}
	}
	return s
}

func typeOfShape(shape string) widget.Type {
	switch {
	case shape == "":
		return widget.TypeText
	case shape == "n":
		return widget.TypeNumber
	case shape == "bool":
		return widget.TypeBool
	case shape[0] == '[':
		return widget.TypeList
	}
	return widget.TypeAction
}

func (e entry) signature(props string) string {
	text := string(e.kind)
	if fields := strings.Fields(props); len(fields) > 0 {
		text += "(" + strings.Join(fields, " ") + ")"
	}
	if e.children != "" {
		text += "[" + e.children + "]"
	}
	return text
}

func (e entry) usage() string {
	return e.signature(strings.Replace(e.props, "|", "", 1)) + " " + e.about
}

var registry = sync.OnceValue(func() *widget.Registry {
	r := &widget.Registry{}
	for _, e := range catalog {
		r.Add(e.schema())
	}
	return r
})

// Names lists the widgets.
func Names() []string { return slices.Sorted(maps.Keys(registry().Widgets)) }

// Index names every widget and its main props on one line.
func Index() string {
	signatures := make([]string, len(catalog))
	for i, e := range catalog {
		main, _, _ := strings.Cut(e.props, "|")
		signatures[i] = e.signature(main)
	}
	return strings.Join(signatures, " ")
}

// Usage gives all the props of a widget and what it does, on one line.
func Usage(name string) (string, error) {
	for _, e := range catalog {
		if strings.EqualFold(string(e.kind), name) {
			return e.usage(), nil
		}
	}
	return "", fmt.Errorf("there is no widget %.60q; %s", name, suggest.Hint(name, Names()))
}
