package proposal

import (
	"encoding/json"
	"fmt"
)

const (
	maxBytes = 256 << 10
	maxDepth = 64
	maxNodes = 50_000
	maxWork  = 100_000
)

// admit refuses arguments past the limits, before any schema is tried on them.
func admit(args, schema json.RawMessage) error {
	if len(args) > maxBytes {
		return fmt.Errorf("the arguments are over %d KiB; propose less at a time", maxBytes>>10)
	}
	var value, shape any
	_ = json.Unmarshal(args, &value) // the gate reports what is not JSON
	_ = json.Unmarshal(schema, &shape)
	var c cost
	c.count(value, shape, 1)
	switch {
	case c.depth > maxDepth:
		return fmt.Errorf("the arguments are nested more than %d deep; flatten them", maxDepth)
	case c.nodes > maxNodes:
		return fmt.Errorf("the arguments hold over %d values; propose less at a time", maxNodes)
	case c.work > maxWork:
		return fmt.Errorf("the arguments take over %d steps to check; propose less at a time", maxWork)
	}
	return nil
}

// A cost is what checking takes. Work is a step for each value, and one for
// each choice, required name and property that its schema holds it against.
type cost struct{ depth, nodes, work int }

func (c *cost) count(value, schema any, depth int) {
	shape, _ := schema.(map[string]any)
	choices, _ := shape["enum"].([]any)
	required, _ := shape["required"].([]any)
	properties, _ := shape["properties"].(map[string]any)
	c.depth, c.nodes, c.work = max(c.depth, depth), c.nodes+1, c.work+1+len(choices)+len(required)+len(properties)
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			c.count(item, shape["items"], depth+1)
		}
	case map[string]any:
		for name, item := range value {
			inner, declared := properties[name]
			if !declared {
				inner = shape["additionalProperties"]
			}
			c.count(item, inner, depth+1)
		}
	}
}
