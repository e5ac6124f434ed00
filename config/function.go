package config

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/internal/text/yamlfile"
)

const functionPrefix = "call_function_"

// A Function is a command or an HTTP endpoint that takes JSON and answers with JSON.
type Function struct {
	Description string `yaml:"description"`
	// Command is a program and its arguments. No shell reads it.
	Command []string `yaml:"command"`
	// Files are what the command depends on, beyond the files among its words.
	Files []string `yaml:"files"`
	// URL stands in place of Command.
	URL     string            `yaml:"url"`
	Headers map[string]string `yaml:"headers"`

	// Both schemas are in a subset of JSON Schema, without references or patterns.
	InputSchema  json.RawMessage `yaml:"inputSchema"`
	OutputSchema json.RawMessage `yaml:"outputSchema"`
	// Confirm asks the user before each call.
	Confirm        bool `yaml:"confirm"`
	TimeoutSeconds int  `yaml:"timeoutSeconds"`
}

// FunctionTool returns the name of the tool that a function becomes.
func FunctionTool(slug string) string { return functionPrefix + strings.ReplaceAll(slug, "-", "_") }

// ParseFunction reads the content of a function's file, whose name is its slug.
// The error names every fault with its line.
func ParseFunction(path string, data []byte) (*Function, error) {
	f, file := &Function{TimeoutSeconds: 60}, newSource(path)
	text, err := yamlfile.Text(path, data)
	if err == nil {
		err = file.decode(text, f)
	}
	if err != nil && len(file.lines) == 0 {
		return nil, err
	}
	c := checker{&file, []error{err}}
	if slug := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)); !isToolName(FunctionTool(slug)) {
		c.fault("", "name the file with at most %d of a-z, 0-9 and -, as in loan-lookup.yaml", maxToolName-len(functionPrefix))
	}
	if f.Description == "" {
		c.fault("description", "a description is needed: it tells the model when to call the function")
	}
	switch {
	case (len(f.Command) == 0) == (f.URL == ""):
		c.fault("url", "a function needs either a command or a url")
	case f.URL != "" && (strings.Contains(f.URL, "${") || !isServerURL(f.URL)):
		c.fault("url", "the url is not a server's address; write it like https://example.org/lookup, with any variable in headers")
	case f.URL == "" && len(f.Headers) > 0:
		c.fault("headers", "headers go with a url")
	case len(f.Command) == 1 && strings.Contains(f.Command[0], " ") && !strings.HasPrefix(f.Command[0], "./"):
		c.fault("command", "no shell reads the command, so write it as a list of words, as in [python3, lookup.py]")
	}
	c.needObject("inputSchema", f.InputSchema)
	if f.OutputSchema == nil {
		c.fault("outputSchema", "an outputSchema is needed; {} takes any JSON")
	}
	return f, errors.Join(c.faults...)
}

// A Skill is a SKILL.md: instructions that a model loads when a task calls for them.
type Skill struct {
	Description string `yaml:"description"`
	Body        string `yaml:"-"`
	// EncodingNote is set if the file's encoding is a guess.
	EncodingNote string `yaml:"-"`
}

// ParseSkill reads the content of a SKILL.md. Other programs read these files
// too, so their keys are no fault.
func ParseSkill(path string, data []byte) (*Skill, error) {
	text, err := yamlfile.Text(path, data)
	if err != nil {
		return nil, err
	}
	head, body, err := yamlfile.FrontMatter(path, text)
	if err != nil {
		return nil, err
	}
	skill := &Skill{Body: body, EncodingNote: textfile.Detect(data).Note()}
	if yaml.Unmarshal([]byte(head), skill) != nil { // often a colon in an unquoted description
		_, rest, _ := strings.Cut(head, "\ndescription:")
		skill.Description, _, _ = strings.Cut(rest, "\n")
	}
	skill.Description = strings.Join(strings.Fields(skill.Description), " ")
	if skill.Description == "" {
		return nil, yamlfile.Fault(path, 1, errors.New("a description is needed: it tells the model when to load the skill"))
	}
	return skill, nil
}
