package widgetset

import (
	"reflect"
	"strings"
	"testing"

	"github.com/copane/copane/surfaces/widget"
)

func TestSlipsOfShapeAreMended(t *testing.T) {
	const card = `{"name":"Card","props":{"title":"a"},"children":[{"name":"Text","props":{"body":"<b>"}}]}`
	for slip, want := range map[string]string{
		`{"type":"Card","props":{"title":"a"},"children":[{"type":"Text","props":{"body":"<b>"}}]}`: card,
		`{"name":"Card","props":{"title":"a","children":[{"name":"Text","props":{"body":"<b>"}}]}}`: card,
		`{"name":"Card","id":"x","title":"a","children":[{"name":"Text","body":"<b>"}]}`:            card,
		`{"name":"Card","title":"b","props":{"title":"a"},"children":["<b>"]}`:                      card,
		`{"name":"Row","props":null,"children":null}`:                                               `{"name":"Row","props":{}}`,
		`{"type":"Input","name":"mail","required":true}`:                                            `{"name":"Input","props":{"name":"mail","required":true}}`,
	} {
		tree, err := read(t, string(Normalize([]byte(slip))))
		if err != nil {
			t.Errorf("%s: %v", slip, err)
		} else if got, _ := tree.Source.Compact(); string(got) != want {
			t.Errorf("%s: got %s", slip, got)
		}
	}
}

func TestASlipOfShapeHidesNoOtherFault(t *testing.T) {
	_, err := read(t, string(Normalize([]byte(`{"name":"Column","props":{"children":[
		{"props":{}},{"name":"Progress","value":"4"},{"name":"Row","items":["a"]},{"type":"Button","label":"a","on_click":"go"}]}}`))))
	for _, want := range []string{
		`$.children[0]: there is no widget ""; a widget is {"name"`, `$.children[1]: "value" of Progress must be number`,
		`$.children[2]: Row has no prop "items"`, `must be action, not text; an action is {"id"`,
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("no %s in: %v", want, err)
		}
	}
}

func TestADeltaAtTheWrongPathIsShownTheRightOne(t *testing.T) {
	tree, _ := read(t, `{"name":"Card","props":{"title":"a"},"children":[{"name":"Row","children":[{"name":"Checklist","props":{"items":["a"]}}]}]}`)
	for _, path := range [][]int{{}, {1}} {
		_, err := tree.Update([]widget.Delta{{Op: widget.SetProp, Path: path, Prop: "done", Value: widget.Number(1)}})
		if err == nil || !strings.HasSuffix(err.Error(), "Its paths: [] Card, [0] Row, [0,0] Checklist") {
			t.Errorf("%v: got %v", path, err)
		}
	}
}

func TestTheWidgetsInDeltasAreMended(t *testing.T) {
	deltas, err := widget.ParseDeltas(NormalizeDeltas([]byte(`[{"op":"append_child","path":[],"child":{"type":"Text","body":"a"}}]`)))
	if err != nil || deltas[0].Widget.Name != "Text" || deltas[0].Widget.Props["body"] != widget.Text("a") {
		t.Errorf("got %+v, %v", deltas, err)
	}
}

func TestAWidgetWithoutATitleIsNamedForWhatItShows(t *testing.T) {
	for text, want := range map[string]string{
		`{"name":"Column"}`: "Column",
		`{"name":"Column","children":[{"name":"Row","children":[{"name":"List","props":{"items":[]}}]}]}`: "List",
		`{"name":"Row","children":[{"name":"Table","props":{"title":"Slow","columns":["a"],"rows":[]}}]}`: "Slow",
	} {
		if tree, err := read(t, text); err != nil || tree.Title() != want {
			t.Errorf("%s is not named %s: %v", text, want, err)
		}
	}
}

func FuzzMendKeepsAValidTreeValid(f *testing.F) {
	f.Add(`{"name":"Card","props":{"title":"a"},"children":[{"name":"Row"}]}`)
	f.Add(`{"type":"Row","props":{"children":["a",null,{"props":[]}]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		NormalizeDeltas([]byte(text))
		Normalize([]byte(text))
		w, err := widget.Parse([]byte(text))
		if err == nil {
			_, err = Read(w)
		}
		if data, _ := w.Compact(); err == nil && string(Normalize(data)) != string(data) {
			t.Errorf("%s became %s", data, Normalize(data))
		}
	})
}

func TestALongIDInACellKeepsItsDigits(t *testing.T) {
	const id = "9007199254740993"
	for _, cell := range []string{id, `{"type":"number","value":` + id + `}`} {
		rows, want := `[[`+cell+`,7]]`, widget.List{widget.List{widget.Text(id), widget.Number(7)}}
		table, err := widget.Parse(Normalize([]byte(`{"name":"Table","props":{"columns":["a","b"],"rows":` + rows + `}}`)))
		if err != nil || !reflect.DeepEqual(table.Props["rows"], want) {
			t.Errorf("got %v, %v", table.Props["rows"], err)
		}
		update := `[{"op":"set_prop","path":[],"prop":"rows","value":` + rows + `}]`
		deltas, err := widget.ParseDeltas(NormalizeDeltas([]byte(update)))
		if err != nil || !reflect.DeepEqual(deltas[0].Value, want) {
			t.Errorf("got %v, %v", deltas, err)
		}
	}
}
