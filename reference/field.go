package reference

import (
	"cmp"
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/internal/text/truncate"
)

const (
	maxJSONBytes = 8 << 20
	// maxYAMLBytes is less, as a parsed file can take a hundred times its size.
	maxYAMLBytes     = 2 << 20
	longestExtension = len(".geojson")
)

// A node is a value in a JSON or YAML document.
type node interface {
	// members are a mapping's values or a list's items, in the file's order.
	members() iter.Seq[member]
	// text is the value in the file's own notation.
	text() string
}

// A member's key is its index if it is an item of a list.
type member struct {
	key string
	node
}

// parserFor returns nil for a file that has no fields.
func parserFor(name string) (parse func(text string) (node, error), maxBytes int64) {
	switch strings.ToLower(path.Ext(name)) {
	case ".json", ".jsonc", ".geojson", ".ipynb":
		return parseJSON, maxJSONBytes
	case ".yaml", ".yml":
		return parseYAML, maxYAMLBytes
	}
	return nil, 0
}

// readDocument also returns the note on the file's encoding.
func readDocument(at place) (document node, note string, err error) {
	parse, maxBytes := parserFor(at.name)
	if parse == nil {
		return nil, "", fmt.Errorf("only JSON and YAML files have fields; point at lines instead, as in %s:10-20", at.name)
	}
	text, note, err := textfile.ReadNoted(at.real, maxBytes)
	if err == nil {
		if document, err = parse(textfile.FileToLF(text)); err == nil {
			return document, note, nil
		}
	}
	return nil, "", fmt.Errorf("%w; point at lines instead", cause(err))
}

func readField(at place, field string) (Content, error) {
	document, note, err := readDocument(at)
	if err != nil {
		return Content{}, err
	}
	value, rest := lookUp(document, field)
	if rest == "" {
		return Content{Text: value.text(), EncodingNote: note}, nil
	}
	const maxHint = 200
	var keys []string
	for m := range value.members() {
		keys = append(keys, m.key)
		if len(keys) > maxHint {
			break
		}
	}
	hint := truncate.Shorten(cmp.Or(strings.Join(keys, ", "), "none"), maxHint)
	return Content{}, fmt.Errorf("no field %q; the keys where %q was sought are: %s", field, rest, hint)
}

// lookUp follows a dotted path, in which "a[0]" means "a.0", as far as it
// leads. It returns the node reached and what is left of the path.
func lookUp(n node, field string) (reached node, rest string) {
	reached, rest = descend(n, field)
	if rest != "" {
		dotted := strings.NewReplacer("[", ".", "]", "").Replace(field)
		reached, rest = descend(n, strings.TrimPrefix(dotted, "."))
	}
	return reached, rest
}

// descend tries the longest key first, as a key may itself hold dots.
func descend(n node, field string) (reached node, rest string) {
	if field == "" {
		return n, ""
	}
	var leads []member
	for m := range n.members() {
		if after, ok := strings.CutPrefix(field, m.key); ok && (after == "" || after[0] == '.') {
			leads = append(leads, m)
		}
	}
	slices.SortStableFunc(leads, func(a, b member) int { return len(b.key) - len(a.key) })
	reached, rest = n, field
	for _, m := range leads {
		deeper, left := descend(m.node, strings.TrimPrefix(field[len(m.key):], "."))
		if len(left) < len(rest) {
			reached, rest = deeper, left
		}
		if rest == "" {
			break
		}
	}
	return reached, rest
}
