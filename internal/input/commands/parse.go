package commands

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/internal/text/truncate"
)

const (
	fence     = "---"
	lineWidth = 200
)

func parse(text string) (Prompt, error) {
	front, body, err := splitFrontMatter(strings.TrimSpace(textfile.FileToLF(text)))
	if err != nil {
		return Prompt{}, err
	}
	if body == "" {
		return Prompt{}, errors.New("it holds no prompt; write the text to send")
	}
	firstLine, _, _ := strings.Cut(body, "\n")
	p := Prompt{
		Summary: oneLine(cmp.Or(field(front, "description"), strings.TrimLeft(firstLine, "# "))),
		Args:    oneLine(field(front, "argument-hint")),
		body:    body,
	}
	// A hint with <angle brackets> names the required arguments. Other tools put every argument in [square brackets],
	// so those do not mean that it is optional.
	highest, all := placeholdersIn(body)
	p.required = cmp.Or(strings.Count(p.Args, "<"), highest)
	p.Args = cmp.Or(p.Args, usage(highest, all))
	return p, nil
}

// splitFrontMatter leaves a Markdown rule alone: front matter starts with a key.
func splitFrontMatter(text string) (front []string, body string, err error) {
	lines := strings.Split(text, "\n")
	isFence := func(line string) bool { return strings.TrimRight(line, " \t\u00a0") == fence }
	if !isFence(lines[0]) {
		return nil, text, nil
	}
	lines = lines[1:]
	first := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" && line[0] != '#' })
	if first < 0 || !isFence(lines[first]) && keyOf(lines[first]) == "" {
		return nil, text, nil
	}
	end := slices.IndexFunc(lines, isFence)
	if end < 0 {
		return nil, "", errors.New("the front matter that starts on line 1 never ends; add a line of --- after it")
	}
	return lines[:end], strings.TrimSpace(strings.Join(lines[end+1:], "\n")), nil
}

func keyOf(line string) string {
	key, _, found := strings.Cut(line, ":")
	key = strings.TrimRight(key, " ")
	if !found || strings.ContainsAny(key, " \t") {
		return ""
	}
	return strings.ToLower(strings.Trim(key, `"'`))
}

// field reads one entry by itself. What is not a YAML string is taken as
// written, since "argument-hint: [a] [b]" and "description: Fix: x" are common.
func field(front []string, key string) string {
	start := slices.IndexFunc(front, func(line string) bool { return keyOf(line) == key })
	if start < 0 {
		return ""
	}
	end := start + 1
	for end < len(front) && (front[end] == "" || front[end][0] == ' ' || front[end][0] == '\t') {
		end++
	}
	_, written, _ := strings.Cut(strings.Join(front[start:end], "\n"), ":")
	var entry struct{ Value string }
	if yaml.Unmarshal([]byte("value: "+written), &entry) != nil {
		return strings.TrimSpace(written)
	}
	return entry.Value
}

func usage(highest int, all bool) string {
	var words []string
	for n := range highest {
		words = append(words, fmt.Sprintf("<arg%d>", n+1))
	}
	if all {
		words = append(words, "[text]")
	}
	return strings.Join(words, " ")
}

func oneLine(text string) string {
	return termtext.Line(truncate.Shorten(strings.Join(strings.Fields(text), " "), lineWidth))
}
