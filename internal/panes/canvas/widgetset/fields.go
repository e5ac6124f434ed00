package widgetset

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/copane/copane/surfaces/widget"
)

// CheckFields reports a field of a tree that [Normalize] cannot place, and that the parser would skip.
func CheckFields(tree []byte) error {
	var raw any
	_ = json.Unmarshal(Normalize(tree), &raw) // the parser reports what is not JSON
	return checkWidgetFields(raw, widget.Root)
}

// CheckDeltaFields is CheckFields for a list of deltas.
func CheckDeltaFields(deltas []byte) error {
	var list []map[string]any
	_ = json.Unmarshal(NormalizeDeltas(deltas), &list) // the parser reports any other shape
	own := map[widget.Op][]string{
		widget.SetProp: {"prop", "value"}, widget.AppendText: {"prop", "fragment"},
		widget.ReplaceWidget: {"widget"}, widget.AppendChild: {"child"}, widget.RemoveChild: {"index"},
	}
	for i, delta := range list {
		op, _ := delta["op"].(string)
		fields, known := own[widget.Op(op)]
		if !known {
			continue
		}
		for _, field := range slices.Sorted(maps.Keys(delta)) {
			var err error
			switch {
			case field == "op", field == "path", delta[field] == nil:
			case !slices.Contains(fields, field):
				err = fmt.Errorf("%s has no field %.60q; it takes %q", op, field, fields)
			case field == "widget", field == "child":
				err = checkWidgetFields(delta[field], widget.Path(field))
			}
			if err != nil {
				return fmt.Errorf("deltas[%d]: %w", i, err)
			}
		}
	}
	return nil
}

func checkWidgetFields(raw any, at widget.Path) error {
	fields, _ := raw.(map[string]any)
	props, _ := fields["props"].(map[string]any)
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		switch {
		case field == "name", field == "props", field == "children":
		case field == "type" && reflect.DeepEqual(fields[field], fields["name"]):
		case !reflect.DeepEqual(fields[field], props[field]):
			return fmt.Errorf(`%s: a widget has no field %.60q; it takes "name", "props" and "children"`, at, field)
		}
	}
	children, _ := fields["children"].([]any)
	for i, child := range children {
		if err := checkWidgetFields(child, at.Child(i)); err != nil {
			return err
		}
	}
	return nil
}
