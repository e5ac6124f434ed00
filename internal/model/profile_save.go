package model

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/sys/fspath"
	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/internal/text/yamlfile"
)

// saveProfile writes a profile to the settings file and makes it the one in use.
// The rest of the file, comments included, stays as it is on disk now.
func saveProfile(path, name string, profile config.Profile) error {
	text, err := textfile.Read(path, yamlfile.MaxBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	root, err := yamlfile.Parse(path, text)
	if err != nil {
		return err
	}
	comments := ""
	if len(root.Content) == 0 { // nothing but comments, which the parser drops
		comments = text
		if text != "" {
			comments += "\n"
		}
		root = &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{}}}
	}
	top := root.Content[0]
	valueUnder(top, "profile").SetString(name)
	var fresh yaml.Node
	if err := fresh.Encode(profile); err != nil {
		return err
	}
	amend(valueUnder(valueUnder(top, "profiles"), name), &fresh)
	if text, err = yamlfile.Format(root); err == nil {
		err = replaceSettings(path, []byte(comments+text))
	}
	if err != nil {
		return fmt.Errorf("cannot save the settings: %w", err)
	}
	return nil
}

// amend makes a node say what another does, and keeps its comments.
func amend(node, to *yaml.Node) {
	if to.Kind != yaml.MappingNode {
		node.Kind, node.Tag, node.Value, node.Style, node.Content = to.Kind, to.Tag, to.Value, to.Style, to.Content
		return
	}
	wanted := map[string]bool{}
	for pair := range slices.Chunk(to.Content, 2) {
		wanted[pair[0].Value] = true
		amend(valueUnder(node, pair[0].Value), pair[1])
	}
	var kept []*yaml.Node
	for pair := range slices.Chunk(node.Content, 2) {
		if wanted[pair[0].Value] {
			kept = append(kept, pair...)
		}
	}
	node.Content = kept
}

// valueUnder returns the value under a key, making the mapping and the key if need be.
func valueUnder(mapping *yaml.Node, key string) *yaml.Node {
	if mapping.Kind != yaml.MappingNode {
		*mapping = yaml.Node{Kind: yaml.MappingNode}
	}
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1]
		}
	}
	name, value := &yaml.Node{}, &yaml.Node{}
	name.SetString(key)
	mapping.Content = append(mapping.Content, name, value)
	return value
}

// replaceSettings writes a whole file or nothing. A link, as into a folder of dotfiles, stays a link.
func replaceSettings(path string, data []byte) error {
	path = fspath.Real(path)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return textfile.Replace(path, data)
}
