package widget_test

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/copane/copane/surfaces/widget"
)

func TestValuesAreReadTaggedOrPlain(t *testing.T) {
	one := widget.Number(1)
	for text, want := range map[string]widget.Value{
		`null`: nil, `{"type":"null"}`: nil, `{"type":"null","value":null}`: nil,
		`false`: widget.Bool(false), `{"type":"bool","value":false}`: widget.Bool(false),
		`1`: one, `{"type":"number","value":1.0}`: one,
		`""`: widget.Text(""), `{"type":"text","value":"hi"}`: widget.Text("hi"),

		`[1,"a"]`: widget.List{one, widget.Text("a")},
		`{"type":"list","value":[{"type":"number","value":1},"a"]}`: widget.List{one, widget.Text("a")},
		`{"k":1}`: widget.Object{"k": one},
		`{"type":"object","value":{"k":{"type":"number","value":1}}}`: widget.Object{"k": one},

		`{"id":"go"}`:                           widget.Action{ID: "go"},
		`{"id":"go","payload":[1]}`:             widget.Action{ID: "go", Payload: widget.List{one}},
		`{"type":"action","value":{"id":"go"}}`: widget.Action{ID: "go"},
		`{"type":"action","value":{"id":"go","payload":{"type":"number","value":1}}}`: widget.Action{ID: "go", Payload: one},

		// Plain data that only looks like the protocol stays data.
		`{"type":"deploy","value":1}`:                                    widget.Object{"type": widget.Text("deploy"), "value": one},
		`[{"type":"text","value":1}]`:                                    widget.List{widget.Object{"type": widget.Text("text"), "value": one}},
		`[{"id":"a"}]`:                                                   widget.List{widget.Object{"id": widget.Text("a")}},
		`{"type":"object","value":{"id":"a"}}`:                           widget.Object{"id": widget.Text("a")},
		`{"type":"list","value":[{"type":"action","value":{"id":"a"}}]}`: widget.List{widget.Action{ID: "a"}},
	} {
		w := parse(t, node("A", `"p":`+text))
		if got := w.Props["p"]; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %#v", text, got)
		}
		checkRoundTrips(t, w)
	}
}

func checkRoundTrips(t *testing.T, w widget.Widget) {
	t.Helper()
	for _, write := range []func() ([]byte, error){w.MarshalJSON, w.Compact} {
		data, err := write()
		if err != nil {
			t.Fatal(err)
		}
		if again := parse(t, string(data)); !reflect.DeepEqual(again, w) {
			t.Errorf("%s came back as %#v", data, again)
		}
	}
}

func TestTheWrittenFormIsCanonical(t *testing.T) {
	var w widget.Widget
	if err := json.Unmarshal([]byte(`{"name":"A","other":1,"props":{"z":42,"a":{"id":"x"},"N":null},"children":[{"name":"B","children":[]}]}`), &w); err != nil {
		t.Fatal(err)
	}
	got, _ := json.Marshal(w)
	want := `{"name":"A","props":{"N":{"type":"null"},"a":{"type":"action","value":{"id":"x","payload":null}},` +
		`"z":{"type":"number","value":42.0}},"children":[{"name":"B","props":{}}]}`
	if string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestWhatIsNotATreeIsRefusedWithItsPlace(t *testing.T) {
	for text, want := range map[string]string{
		`{"name":`:                     "not valid JSON",
		`[]`:                           `$: a widget is an object with a "name"`,
		`{"name":"A","props":null}`:    `$: "props" must be`,
		`{"name":"A","children":null}`: `$: "children" must be`,
		node("A", "", `"text"`):        "$.children[0]: a widget is",
		node("A", `"p":{"type":"text","value":1}`):                             `$: prop "p": a value tagged text holds number`,
		node("A", `"p":{"type":"action","value":{}}`):                          `needs an "id"`,
		node("A", `"p":{"type":"list","value":[{"type":"date","value":"x"}]}`): `no type "date"`,
	} {
		if _, err := widget.Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func nested(depth int) string {
	return strings.Repeat(`{"name":"Tabs","children":[`, depth) + strings.Repeat("]}", depth)
}

func wide(nodes int) string {
	return node("Card", `"title":""`, strings.Repeat(`{"name":"Tabs"},`, nodes-2)+`{"name":"Tabs"}`)
}

func deepValue(depth int) string {
	return node("A", `"p":`+strings.Repeat("[", depth)+strings.Repeat("]", depth))
}

func wantLimit(t *testing.T, err error, name string) {
	t.Helper()
	var limit *widget.LimitError
	if !errors.As(err, &limit) || limit.Limit != name || !strings.Contains(err.Error(), name) {
		t.Errorf("got %v, want the limit on %s", err, name)
	}
}

func TestLimitsAreRefusedByName(t *testing.T) {
	for _, text := range []string{nested(widget.MaxDepth), wide(widget.MaxNodes), deepValue(widget.MaxDepth), node("A", `"p":"\"`+strings.Repeat("[", 999)+`"`)} {
		checkRoundTrips(t, parse(t, text))
	}
	for text, name := range map[string]string{
		nested(widget.MaxDepth + 1): "depth", nested(50_000): "depth", deepValue(widget.MaxDepth + 1): "depth",
		wide(widget.MaxNodes + 1):                                   "nodes",
		node("A", `"p":"`+strings.Repeat("x", widget.MaxBytes)+`"`): "bytes",
	} {
		_, err := widget.Parse([]byte(text))
		wantLimit(t, err, name)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(node("Card", `"title":{"type":"text","value":"a"}`, node("Button", `"on_click":{"id":"a","payload":{"type":"null"}}`)),
		`[{"op":"set_prop","path":[0],"prop":"label","value":[1,{"a":null}]},{"op":"remove_child","path":[],"index":0}]`)
	f.Add(node("Text", `"body":"a"`), `[{"op":"append_text","path":[],"prop":"body","fragment":"b"},{"op":"append_child","path":[],"child":{"name":"A"}}]`)
	r := registry(f)
	f.Fuzz(func(t *testing.T, tree, changes string) {
		w, err := widget.Parse([]byte(tree))
		if err != nil {
			return
		}
		checkRoundTrips(t, w)
		deltas, _ := widget.ParseDeltas([]byte(changes))
		next, err := r.Update(w, deltas...)
		if !reflect.DeepEqual(w, parse(t, tree)) || err != nil && !reflect.DeepEqual(next, w) {
			t.Error("the tree was altered")
		}
		checkRoundTrips(t, next)
	})
}
