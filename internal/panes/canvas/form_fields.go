package canvas

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/mail"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/copane/copane/internal/panes/canvas/widgetset"
)

const (
	maxFields  = 100
	maxOptions = 1_000 // of one field
)

// A field is one property of a form's schema.
type field struct {
	*jsonschema.Schema
	name, key string
	required  bool
	options   []any
	titles    []string // of the options
}

// fieldsOf lists the required fields first.
func fieldsOf(data json.RawMessage) ([]field, error) {
	var schema jsonschema.Schema
	if err := json.Unmarshal(data, &schema); err != nil {
		return nil, fmt.Errorf("the form's schema cannot be read: %w", err)
	}
	if len(schema.Properties) > maxFields {
		return nil, fmt.Errorf("a form may have at most %d fields", maxFields)
	}
	var required, optional []field
	for i, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		f := field{Schema: cmp.Or(schema.Properties[name], &jsonschema.Schema{}), name: name, key: fmt.Sprint("field", i)}
		if err := f.readOptions(); err != nil {
			return nil, err
		}
		f.required = slices.Contains(schema.Required, name)
		if f.required {
			required = append(required, f)
		} else {
			optional = append(optional, f)
		}
	}
	return append(required, optional...), nil
}

func (f *field) readOptions() error {
	add := func(option any, title string) {
		title = cmp.Or(title, fmt.Sprint(option))
		if slices.Contains(f.titles, title) {
			title += fmt.Sprintf(" (%v)", option)
		}
		f.options, f.titles = append(f.options, option), append(f.titles, title)
	}
	from := cmp.Or(f.Items, f.Schema)
	if len(from.Enum)+len(from.OneOf)+len(from.AnyOf) > maxOptions {
		return fmt.Errorf("a field of a form may have at most %d choices", maxOptions)
	}
	names, _ := from.Extra["enumNames"].([]any)
	for i, option := range from.Enum {
		title := ""
		if i < len(names) {
			title, _ = names[i].(string)
		}
		add(option, title)
	}
	for _, titled := range slices.Concat(from.OneOf, from.AnyOf) {
		if titled != nil && titled.Const != nil {
			add(*titled.Const, titled.Title)
		}
	}
	return nil
}

func (f field) label() string { return cmp.Or(strings.TrimSpace(f.Title), f.name, f.key) }

// A part is a widget in its plain JSON form.
type part struct {
	Name     widgetset.Kind `json:"name"`
	Props    props          `json:"props,omitempty"`
	Children []part         `json:"children,omitempty"`
}

type props map[string]any

func formTree(asker, message string, fields []field) (*widgetset.Tree, error) {
	button := func(label, id string) part {
		return part{Name: widgetset.Button, Props: props{"label": label, "on_click": props{"id": id}}}
	}
	form := part{Name: widgetset.Form, Props: props{"submit_label": "Accept", "on_submit": props{"id": acceptID}}}
	for _, f := range fields {
		form.Children = append(form.Children, f.input())
	}
	data, err := json.Marshal(part{Name: widgetset.Card, Props: props{"title": asker + " asks"}, Children: []part{
		{Name: widgetset.Text, Props: props{"tone": "muted", "body": "Your answers go to " + asker + ". The agent sees only what that tells it."}},
		{Name: widgetset.Text, Props: props{"body": message}},
		form,
		{Name: widgetset.Row, Children: []part{button("Decline", declineID), button("Cancel", cancelID)}},
	}})
	if err != nil {
		return nil, err
	}
	return widgetset.Parse(data)
}

func (f field) input() part {
	p := part{Name: widgetset.Input, Props: props{"name": f.key, "label": f.label(), "required": f.required}}
	if f.Description != "" {
		p.Props["label"] = f.label() + ": " + f.Description
	}
	var initial any
	_ = json.Unmarshal(f.Default, &initial) // with none it stays nil
	switch {
	case f.Type == "boolean":
		// A box that is not ticked is an answer too.
		p.Name, p.Props["value"], p.Props["required"] = widgetset.Checkbox, initial == true, false
	case len(f.options) > 0 && f.Type == "array":
		several, _ := initial.([]any)
		p.Name, p.Props["options"], p.Props["value"] = widgetset.MultiSelect, f.titles, f.titlesOf(several...)
	case len(f.options) > 0:
		p.Name, p.Props["options"] = widgetset.Select, f.titles
		if titles := f.titlesOf(initial); len(titles) > 0 {
			p.Props["value"] = titles[0]
		}
	default:
		if text, isText := initial.(string); isText {
			p.Props["value"] = text
		} else if initial != nil {
			p.Props["value"] = string(f.Default)
		}
		if example, _ := f.format(); example != "" {
			p.Props["placeholder"] = example
		}
	}
	return p
}

