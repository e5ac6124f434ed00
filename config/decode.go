package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/copane/copane/internal/text/suggest"
	"github.com/copane/copane/internal/text/yamlfile"
)

// What a file may hold once its aliases are written out. Without these, a few
// lines that repeat each other could stand for gigabytes.
const (
	maxValues       = 20_000 // outside schemas, which have limits of their own
	maxWrittenBytes = 2 * yamlfile.MaxBytes
)

// A decoder fills a value from YAML. Unlike the library's own, it reports
// every fault in words, and remembers the line of each key.
type decoder struct {
	source *source
	faults []error

	values, bytes int // decoded so far
}

func (s *source) decode(text string, into any) error {
	root, err := yamlfile.Parse(s.path, text)
	if err != nil || len(root.Content) == 0 {
		return err
	}
	d := decoder{source: s}
	d.value(root.Content[0], reflect.ValueOf(into).Elem(), "")
	if d.overLimit() {
		clear(s.lines) // what was read is not the file, so nothing more is said of it
		return s.faultAt(1, fmt.Errorf("with its aliases written out, the file has over %d values or %d MiB; shorten it", maxValues, maxWrittenBytes>>20))
	}
	return errors.Join(d.faults...)
}

// count adds one more value, and reports whether it is within the limits.
func (d *decoder) count(bytes int) bool {
	d.values, d.bytes = d.values+1, d.bytes+bytes
	return !d.overLimit()
}

func (d *decoder) overLimit() bool { return d.values > maxValues || d.bytes > maxWrittenBytes }

func (d *decoder) fault(node *yaml.Node, format string, args ...any) {
	if d.count(len(node.Value)) {
		d.faults = append(d.faults, d.source.faultAt(node.Line, fmt.Errorf(format, args...)))
	}
}

func (d *decoder) value(node *yaml.Node, into reflect.Value, key string) {
	node = yamlfile.Unalias(node)
	if !d.count(len(key) + len(node.Value)) {
		return
	}
	if node.Tag == "!!null" && into.Type() != reflect.TypeFor[*Sandbox]() { // an empty one must not pass for none
		return
	}
	if into.Type() == reflect.TypeFor[json.RawMessage]() {
		into.SetBytes(d.schema(node, key))
		return
	}
	switch into.Kind() {
	case reflect.Struct, reflect.Map:
		d.mapping(node, into, key)
	case reflect.Pointer:
		if into.Type() == reflect.TypeFor[*Sandbox]() {
			d.sandbox(node, into, key)
			return
		}
		into.Set(reflect.New(into.Type().Elem()))
		d.value(node, into.Elem(), key)
	case reflect.Slice:
		items := node.Content
		if node.Kind != yaml.SequenceNode {
			items = []*yaml.Node{node} // one item needs no brackets
		}
		into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
		for i, item := range items {
			if d.overLimit() {
				return
			}
			at := key + "." + strconv.Itoa(i)
			d.source.lines[at] = item.Line
			if into.Index(i).Kind() != reflect.Struct {
				at = key
			}
			d.value(item, into.Index(i), at)
		}
	default:
		d.scalar(node, into, key)
	}
}

func (d *decoder) scalar(node *yaml.Node, into reflect.Value, key string) {
	err := node.Decode(into.Addr().Interface())
	switch kind := into.Kind(); {
	case kind == reflect.Bool && err != nil:
		d.fault(node, "%s takes true or false, not %q", key, node.Value)
	case kind == reflect.Int && (err != nil || node.Tag != "!!int" || into.Int() <= 0):
		d.fault(node, "%s takes a whole number above 0, in digits and without quotes, not %q", key, node.Value)
	case kind == reflect.Float64 && (err != nil || !(into.Float() >= 0)):
		d.fault(node, "%s takes a number such as 2.5, not %q", key, node.Value)
	case err != nil:
		d.fault(node, "%s takes one line of text; quote it if it holds a colon or a bracket", key)
	}
}

func (d *decoder) mapping(node *yaml.Node, into reflect.Value, parent string) {
	if node.Kind != yaml.MappingNode {
		d.fault(node, "%s takes lines of the form \"key: value\"", cmp.Or(parent, "the file"))
		return
	}
	if into.Kind() == reflect.Map {
		into.Set(reflect.MakeMap(into.Type()))
	}
	for pair := range slices.Chunk(node.Content, 2) {
		if d.overLimit() {
			return
		}
		name, key := pair[0].Value, strings.TrimPrefix(parent+"."+pair[0].Value, ".")
		if first, ok := d.source.lines[key]; ok {
			d.fault(pair[0], "%s is already set on line %d; remove one", key, first)
			continue
		}
		d.source.lines[key] = pair[0].Line
		if into.Kind() == reflect.Struct {
			d.field(pair[0], pair[1], into, key)
			continue
		}
		entry := reflect.New(into.Type().Elem()).Elem()
		d.value(pair[1], entry, key)
		into.SetMapIndex(reflect.ValueOf(name), entry)
	}
}

func (d *decoder) field(name, value *yaml.Node, into reflect.Value, key string) {
	if server, ok := into.Addr().Interface().(*MCPServer); ok {
		takes, err := server.restrict(name.Value, value.Decode)
		if err != nil {
			d.fault(value, "%s takes %s", key, takes)
		}
		if takes != "" {
			d.count(len(server.EnabledTools) + len(server.DisabledTools))
			return
		}
	}
	fields := fieldsOf(into)
	field, ok := fields[name.Value]
	switch {
	case name.Value == "api_key":
		d.fault(name, "keys are not kept in this file; use api_key_env or api_key_command")
	case name.Tag == "!!merge":
		d.fault(name, "merge keys (<<) are not read; write the keys out")
	case !ok:
		d.fault(name, "unknown key %q; %s", name.Value, suggest.Hint(name.Value, slices.Sorted(maps.Keys(fields))))
	default:
		d.value(value, field, key)
		if field.Type() == reflect.TypeFor[string]() && field.String() != "" {
			if err := CheckValue(name.Value, field.String()); err != nil {
				d.fault(value, "%w", err)
			}
		}
	}
}

func fieldsOf(v reflect.Value) map[string]reflect.Value {
	fields := map[string]reflect.Value{}
	for _, field := range reflect.VisibleFields(v.Type()) {
		if name, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); name != "" {
			fields[name] = v.FieldByIndex(field.Index)
		}
	}
	return fields
}
