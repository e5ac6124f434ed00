package widget_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/copane/copane/surfaces/widget"
)

func text(body string) string { return node("Text", `"body":"`+body+`"`) }

func card(children ...string) string { return node("Card", `"title":"t"`, children...) }

func deltas(t *testing.T, list ...string) []widget.Delta {
	t.Helper()
	parsed, err := widget.ParseDeltas([]byte("[" + strings.Join(list, ",") + "]"))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestEachOpChangesACopy(t *testing.T) {
	start := card(text("a"), text("b"))
	for delta, want := range map[string]string{
		`{"op":"set_prop","path":[1],"prop":"body","value":{"type":"text","value":"c"}}`: card(text("a"), text("c")),
		`{"op":"set_prop","path":[],"prop":"subtitle","value":"s"}`:                      node("Card", `"title":"t","subtitle":"s"`, text("a"), text("b")),
		`{"op":"append_text","path":[0],"prop":"body","fragment":"more"}`:                card(text("amore"), text("b")),
		`{"op":"replace_widget","path":[0],"widget":` + card() + `}`:                     card(card(), text("b")),
		`{"op":"replace_widget","path":[],"widget":` + text("z") + `}`:                   text("z"),
		`{"op":"append_child","path":[],"child":` + text("c") + `}`:                      card(text("a"), text("b"), text("c")),
		`{"op":"remove_child","path":[],"index":0}`:                                      card(text("b")),
	} {
		w := parse(t, start)
		if got, err := registry(t).Update(w, deltas(t, delta)...); err != nil || !reflect.DeepEqual(got, parse(t, want)) {
			t.Errorf("%s: got %+v, %v", delta, got, err)
		}
		if !reflect.DeepEqual(w, parse(t, start)) {
			t.Errorf("%s altered its input", delta)
		}
	}
}

func TestABatchStopsAtItsFirstErrorAndATransactionKeepsNothing(t *testing.T) {
	const good = `{"op":"append_text","path":[0],"prop":"body","fragment":"!"}`
	for _, c := range []struct {
		delta string
		is    error
		says  string
	}{
		{`{"op":"set_prop","path":[0,3],"prop":"a","value":1}`, widget.ErrPath, "[0 3] fails at step 1"},
		{`{"op":"append_text","path":[],"prop":"subtitle","fragment":"x"}`, widget.ErrNotText, `"subtitle"`},
		{`{"op":"append_text","path":[1],"prop":"data","fragment":"x"}`, widget.ErrNotText, `"data"`},
		{`{"op":"remove_child","path":[],"index":2}`, widget.ErrIndex, "2, where Card at []"},
	} {
		meta := node("Meta", `"data":1`)
		w, batch := parse(t, card(text("a"), meta)), deltas(t, good, c.delta, good)
		got, n, err := w.Apply(batch...)
		if n != 1 || !errors.Is(err, c.is) || !strings.Contains(err.Error(), c.says) || !reflect.DeepEqual(got, parse(t, card(text("a!"), meta))) {
			t.Errorf("%s: %d applied, %v, %+v", c.delta, n, err, got)
		}
		if got, err := registry(t).Update(w, batch...); !errors.Is(err, c.is) || !reflect.DeepEqual(got, w) {
			t.Errorf("%s: a transaction gave %v, %+v", c.delta, err, got)
		}
	}
}

func TestOnlyATransactionRefusesAnInvalidResult(t *testing.T) {
	w, batch := parse(t, text("a")), deltas(t, `{"op":"set_prop","path":[],"prop":"body","value":1}`)
	applied, n, err := w.Apply(batch...)
	if n != 1 || err != nil || len(registry(t).Validate(applied)) != 1 {
		t.Errorf("Apply gave %+v, %d, %v", applied, n, err)
	}
	var errs widget.Errors
	if got, err := registry(t).Update(w, batch...); !errors.As(err, &errs) || errs[0].Kind != widget.WrongPropType || !reflect.DeepEqual(got, w) {
		t.Errorf("Update gave %+v, %v", got, err)
	}
}

func TestDeltasCannotGrowATreePastALimit(t *testing.T) {
	leaf, half := widget.Widget{Name: "Tabs"}, strings.Repeat("x", widget.MaxBytes/2)
	for name, c := range map[string]struct {
		tree  string
		delta widget.Delta
	}{
		"depth": {nested(widget.MaxDepth), widget.Delta{Op: widget.AppendChild, Path: make([]int, widget.MaxDepth-1), Widget: leaf}},
		"nodes": {wide(widget.MaxNodes), widget.Delta{Op: widget.AppendChild, Widget: leaf}},
		"bytes": {text(half), widget.Delta{Op: widget.AppendText, Prop: "body", Fragment: half}},
	} {
		_, err := registry(t).Update(parse(t, c.tree), c.delta)
		wantLimit(t, err, name)
	}
	_, err := widget.ParseDeltas([]byte("[" + strings.Repeat("{},", widget.MaxDeltas) + "{}]"))
	wantLimit(t, err, "deltas")
}

func TestAFaultyDeltaSaysWhatItNeeds(t *testing.T) {
	for delta, want := range map[string]string{
		`{"op":"insert","path":[]}`:                   "use set_prop",
		`{"op":"set_prop","path":"$"}`:                "list of child indexes",
		`{"op":"set_prop","path":[-1]}`:               "list of child indexes",
		`{"op":"set_prop","path":[],"prop":"a"}`:      `"prop" and "value"`,
		`{"op":"append_text","path":[],"prop":"a"}`:   `"fragment"`,
		`{"op":"append_child","path":[]}`:             `"child": a widget is`,
		`{"op":"remove_child","path":[],"index":0.5}`: "whole number",
	} {
		if _, err := widget.ParseDeltas([]byte("[" + delta + "]")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", delta, err)
		}
	}
}
