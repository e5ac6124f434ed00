package apps

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// A Prompt is a message that an app writes when the user asks for it.
type Prompt struct {
	// Name is the app's own. SetPrompts makes it the command's: "app:name".
	Name        string
	Description string
	Arguments   []Argument
	Get         func(ctx context.Context, arguments map[string]string) (string, error)
}

// An Argument is a value that a prompt takes.
type Argument struct {
	Name     string
	Required bool
}

// SetPrompts replaces what the app offers to the / menu.
func (a *App) SetPrompts(prompts []Prompt) {
	prompts = slices.Clone(prompts)
	for i, p := range prompts {
		prompts[i].Name = strings.ReplaceAll(a.state.Name+":"+shorten(p.Name, nameChars), " ", "-")
		prompts[i].Description = shorten(p.Description, aboutChars)
		prompts[i].Get = func(ctx context.Context, arguments map[string]string) (string, error) {
			text, err := p.Get(ctx, arguments)
			for _, pane := range a.registry.attached() {
				text = pane.gate.Mask(text)
			}
			return text, err
		}
	}
	a.registry.change(func() { a.state.Prompts = prompts })
}

// Usage describes the arguments: "<city> [state]".
func (p Prompt) Usage() string {
	var words []string
	for _, argument := range p.Arguments {
		if name := shorten(argument.Name, nameChars); argument.Required {
			words = append(words, "<"+name+">")
		} else {
			words = append(words, "["+name+"]")
		}
	}
	return strings.Join(words, " ")
}

// Parse reads what follows the command: words in the order of the arguments,
// or as name=value. Quotes keep words together, and the last takes the rest.
func (p Prompt) Parse(line string) (map[string]string, error) {
	values := map[string]string{}
	var loose []string
	for line = strings.TrimSpace(line); line != ""; {
		if i := slices.IndexFunc(p.Arguments, func(a Argument) bool { return strings.HasPrefix(line, a.Name+"=") }); i >= 0 {
			name := p.Arguments[i].Name
			values[name], line = nextWord(line[len(name)+1:])
			continue
		}
		var word string
		word, line = nextWord(line)
		loose = append(loose, word)
	}
	open := slices.DeleteFunc(slices.Clone(p.Arguments), func(a Argument) bool { _, given := values[a.Name]; return given })
	if len(loose) > 0 && len(open) == 0 {
		return nil, fmt.Errorf("nothing takes %q; write /%s", shorten(loose[0], nameChars), strings.TrimSpace(p.Name+" "+p.Usage()))
	}
	for i, argument := range open {
		switch {
		case i >= len(loose) && argument.Required:
			return nil, fmt.Errorf("%s is missing; write /%s %s", shorten(argument.Name, nameChars), p.Name, p.Usage())
		case i >= len(loose):
		case i == len(open)-1:
			values[argument.Name] = strings.Join(loose[i:], " ")
		default:
			values[argument.Name] = loose[i]
		}
	}
	return values, nil
}

// nextWord takes a quote for one only at the start of a word, and only if it is closed.
func nextWord(line string) (word, rest string) {
	if strings.HasPrefix(line, `"`) || strings.HasPrefix(line, "'") {
		if word, rest, closed := strings.Cut(line[1:], line[:1]); closed {
			return word, strings.TrimSpace(rest)
		}
	}
	if end := strings.IndexFunc(line, unicode.IsSpace); end >= 0 {
		return line[:end], strings.TrimSpace(line[end:])
	}
	return line, ""
}
