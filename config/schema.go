package config

import (
	"encoding/json"
	"math"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/copane/copane/internal/text/yamlfile"
)

const (
	maxSchemaBytes = 128 << 10
	maxSchemaDepth = 32
	maxSchemaNodes = 10_000
	// dialectKeyword is ignored, as the subset means the same in every dialect.
	dialectKeyword = "$schema"
)

// The subset of JSON Schema. It has no reference, pattern or alternative, so
// nothing is fetched, and checking a value takes one pass over it.
var (
	schemaTypes    = []string{"object", "array", "string", "number", "integer", "boolean", "null"}
	schemaKeywords = []string{
		"type", "title", "description", "properties", "required", "additionalProperties", "items", "enum", "const",
		"minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems",
	}
)

// schema turns a schema written in YAML into JSON, with its keys in their order.
func (d *decoder) schema(node *yaml.Node, key string) json.RawMessage {
	w := jsonWriter{decoder: d}
	before := len(d.faults)
	w.write(node, 1)
	d.bytes += len(w.out)
	switch {
	case w.deep:
		d.fault(node, "%s is nested more than %d deep", key, maxSchemaDepth)
	case w.nodes > maxSchemaNodes:
		d.fault(node, "%s has more than %d values", key, maxSchemaNodes)
	case len(w.out) > maxSchemaBytes:
		d.fault(node, "%s is over %d KiB", key, maxSchemaBytes>>10)
	default:
		d.subset(node)
	}
	if len(d.faults) > before {
		return json.RawMessage(`{"type":"object"}`) // so that it is not also reported as missing
	}
	w = jsonWriter{decoder: d}
	w.write(withoutDialect(node), 1)
	return w.out
}

// withoutDialect returns a copy of a valid schema that names no dialect, which validators and providers may refuse.
func withoutDialect(schema *yaml.Node) *yaml.Node {
	bare := *yamlfile.Unalias(schema)
	if bare.Kind != yaml.MappingNode {
		return schema
	}
	pairs := slices.Chunk(bare.Content, 2)
	bare.Content = nil
	for pair := range pairs {
		value := pair[1]
		switch pair[0].Value {
		case dialectKeyword:
			continue
		case "items", "additionalProperties":
			value = withoutDialect(value)
		case "properties":
			named := *yamlfile.Unalias(value)
			named.Content = slices.Clone(named.Content)
			for i := 1; i < len(named.Content); i += 2 {
				named.Content[i] = withoutDialect(named.Content[i])
			}
			value = &named
		}
		bare.Content = append(bare.Content, pair[0], value)
	}
	return &bare
}

// A jsonWriter stops at the limits, so that aliases cannot make it work long.
type jsonWriter struct {
	*decoder
	out   []byte
	nodes int
	deep  bool
}

func (w *jsonWriter) write(node *yaml.Node, depth int) {
	w.nodes, w.deep = w.nodes+1, w.deep || depth > maxSchemaDepth
	if w.deep || w.nodes > maxSchemaNodes || len(w.out) > maxSchemaBytes {
		return
	}
	node = yamlfile.Unalias(node)
	switch node.Kind {
	case yaml.MappingNode:
		w.out = append(w.out, '{')
		seen := map[string]bool{}
		for pair := range slices.Chunk(node.Content, 2) {
			if seen[pair[0].Value] || pair[0].Tag == "!!merge" || pair[0].Kind != yaml.ScalarNode {
				w.fault(pair[0], "the key %q is repeated, or is no plain name; write each key out once", pair[0].Value)
			}
			if len(seen) > 0 {
				w.out = append(w.out, ',')
			}
			seen[pair[0].Value] = true
			name, _ := json.Marshal(pair[0].Value) // a string always encodes
			w.out = append(append(w.out, name...), ':')
			w.write(pair[1], depth+1)
		}
		w.out = append(w.out, '}')
	case yaml.SequenceNode:
		w.out = append(w.out, '[')
		for i, item := range node.Content {
			if i > 0 {
				w.out = append(w.out, ',')
			}
			w.write(item, depth+1)
		}
		w.out = append(w.out, ']')
	default:
		w.literal(node)
	}
}

func (w *jsonWriter) literal(node *yaml.Node) {
	var value any = node.Value
	known := node.Tag == "!!str" || node.Tag == "!!timestamp" ||
		slices.Contains([]string{"!!int", "!!float", "!!bool", "!!null"}, node.Tag) && node.Decode(&value) == nil
	data, err := json.Marshal(value)
	if !known || err != nil {
		w.fault(node, "%q is not plain data; write text, a finite number, true, false or null", node.Value)
	}
	w.out = append(w.out, data...)
}

func (d *decoder) subset(node *yaml.Node) {
	node = yamlfile.Unalias(node)
	if node.Kind != yaml.MappingNode {
		d.fault(node, "a schema takes lines such as \"type: string\"")
		return
	}
	for pair := range slices.Chunk(node.Content, 2) {
		keyword := pair[0].Value
		if keyword == dialectKeyword {
			continue
		}
		if !slices.Contains(schemaKeywords, keyword) {
			d.fault(pair[0], "the schema keyword %q is not supported; use only %s", keyword, strings.Join(schemaKeywords, ", "))
		} else if takes, ok := d.keyword(keyword, yamlfile.Unalias(pair[1])); !ok {
			d.fault(pair[1], "%s takes %s", keyword, takes)
		}
	}
}

func (d *decoder) keyword(name string, value *yaml.Node) (takes string, ok bool) {
	isList := value.Kind == yaml.SequenceNode
	all := func(good func(*yaml.Node) bool) bool {
		return isList && !slices.ContainsFunc(value.Content, func(item *yaml.Node) bool { return !good(yamlfile.Unalias(item)) })
	}
	switch name {
	case "type":
		isType := func(n *yaml.Node) bool { return n.Tag == "!!str" && slices.Contains(schemaTypes, n.Value) }
		return `one or a list of object, array, string, number, integer, boolean and "null"`, isType(value) || len(value.Content) > 0 && all(isType)
	case "title", "description":
		return "text", value.Tag == "!!str"
	case "required":
		return "a list of names", all(func(n *yaml.Node) bool { return n.Tag == "!!str" })
	case "enum":
		return "a list of values", isList && len(value.Content) > 0
	case "minimum", "maximum":
		return "a number", value.Tag == "!!int" || value.Tag == "!!float"
	case "minLength", "maxLength", "minItems", "maxItems":
		var n int
		return "a whole number from 0", value.Tag == "!!int" && value.Decode(&n) == nil && n >= 0 && n <= math.MaxInt32
	case "properties":
		for i := 1; value.Kind == yaml.MappingNode && i < len(value.Content); i += 2 {
			d.subset(value.Content[i])
		}
		return "a schema under each name", value.Kind == yaml.MappingNode
	case "items", "additionalProperties":
		if name == "items" || value.Tag != "!!bool" {
			d.subset(value)
		}
	}
	return "", true
}

// needObject checks the schema of a tool's arguments, which providers take only as an object.
func (c *checker) needObject(key string, schema json.RawMessage) {
	var top struct{ Type string }
	if json.Unmarshal(schema, &top) != nil || top.Type != "object" {
		c.fault(key, `an inputSchema with "type: object" is needed`)
	}
}
