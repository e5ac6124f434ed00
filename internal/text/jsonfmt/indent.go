// Package jsonfmt writes JSON for people, models, terminals and other programs to read.
package jsonfmt

import (
	"bytes"
	"encoding/json"
)

// meanDepth is how deep JSON may be on average, over its bytes, and still be indented.
const meanDepth = 8

// Indent lays JSON out on lines. What is not JSON stays as it is, and so does
// what is very deep: indenting 20 KB of brackets would make 200 MB.
func Indent(data []byte) string {
	var b bytes.Buffer
	if _, indents := measure(data); indents > meanDepth*len(data) || json.Indent(&b, data, "", "  ") != nil {
		return string(data)
	}
	return b.String()
}

// Depth returns how deep the arrays and objects of data nest, without parsing it.
func Depth(data []byte) int {
	deepest, _ := measure(data)
	return deepest
}

// measure returns the greatest depth of the lines that data would be laid out on, and the sum of their depths.
func measure(data []byte) (deepest, sum int) {
	depth, quoted := 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '[' || c == '{':
			depth++
			deepest = max(deepest, depth)
			sum += depth
		case c == ']' || c == '}':
			depth--
			sum += depth
		case c == ',':
			sum += depth
		}
	}
	return deepest, sum
}
