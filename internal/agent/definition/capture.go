package definition

import (
	"errors"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/copane/copane/internal/text/yamlfile"
)

// captureProcedures returns the text of a voice definition with the instructions
// of each procedure that has a source replaced by what read gives for it, and the
// keys of those that changed. Comments stay, but the YAML may be laid out anew.
func captureProcedures(path string, data []byte, read func(skill string) (string, error)) (text string, changed []string, err error) {
	if text, err = yamlfile.Text(path, data); err != nil {
		return "", nil, err
	}
	head, markdown := text, yamlfile.IsMarkdown(path)
	if markdown {
		if head, _, err = yamlfile.FrontMatter(path, text); err != nil {
			return "", nil, err
		}
	}
	root, err := yamlfile.Parse(path, head)
	if err != nil || len(root.Content) == 0 {
		return text, nil, err
	}
	procedures := child(child(root.Content[0], "voice"), "procedures")
	if procedures.Kind == yaml.MappingNode { // one item needs no list
		procedures = &yaml.Node{Content: []*yaml.Node{procedures}}
	}
	var faults []error
	for _, procedure := range procedures.Content {
		skill := child(child(procedure, "source"), "skillId")
		if skill.Value == "" {
			continue
		}
		if body, err := read(skill.Value); err != nil {
			faults = append(faults, yamlfile.Fault(path, skill.Line, err))
		} else if capture(yamlfile.Unalias(procedure), skill.Value, body) {
			changed = append(changed, child(procedure, "key").Value)
		}
	}
	if err := errors.Join(faults...); err != nil || len(changed) == 0 {
		return text, nil, err
	}
	fresh, err := yamlfile.Format(root)
	if markdown {
		fresh = "---\n" + fresh
	}
	return fresh + text[len(head):], changed, err
}

// capture reports whether the procedure is any different for it.
func capture(procedure *yaml.Node, skill, body string) bool {
	named := child(procedure, "name").Value != ""
	if named && child(procedure, "instructions").Value == body {
		return false
	}
	if !named {
		put(procedure, "name", skill)
	}
	put(procedure, "instructions", body)
	return true
}

// child returns the value of a key, or an empty node.
func child(mapping *yaml.Node, key string) *yaml.Node {
	if mapping = yamlfile.Unalias(mapping); mapping.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(mapping.Content, 2) {
			if pair[0].Value == key {
				return yamlfile.Unalias(pair[1])
			}
		}
	}
	return &yaml.Node{}
}

func put(mapping *yaml.Node, key, text string) {
	value := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == key {
			value.Anchor, pair[1] = pair[1].Anchor, value
			return
		}
	}
	mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, value)
}
