package reference

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/copane/copane/internal/text/yamlfile"
)

// maxAliasedNodes bounds what aliases may add to a value: they can form a
// loop, or multiply at each level. A long text counts as a node for each nodeBytes.
const (
	maxAliasedNodes = 2000
	nodeBytes       = 64
)

type yamlNode struct{ *yaml.Node }

// parseYAML reads a file of several documents as a list of them.
func parseYAML(text string) (node, error) {
	documents := &yaml.Node{Kind: yaml.SequenceNode}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, fmt.Errorf("not valid YAML: %s", strings.TrimPrefix(err.Error(), "yaml: "))
		}
		if value := document.Content[0]; value.Kind != yaml.ScalarNode || value.Value != "" {
			documents.Content = append(documents.Content, value)
		}
	}
	if len(documents.Content) == 1 {
		return yamlNode{documents.Content[0]}, nil
	}
	return yamlNode{documents}, nil
}

func (n yamlNode) members() iter.Seq[member] { return slices.Values(n.listed()) }

func (n yamlNode) listed() (members []member) {
	value := yamlfile.Unalias(n.Node)
	if value.Kind == yaml.SequenceNode {
		for i, item := range value.Content {
			members = append(members, member{strconv.Itoa(i), yamlNode{item}})
		}
		return members
	}
	// A mapping's own keys come first, and hide those that it merges with "<<".
	keys, merged := map[string]bool{}, map[*yaml.Node]bool{}
	for queue := []*yaml.Node{value}; len(queue) > 0; queue = queue[1:] {
		mapping := yamlfile.Unalias(queue[0])
		if merged[mapping] {
			continue
		}
		merged[mapping] = true
		if mapping.Kind == yaml.SequenceNode {
			queue = append(queue, mapping.Content...)
			continue
		}
		for i := 0; i+1 < len(mapping.Content); i += 2 {
			key, value := yamlfile.Unalias(mapping.Content[i]), mapping.Content[i+1]
			if key.Tag == "!!merge" {
				queue = append(queue, value)
			} else if !keys[key.Value] {
				keys[key.Value] = true
				members = append(members, member{key.Value, yamlNode{value}})
			}
		}
	}
	return members
}

func (n yamlNode) text() string {
	value := yamlfile.Unalias(n.Node)
	if value.Kind == yaml.ScalarNode && value.Value != "" {
		return value.Value
	}
	budget := maxAliasedNodes
	text, err := yamlfile.Format(inlined(value, false, &budget))
	if err != nil {
		return fmt.Sprintf("(this value cannot be shown alone; it starts at line %d)", value.Line)
	}
	return strings.TrimSuffix(text, "\n")
}

// inlined copies n with aliases replaced by their values, which lie elsewhere
// in the file where the model cannot see them.
func inlined(n *yaml.Node, aliased bool, budget *int) *yaml.Node {
	if n.Kind == yaml.AliasNode && *budget > 0 {
		n, aliased = n.Alias, true
	}
	if aliased {
		*budget -= 1 + (len(n.Value)+len(n.HeadComment)+len(n.LineComment)+len(n.FootComment))/nodeBytes
	}
	clone := *n
	clone.Anchor, clone.Content = "", nil
	if clone.Tag == "!!merge" {
		clone.Tag = "" // or the encoder spells it out
	}
	for _, child := range n.Content {
		clone.Content = append(clone.Content, inlined(child, aliased, budget))
	}
	return &clone
}
