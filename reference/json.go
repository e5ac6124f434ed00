package reference

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"

	"github.com/copane/copane/internal/text/jsonfmt"
)

// A jsonNode is valid JSON. It is taken apart only as far as a path leads, so
// keys keep their order and numbers their digits.
type jsonNode json.RawMessage

func parseJSON(text string) (node, error) {
	data := blankComments(text)
	var value json.RawMessage
	if err := json.Unmarshal(data, &value); err != nil {
		line := 1
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line += bytes.Count(data[:syntax.Offset], []byte("\n"))
		}
		return nil, fmt.Errorf("not valid JSON at line %d", line)
	}
	return jsonNode(value), nil
}

func (n jsonNode) members() iter.Seq[member] {
	return func(yield func(member) bool) {
		if n[0] != '{' && n[0] != '[' {
			return
		}
		for i, rest := 0, n[1:]; ; i++ {
			var value jsonNode
			value, rest = rest.next()
			if len(value) == 0 {
				return
			}
			key := strconv.Itoa(i)
			if n[0] == '{' {
				_ = json.Unmarshal(value, &key) // the whole document was found valid
				value, rest = rest.next()
			}
			if !yield(member{key, value}) {
				return
			}
		}
	}
}

// next cuts a key or value from the inside of an object or list. It is empty at the end.
func (n jsonNode) next() (value, rest jsonNode) {
	const between = " \t\r\n,:"
	n = bytes.TrimLeft(n, between)
	for i, depth := 0, 0; ; i++ {
		switch c := n[i]; {
		case c == '"':
			i = closingQuote(n, i)
		case c == '{' || c == '[':
			depth++
		case (c == '}' || c == ']') && depth > 0:
			depth--
		case depth == 0 && strings.IndexByte(between+"}]", c) >= 0:
			return n[:i], n[i:]
		}
	}
}

// closingQuote returns where the string that opens at open ends, which may be past the data.
func closingQuote(data []byte, open int) int {
	i := open + 1
	for ; i < len(data) && data[i] != '"'; i++ {
		if data[i] == '\\' {
			i++
		}
	}
	return i
}

func (n jsonNode) text() string {
	if len(n) <= maxValue {
		return jsonfmt.Indent(n)
	}
	// It will be clipped, so more of it is sent without the spaces.
	var b bytes.Buffer
	_ = json.Compact(&b, n) // the whole document was found valid
	return b.String()
}

// blankComments turns comments and trailing commas, which files such as
// tsconfig.json hold, into spaces. Lines keep their numbers.
func blankComments(text string) []byte {
	data := []byte(text)
	comma := -1
	for i := 0; i < len(data); i++ {
		if length := commentLength(text[i:]); length > 0 {
			for j := i; j < i+length; j++ {
				if data[j] != '\n' {
					data[j] = ' '
				}
			}
			i += length - 1
			continue
		}
		switch data[i] {
		case ' ', '\t', '\r', '\n':
			continue
		case ',':
			comma = i
			continue
		case '}', ']':
			if comma >= 0 {
				data[comma] = ' '
			}
		case '"':
			i = closingQuote(data, i)
		}
		comma = -1
	}
	return data
}

// commentLength measures the comment that s starts with, if any.
func commentLength(s string) int {
	var closer string
	switch {
	case strings.HasPrefix(s, "//"):
		closer = "\n"
	case strings.HasPrefix(s, "/*"):
		closer = "*/"
	default:
		return 0
	}
	if end := strings.Index(s[2:], closer); end >= 0 {
		return 2 + end + len(closer)
	}
	return len(s)
}
