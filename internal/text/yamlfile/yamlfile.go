// Package yamlfile reads and rewrites the YAML that people keep by hand, alone
// or as the front matter of Markdown. Its errors give the path and the line.
package yamlfile

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/copane/copane/internal/text/textfile"
)

// MaxBytes is the size of the largest file that is read.
const MaxBytes = 1 << 20

// Fault places an error at a line.
func Fault(path string, line int, err error) error { return fmt.Errorf("%s:%d: %w", path, line, err) }

// Text returns a file's content as UTF-8 with LF line ends.
func Text(path string, data []byte) (string, error) {
	if len(data) > MaxBytes {
		return "", fmt.Errorf("%s:1: the file is over %d MiB; shorten it", path, MaxBytes>>20)
	}
	text, encoding := textfile.Decode(data)
	if encoding == textfile.Binary {
		return "", fmt.Errorf("%s:1: this is not a text file", path)
	}
	return textfile.AllToLF(text), nil
}

// IsMarkdown reports whether a file's YAML is its front matter.
func IsMarkdown(path string) bool { return strings.EqualFold(filepath.Ext(path), ".md") }

// FrontMatter splits Markdown. The head keeps its line numbers.
func FrontMatter(path, text string) (head, body string, err error) {
	lines := strings.SplitAfter(text, "\n")
	opened := false
	for i, line := range lines {
		line = strings.TrimRight(line, " \t\n")
		switch {
		case line == "---" && opened:
			return strings.Join(lines[:i], ""), strings.TrimSpace(strings.Join(lines[i+1:], "")), nil
		case line == "---":
			opened = true
		case line != "" && !opened:
			return "", "", Fault(path, i+1, errors.New(`start the file with its fields between two "---" lines`))
		}
	}
	return "", "", Fault(path, 1, errors.New(`the fields need a "---" line before and after them`))
}

// Parse returns the one document of a text. It has no content if the text has only comments.
func Parse(path, text string) (*yaml.Node, error) {
	var root, second yaml.Node
	documents := yaml.NewDecoder(strings.NewReader(text))
	err := documents.Decode(&root)
	for err == nil && (second.Content == nil || second.Content[0].Tag == "!!null") { // empty ones hold nothing
		err = documents.Decode(&second)
	}
	switch {
	case errors.Is(err, io.EOF):
		return &root, nil
	case err == nil:
		return nil, Fault(path, second.Line, errors.New("a second document starts here; remove the --- line"))
	}
	line, message := 1, strings.TrimPrefix(err.Error(), "yaml: ")
	if _, scanErr := fmt.Sscanf(message, "line %d:", &line); scanErr == nil {
		_, message, _ = strings.Cut(message, ": ")
	}
	return nil, Fault(path, line, fmt.Errorf("this is not valid YAML: %s; indent with spaces, and quote values that hold a colon or start with a symbol", message))
}

// Format writes a document with its comments.
func Format(root *yaml.Node) (string, error) {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(root), encoder.Close())
	return out.String(), err
}

// Unalias returns the node that an alias stands for, and any other as it is.
func Unalias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}
