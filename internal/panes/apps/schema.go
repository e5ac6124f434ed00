package apps

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const maxSchemaBytes = 128 << 10

var (
	jsonTypes = []string{"array", "boolean", "integer", "null", "number", "object", "string"}
	// valueKeywords hold values, whose members are no keywords.
	valueKeywords = []string{"const", "default", "enum", "examples"}
)

// usable returns a peer's schema without what is valid where it was written and
// would fail here: another draft's name, types such as "any", and patterns that only
// JavaScript reads. The peer still checks those itself.
func usable(input json.RawMessage) (json.RawMessage, error) {
	if len(input) == 0 || string(input) == "null" {
		return nil, nil
	}
	if len(input) > maxSchemaBytes {
		return nil, fmt.Errorf("its input schema is over %d KiB", maxSchemaBytes>>10)
	}
	var schema map[string]any
	decoder := json.NewDecoder(bytes.NewReader(input))
	decoder.UseNumber()
	if !json.Valid(input) || decoder.Decode(&schema) != nil {
		return nil, errors.New("its input schema is not a JSON object")
	}
	changed := dropForeignKeywords(schema)
	if draft, named := schema["$schema"].(string); named && !knownDraft(draft) {
		delete(schema, "$schema")
		changed = true
	}
	if !changed {
		return input, nil
	}
	return json.Marshal(schema)
}

func knownDraft(uri string) bool {
	return uri == "https://json-schema.org/draft/2020-12/schema" || strings.HasSuffix(uri, "://json-schema.org/draft-07/schema#")
}

func dropForeignKeywords(node any) (changed bool) {
	switch node := node.(type) {
	case []any:
		for _, child := range node {
			changed = dropForeignKeywords(child) || changed
		}
	case map[string]any:
		if pattern, ok := node["pattern"].(string); ok {
			if _, err := regexp.Compile(pattern); err != nil {
				delete(node, "pattern")
				changed = true
			}
		}
		if name, ok := node["type"].(string); ok && !slices.Contains(jsonTypes, name) {
			delete(node, "type")
			changed = true
		}
		for key, child := range node {
			if !slices.Contains(valueKeywords, key) {
				changed = dropForeignKeywords(child) || changed
			}
		}
	}
	return changed
}