func (f field) titlesOf(values ...any) []string {
	titles := []string{}
	for i, option := range f.options {
		if slices.ContainsFunc(values, func(value any) bool { return jsonschema.Equal(value, option) }) {
			titles = append(titles, f.titles[i])
		}
	}
	return titles
}

// value returns nil for a field left empty. Its error follows the field's label.
func (f field) value(e widgetset.Entry) (value any, err error) {
	var chosen []any
	for i, option := range f.options {
		if e.Has(i) {
			chosen = append(chosen, option)
		}
	}
	switch text := strings.TrimSpace(e.Text); {
	case f.Type == "boolean":
		return e.Has(0), nil
	case text == "" && chosen == nil && f.required:
		return nil, errors.New("is required")
	case f.Type == "array" && (chosen != nil || f.Default != nil): // left out, it would get its default back
		value, err = append([]any{}, chosen...), within(len(chosen), f.MinItems, f.MaxItems, " choices")
	case text == "" && chosen == nil:
		return nil, nil
	case chosen != nil:
		value = chosen[0]
	case f.Type == "number" || f.Type == "integer":
		value, err = f.number(text)
	default:
		value, err = f.text(e.Text)
	}
	if resolved, unusable := f.Resolve(nil); err == nil && unusable == nil {
		if err = resolved.Validate(value); err != nil {
			err = fmt.Errorf("does not fit: %s", strings.TrimPrefix(err.Error(), "validating root: "))
		}
	}
	return value, err
}

// number returns a float64, or an int64 for a whole number that a float64 would round.
func (f field) number(text string) (any, error) {
	const exact = 1 << 53
	n, err := strconv.ParseFloat(text, 64)
	whole, notWhole := strconv.ParseInt(text, 10, 64)
	switch {
	case notWhole == nil && math.Abs(n) >= exact:
		return whole, within(n, f.Minimum, f.Maximum, "")
	case errors.Is(notWhole, strconv.ErrRange) && f.Type == "integer":
		return 0, errors.New("has too many digits to be sent exactly")
	case err != nil || math.IsNaN(n) || math.IsInf(n, 0):
		return 0, errors.New("takes a number")
	case f.Type == "integer" && n != math.Trunc(n):
		return 0, errors.New("takes a whole number")
	}
	return n, within(n, f.Minimum, f.Maximum, "")
}

func (f field) text(text string) (string, error) {
	if example, fits := f.format(); fits != nil {
		text = strings.TrimSpace(text)
		if !fits(text) {
			return "", errors.New("is written like " + example)
		}
	}
	return text, within(utf8.RuneCountInString(text), f.MinLength, f.MaxLength, " characters")
}

func (f field) format() (example string, fits func(string) bool) {
	timed := func(layout string) func(string) bool {
		return func(text string) bool { _, err := time.Parse(layout, text); return err == nil }
	}
	switch f.Format {
	case "email":
		return "name@example.com", func(text string) bool { a, err := mail.ParseAddress(text); return err == nil && a.Address == text }
	case "uri":
		return "https://example.com", func(text string) bool { u, err := url.Parse(text); return err == nil && u.IsAbs() }
	case "date":
		return "2030-12-31", timed(time.DateOnly)
	case "date-time":
		return "2030-12-31T09:30:00Z", timed(time.RFC3339)
	}
	return "", nil
}

func within[N int | float64](n N, least, most *N, unit string) error {
	switch {
	case least != nil && n < *least:
		return fmt.Errorf("takes at least %v%s", *least, unit)
	case most != nil && n > *most:
		return fmt.Errorf("takes at most %v%s", *most, unit)
	}
	return nil
}
