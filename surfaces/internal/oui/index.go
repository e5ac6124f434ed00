package oui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	descriptionUnits = 160
	inputUnits       = 120
	leadInUnits      = 32
	propertiesShown  = 6
	enumValuesShown  = 4
)

// SummarizeAction says in a sentence what an action does.
func SummarizeAction(description, title string) string {
	return FirstSentence(withoutTitleLeadIn(description, title))
}

// SummarizeInput says in one line what params a schema takes.
func SummarizeInput(schema *Object) string {
	if shapes := union(schema); len(shapes) > 0 {
		return Clip(fmt.Sprintf("one of %d shapes%s", len(shapes), discriminator(shapes)), inputUnits)
	}
	if schema.Object("properties").Len() == 0 {
		if kind := typeOf(schema); kind == "" || kind == "object" {
			return "none"
		}
		return summarizeValue(schema)
	}
	var required, optional []string
	for name, property := range schema.Object("properties").All() {
		summary := summarizeValue(AsObject(property))
		if Requires(schema, name) {
			required = append(required, name+": "+summary)
		} else {
			optional = append(optional, name+"?: "+summary)
		}
	}
	parts := slices.Concat(required, optional)
	if more := len(parts) - propertiesShown; more > 0 {
		parts = append(parts[:propertiesShown], fmt.Sprintf("+%d more", more))
	}
	return Clip(strings.Join(parts, ", "), inputUnits)
}

// Requires reports whether a schema requires the property.
func Requires(schema *Object, name string) bool {
	return slices.Contains(schema.List("required"), Value(name))
}

func union(schema *Object) []Value {
	if schema.Has("oneOf") {
		return schema.List("oneOf")
	}
	return schema.List("anyOf")
}

func typeOf(schema *Object) string { return cmp.Or(schema.Text("type"), joinBare(schema.List("type"))) }

// constant returns the one value that a schema allows, as JSON, or "".
func constant(schema *Object) string {
	switch v := schema.Get("const").(type) {
	case string, Number, bool:
		return string(Encode(v))
	}
	if values := schema.List("enum"); len(values) == 1 {
		return string(Encode(values[0]))
	}
	return ""
}

// discriminator names the first property whose constant tells the shapes apart.
func discriminator(shapes []Value) string {
	for name := range AsObject(shapes[0]).Object("properties").All() {
		seen := map[string]bool{}
		for _, shape := range shapes {
			seen[constant(AsObject(shape).Object("properties").Object(name))] = true
		}
		if !seen[""] && len(seen) == len(shapes) {
			return " by " + name
		}
	}
	return ""
}

func summarizeValue(schema *Object) string {
	values := schema.List("enum")
	switch {
	case len(values) > enumValuesShown:
		return fmt.Sprintf("%s|…(%d)", joinBare(values[:enumValuesShown]), len(values))
	case values != nil:
		return joinBare(values)
	case constant(schema) != "":
		return constant(schema)
	case len(union(schema)) > 0:
		return fmt.Sprintf("one of %d", len(union(schema)))
	}
	kind := typeOf(schema)
	switch {
	case kind == "number" || kind == "integer":
		return kind + bounds(schema) + around(" ", schema.Text("x-unit"), "")
	case kind == "string" && isAttachment(schema):
		return "file" + around("(", strings.Join(mediaTypes(schema), "|"), ")")
	case kind == "string":
		return kind + around("(", schema.Text("format"), ")")
	case kind == "array" && schema.Get("items") != nil:
		return "list of " + summarizeValue(schema.Object("items"))
	case kind == "array":
		return "list"
	case kind == "object" && schema.Object("properties").Len() > 0:
		return fmt.Sprintf("object(%d)", schema.Object("properties").Len())
	}
	return cmp.Or(kind, "any")
}

func bounds(schema *Object) string {
	low, hasLow := schema.Get("minimum").(Number)
	high, hasHigh := schema.Get("maximum").(Number)
	switch {
	case hasLow && hasHigh:
		return fmt.Sprintf(" %s–%s", Canonical(low), Canonical(high))
	case hasLow:
		return fmt.Sprintf(" ≥%s", Canonical(low))
	case hasHigh:
		return fmt.Sprintf(" ≤%s", Canonical(high))
	}
	return ""
}

func around(before, text, after string) string {
	if text == "" {
		return ""
	}
	return before + text + after
}

// joinBare lists values with strings unquoted.
func joinBare(values []Value) string {
	parts := make([]string, len(values))
	for i, v := range values {
		text, ok := v.(string)
		if !ok {
			text = string(Canonical(v))
		}
		parts[i] = text
	}
	return strings.Join(parts, "|")
}
