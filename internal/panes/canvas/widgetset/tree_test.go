package widgetset

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/copane/copane/surfaces/widget"
)

func read(t *testing.T, text string) (*Tree, error) {
	t.Helper()
	w, err := widget.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return Read(w)
}

func TestWhatPropsHoldIsChecked(t *testing.T) {
	for text, want := range map[string]string{
		`"Table","props":{"columns":["a","b"],"rows":[[1,2],[1]]}`:         "rows[1] has 1 cells for 2 columns",
		`"Table","props":{"columns":["a"],"rows":[{"b":1}]}`:               `rows[0] has "b", which is not a column`,
		`"Table","props":{"columns":["a"],"rows":[[[1]]]}`:                 "rows[0] has a cell that is not text",
		`"Table","props":{"columns":["a"],"rows":[1,1,1,1,1,1,1]}`:         "2 more of rows are wrong too",
		`"Table","props":{"columns":[],"rows":[]}`:                         "limit on columns",
		`"KeyValue","props":{"items":["a"]}`:                               "must be [key, value]",
		`"Checklist","props":{"items":[{"text":"a","status":"finished"}]}`: "unknown status",
		`"Checklist","props":{"items":[{"text":"a","done":true}]}`:         "{text, status}",
		`"BarChart","props":{"labels":["a"],"values":[1,2]}`:               "2 values for 1 labels",
		`"Sparkline","props":{"values":["1"]}`:                             "values[0] must be a number",
		`"LineChart","props":{"series":[[1]]}`:                             "series[0] must be {name, values}",
		`"MultiSelect","props":{"name":"a","options":["x"],"value":[[]]}`:  "must be text",
		`"MultiSelect","props":{"name":"a","options":[]}`:                  "options is empty",
		`"Progress","props":{"value":1,"max":0}`:                           "max must be above 0",
		`"Progress","props":{"value":0.4}`:                                 "needs max",
		`"Badge","props":{"label":"a","tone":"pink"}`:                      `no tone "pink"`,
		`"Diff"`:                         "either before and after, or patch",
		`"FileLink","props":{"path":""}`: "path is empty",
		`"Tabel"`:                        `did you mean "Table"?`,
		`"Form","props":{"on_submit":{"id":"` + strings.Repeat("x", 2000) + `"}}`: "limit of 2000 bytes",
	} {
		if _, err := read(t, `{"name":`+text+`}`); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %s", text, err, want)
		}
	}
}

func TestFaultsOfBothSortsComeInOneAnswer(t *testing.T) {
	_, err := read(t, `{"name":"Card","children":[{"name":"Input","props":{"name":"a"}},{"name":"Input","props":{"name":"a","size":1}}]}`)
	want := `missing_prop at $: Card needs the prop "title"
extra_prop at $.children[1]: Input has no prop "size"
bad_value at $.children[1]: Input: the name "a" is used twice`
	if err == nil || !strings.HasPrefix(err.Error(), want) || !strings.Contains(err.Error(), "\nInput(name* label") {
		t.Errorf("got %v", err)
	}
}

func TestAFloodOfFaultsIsCounted(t *testing.T) {
	_, err := read(t, `{"name":"Row","children":[`+strings.Repeat(`{"name":"Text"},`, 5000)+`{"name":"Text"}]}`)
	if err == nil || len(err.Error()) > 19_000 || !strings.Contains(err.Error(), "more\n") {
		t.Errorf("got %.100v", err)
	}
}

func TestASelectionFollowsItsRow(t *testing.T) {
	table := func(rows string) *Tree {
		tree, err := read(t, `{"name":"Table","props":{"columns":["job","state"],"rows":`+rows+`}}`)
		if err != nil {
			t.Fatal(err)
		}
		return tree
	}
	old := table(`[["a","run"],{"job":"b","state":"run"}]`)
	for rows, want := range map[string]string{
		`[["new","run"],["a","run"],["b","run"]]`: `{"Table1":[["b","run"]]}`,
		`[["b","done"],["a","run"]]`:              `{"Table1":[["b","done"]]}`,
		`[["a","run"],["c","run"]]`:               `{}`,
		`[["b","x"],["b","y"]]`:                   `{}`,
	} {
		next := table(rows)
		if got, _ := json.Marshal(next.Values(State{"Table1": {Chosen: []int{1}}}.Carry(old, next))); string(got) != want {
			t.Errorf("%s: got %s", rows, got)
		}
	}
}

func TestTablesAreBoundedByTheirCellsAndNames(t *testing.T) {
	table := func(columns string, rows int) string {
		return `{"name":"Table","props":{"columns":[` + columns + `],"rows":[{}` + strings.Repeat(",{}", rows-1) + `]}}`
	}
	half := table(strings.Repeat(`"a",`, 49)+`"b"`, maxCells/100)
	for text, want := range map[string]string{
		half + "," + half:                                      "<nil>",
		half + "," + half + "," + table(`"a"`, 1):              "the limit on the cells of a tree's tables is 1000000",
		table(`"`+strings.Repeat("é", maxColumnName)+`"`, 1):   "<nil>",
		table(`"`+strings.Repeat("é", maxColumnName+1)+`"`, 1): "columns[0] is over the limit of 200 characters",
	} {
		if _, err := read(t, `{"name":"Column","children":[`+text+`]}`); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAValueThatIsNotAmongTheOptionsShowsAndIsSentBack(t *testing.T) {
	for text, want := range map[string]string{
		`"Select","props":{"name":"a","options":["x"],"value":"y"}`:                "[[x] [y]] map[a:y]",
		`"MultiSelect","props":{"name":"a","options":["x"],"value":["y","x","y"]}`: "[[x] [y]] map[a:[x y]]",
	} {
		tree, err := read(t, `{"name":`+text+`}`)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(tree.Find("a").Items, tree.Values(nil)); got != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
}
