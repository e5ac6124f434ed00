package reference

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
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

func (n jsonNode) members() (members []member) {
	if n[0] != '{' && n[0] != '[' {
		return nil
	}
	// Decoding cannot fail: the whole document was found valid.
	decoder := json.NewDecoder(bytes.NewReader(n))
	_, _ = decoder.Token()
	for decoder.More() {
		key := strconv.Itoa(len(members))
		if n[0] == '{' {
			token, _ := decoder.Token()
			key, _ = token.(string)
		}
		var value json.RawMessage
		_ = decoder.Decode(&value)
		members = append(members, member{key, jsonNode(value)})
	}
	return members
}

func (n jsonNode) text() string {
	var b bytes.Buffer
	// Indenting deep nesting can square the size, and so much is clipped anyway.
	if len(n) > maxValue {
		_ = json.Compact(&b, n)
	} else {
		_ = json.Indent(&b, n, "", "  ")
	}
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
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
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
