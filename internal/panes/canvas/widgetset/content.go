package widgetset

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/copane/copane/internal/text/diff"
	"github.com/copane/copane/surfaces/widget"
)

const (
	maxSeries  = 4
	maxColumns = 64
	// A narrow table repeats the names of its columns in every row.
	maxColumnName = 200
	// maxCells covers all the tables of a tree. Its size does not, as a row that
	// is an object need not spell out its cells.
	maxCells = 1_000_000
	// maxAction keeps what a press sends short enough for the user to read.
	maxAction = 2_000
	// faultsListed is how many faulty items of one list are named.
	faultsListed = 5
)

// A Status is how far an item of a Checklist has come.
type Status string

// The statuses.
const (
	Todo    Status = "todo"
	Active  Status = "active"
	Done    Status = "done"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// content reads what a node's props hold. A prop that is missing or of the
// wrong type counts as empty, since the registry has reported that.
type content struct {
	*Node
	fault func(format string, args ...any)
	cells *int // in the tree's tables so far
}

func (c content) read(w widget.Widget) {
	switch c.Kind {
	case Text, Badge:
		if tone := c.Text("tone"); !slices.Contains([]string{"", "info", "good", "warn", "bad", "muted"}, tone) {
			c.fault("there is no tone %.60q", tone)
		}
	case Tabs:
		c.tabs(w.Children)
	case Diff:
		c.diff()
	case List:
		c.Items = c.texts("items")
	case Table:
		c.table()
	case KeyValue:
		c.each("items", c.pair)
	case Checklist:
		c.each("items", c.task)
	case Progress:
		if c.Number("max", 1) <= 0 {
			c.fault("max must be above 0")
		} else if value := c.Number("value", 0); c.props["max"] == nil && value > 0 && value < 1 {
			c.fault("a value under 1 needs max: 1 for a fraction, or 100 for a percentage")
		}
	case BarChart, Sparkline, LineChart:
		c.chart()
	case Input:
		c.initial.Text = c.Text("value")
	case Select, MultiSelect:
		c.options()
	case Checkbox:
		c.Items = [][]string{{c.Text("label")}}
		if c.Bool("value") {
			c.initial.Chosen = []int{0}
		}
	case Button:
		c.action("on_click")
	case Form:
		c.action("on_submit")
	case FileLink:
		if c.props["path"] == widget.Text("") {
			c.fault("path is empty")
		}
	}
}

// each reads the items of a list prop. read returns what is wrong with one, or "".
func (c content) each(prop string, read func(widget.Value) string) {
	list, _ := c.props[prop].(widget.List)
	faults := 0
	for i, item := range list {
		if problem := read(item); problem != "" {
			faults++
			if faults <= faultsListed {
				c.fault("%s[%d] %s", prop, i, problem)
			}
		}
	}
	if faults > faultsListed {
		c.fault("%d more of %s are wrong too", faults-faultsListed, prop)
	}
}

// FormatNumber writes a number in full, unless it is very large or small.
func FormatNumber(n float64) string {
	if size := math.Abs(n); size >= 1e16 || size != 0 && size < 1e-6 {
		return strconv.FormatFloat(n, 'g', -1, 64)
	}
	return strconv.FormatFloat(n, 'f', -1, 64)
}

func cell(v widget.Value) (text string, ok bool) {
	switch v := v.(type) {
	case widget.Text:
		return string(v), true
	case widget.Number:
		return FormatNumber(float64(v)), true
	case widget.Bool:
		return strconv.FormatBool(bool(v)), true
	}
	return "", v == nil
}

func (c content) texts(prop string) (items [][]string) {
	c.each(prop, func(v widget.Value) string {
		text, ok := cell(v)
		items = append(items, []string{text})
		return unless(ok, "must be text or a number")
	})
	return items
}

func unless(ok bool, problem string) string {
	if ok {
		return ""
	}
	return problem
}

func (c content) addRow(values widget.List) string {
	cells := make([]string, len(values))
	for i, v := range values {
		var ok bool
		if cells[i], ok = cell(v); !ok {
			return "has a cell that is not text, a number, a bool or null"
		}
	}
	c.Items = append(c.Items, cells)
	return ""
}

func (c content) table() {
	c.Columns = slices.Concat(c.texts("columns")...)
	if len(c.Columns) == 0 || len(c.Columns) > maxColumns {
		if _, isList := c.props["columns"].(widget.List); isList {
			c.fault("the limit on columns is 1 to %d, and it has %d", maxColumns, len(c.Columns))
		}
		return
	}
	if i := slices.IndexFunc(c.Columns, func(name string) bool { return utf8.RuneCountInString(name) > maxColumnName }); i >= 0 {
		c.fault("columns[%d] is over the limit of %d characters", i, maxColumnName)
	}
	rows, _ := c.props["rows"].(widget.List)
	*c.cells += len(rows) * len(c.Columns)
	if *c.cells > maxCells {
		c.fault("the limit on the cells of a tree's tables is %d; send fewer rows", maxCells)
		return
	}
	c.each("rows", func(v widget.Value) string {
		row, isList := v.(widget.List)
		if record, ok := v.(widget.Object); ok {
			for _, name := range slices.Sorted(maps.Keys(record)) {
				if !slices.Contains(c.Columns, name) {
					return fmt.Sprintf("has %.60q, which is not a column", name)
				}
			}
			for _, name := range c.Columns {
				row = append(row, record[name])
			}
		} else if !isList {
			return "must be a list of cells"
		}
		if len(row) != len(c.Columns) {
			return fmt.Sprintf("has %d cells for %d columns", len(row), len(c.Columns))
		}
		return c.addRow(row)
	})
}

func (c content) pair(v widget.Value) string {
	pair, _ := v.(widget.List)
	if named, ok := v.(widget.Object); ok && named["key"] != nil {
		pair = widget.List{named["key"], named["value"]}
	}
	if len(pair) != 2 {
		return "must be [key, value]"
	}
	return c.addRow(pair)
}

func (c content) task(v widget.Value) string {
	status := Todo
	if done := c.Number("done", -1); float64(len(c.Items)+1) <= done {
		status = Done
	} else if float64(len(c.Items)) <= done {
		status = Active
	}
	if item, ok := v.(widget.Object); ok {
		v = item["text"]
		if item["status"] != nil {
			text, _ := item["status"].(widget.Text)
			status = Status(text)
		} else if len(item) > 1 {
			v = nil
		}
	}
	text, isText := v.(widget.Text)
	c.Items, c.Statuses = append(c.Items, []string{string(text)}), append(c.Statuses, status)
	if !isText {
		return "must be text, or {text, status}"
	}
	return unless(slices.Contains([]Status{Todo, Active, Done, Failed, Skipped}, status), "has an unknown status")
}

func (c content) tabs(children []widget.Widget) {
	for _, child := range children {
		title, _ := child.Props["title"].(widget.Text)
		c.Items = append(c.Items, []string{string(title)})
	}
	if len(children) > 0 {
		c.initial.Chosen = []int{min(c.Int("active"), len(children)-1)}
	}
}

func (c content) diff() {
	_, hasPatch := c.props["patch"]
	if hasSides := c.props["before"] != nil || c.props["after"] != nil; hasSides == hasPatch {
		c.fault("give either before and after, or patch")
	} else if hasSides {
		c.Change = diff.Compare(endLine(c.Text("before")), endLine(c.Text("after")))
	}
}

// endLine adds a final newline, so that a snippet's diff has no note about a missing one.
func endLine(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

func (c content) chart() {
	c.Items = c.texts("labels")
	if c.Kind == LineChart {
		c.each("series", c.line)
		if len(c.Series) > maxSeries {
			c.fault("the limit on series is %d, and it has %d", maxSeries, len(c.Series))
		}
		return
	}
	var values []float64
	c.each("values", func(v widget.Value) string {
		n, ok := v.(widget.Number)
		values = append(values, float64(n))
		return unless(ok, "must be a number")
	})
	c.Series = []Series{{Values: values}}
	_, hasLabels := c.props["labels"].(widget.List)
	if _, hasValues := c.props["values"].(widget.List); hasLabels && hasValues && len(values) != len(c.Items) {
		c.fault("there are %d values for %d labels", len(values), len(c.Items))
	}
}

func (c content) line(v widget.Value) string {
	fields, _ := v.(widget.Object)
	name, _ := fields["name"].(widget.Text)
	list, ok := fields["values"].(widget.List)
	series := Series{Name: string(name)}
	for _, item := range list {
		n, isNumber := item.(widget.Number)
		series.Values, ok = append(series.Values, float64(n)), ok && isNumber
	}
	c.Series = append(c.Series, series)
	return unless(ok, "must be {name, values}, and every value a number")
}

func (c content) options() {
	c.Items = c.texts("options")
	if list, ok := c.props["options"].(widget.List); ok && len(list) == 0 {
		c.fault("options is empty")
	}
	positions := map[string]int{}
	for i, item := range c.Items {
		positions[item[0]] = i
	}
	choose := func(v widget.Value) string {
		text, isText := cell(v)
		if !isText {
			return "must be text or a number"
		}
		i, listed := positions[text]
		if !listed { // it becomes an option, so that it shows and is sent back
			i, positions[text] = len(c.Items), len(c.Items)
			c.Items = append(c.Items, []string{text})
		}
		c.initial.Chosen = append(c.initial.Chosen, i)
		return ""
	}
	if c.Kind == MultiSelect {
		c.each("value", choose)
	} else if c.Text("value") != "" {
		choose(c.props["value"])
	}
	c.initial.Chosen = slices.Compact(slices.Sorted(slices.Values(c.initial.Chosen)))
}

func (c content) action(prop string) {
	c.Action, _ = c.props[prop].(widget.Action)
	if data, _ := json.Marshal(c.Action); len(data) > maxAction { // what was read from JSON encodes
		c.fault("%s is over the limit of %d bytes; send an id in place of the data", prop, maxAction)
	}
}
