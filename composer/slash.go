package composer

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/copane/copane/internal/text/suggest"
	"github.com/copane/copane/reference"
)

// A Command is something that the user runs by typing /Name.
type Command struct {
	Name string
	// Args describes the arguments: "<file>" if they are required, else "[file]".
	// With an @ in it, as in "[@file]", Complete turns a word into a mention.
	Args    string
	Summary string   // shown in the menu
	Aliases []string // other names, which the menu does not list
	// Run is called with the draft already empty. After an error the draft is
	// put back, and the error shown.
	Run func(args string) error
	// Prompt, in place of Run, returns the message to send.
	Prompt func(args string) (string, error)
}

func (cmd Command) names() []string { return append([]string{cmd.Name}, cmd.Aliases...) }

// line returns what follows a mark that the user typed at the start of the draft.
func (c *Composer) line(mark string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(c.draft.doc.Text(), mark)
	return rest, ok && c.queue.editing == nil && c.draft.doc.IsTyped(0, len(mark))
}

func (c *Composer) shellLine() (string, bool) {
	line, ok := c.line("!")
	return line, ok && !strings.HasPrefix(line, "[") // "![" opens a Markdown image
}

// commandLine splits "/name args". A first word such as /etc/hosts is no command.
func (c *Composer) commandLine() (name, args string, ok bool) {
	const longestName = 100
	name, ok = c.line("/")
	if !ok {
		return "", "", false
	}
	if i := strings.IndexFunc(name[:min(len(name), longestName)], unicode.IsSpace); i >= 0 {
		name, args = name[:i], name[i:]
	}
	if len(name) >= longestName || name == "" && args != "" {
		return "", "", false
	}
	word := !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-:", r)
	})
	return name, args, word || lookUp(c.options.Commands(), name) != nil
}

func lookUp(commands []Command, name string) *Command {
	for i, cmd := range commands {
		if slices.Contains(cmd.names(), name) {
			return &commands[i]
		}
	}
	return nil
}

// command returns the command that the draft calls, or nil.
func (c *Composer) command() (cmd *Command, args string) {
	name, args, ok := c.commandLine()
	if !ok {
		return nil, ""
	}
	return lookUp(c.options.Commands(), name), args
}

// runsAtOnce reports whether the draft is a line to run, and no message or prompt.
func (c *Composer) runsAtOnce() bool {
	cmd, _ := c.command()
	return c.mode() == ModeShell || c.mode() == ModeCommand && (cmd == nil || cmd.Prompt == nil)
}

func (c *Composer) runLine() {
	line, shell := c.shellLine()
	switch cmd, args := c.command(); {
	case shell && strings.TrimSpace(line) == "":
		c.notice = "Type a shell command after the !."
	case shell:
		c.run(func() error { c.options.Shell(strings.TrimSpace(reference.Display(line))); return nil })
	case cmd != nil:
		c.run(func() error { return cmd.Run(strings.TrimSpace(args)) })
	default:
		name, _, _ := c.commandLine()
		c.notice = fmt.Sprintf("There is no /%s. %s To send this as text, start with a space.", name, didYouMean(c.options.Commands(), name))
	}
}

func (c *Composer) run(command func() error) {
	before := c.draft
	c.clearSent()
	c.draft.attachments = before.attachments
	if err := command(); err != nil {
		before.content = before.then(c.draft.content)
		c.draft, c.notice = before, err.Error()
	}
	c.changed()
}

func didYouMean(commands []Command, name string) string {
	var names []string
	for _, cmd := range commands {
		names = append(names, cmd.names()...)
		if name != "" && strings.HasPrefix(cmd.Name, strings.ToLower(name)) {
			return "Did you mean /" + cmd.Name + "?"
		}
	}
	if closest := suggest.Closest(name, names); closest != "" {
		return "Did you mean /" + lookUp(commands, closest).Name + "?"
	}
	return "Type / for the list."
}

// A slashMenu lists the commands that start with what is typed.
type slashMenu struct {
	commands []Command
	rows     []MenuRow
	selected int
}

// relistCommands updates an open menu when the set of commands changes.
func (c *Composer) relistCommands() {
	old := c.slash
	if old == nil {
		return
	}
	c.slash = c.listCommands()
	if c.slash != nil {
		selected := func(cmd Command) bool { return cmd.Name == old.commands[old.selected].Name }
		c.slash.selected = max(slices.IndexFunc(c.slash.commands, selected), 0)
	}
}

// listCommands returns the menu for the draft, or nil if it has none.
func (c *Composer) listCommands() *slashMenu {
	typed, args, ok := c.commandLine()
	if !ok || args != "" || c.draft.doc.Caret() != c.draft.doc.Len() {
		return nil
	}
	m, all := &slashMenu{}, c.options.Commands()
	for i, cmd := range all {
		exact := lookUp(all, typed) == &all[i]
		prefix := strings.HasPrefix(cmd.Name, typed)
		if !exact && (!prefix || lookUp(all, cmd.Name) != &all[i]) {
			continue
		}
		if exact {
			m.selected = len(m.rows)
		}
		row := MenuRow{Text: strings.TrimSpace("/" + cmd.Name + " " + cmd.Args), Detail: cmd.Summary}
		for offset := range typed {
			if prefix {
				row.Matched = append(row.Matched, offset+1)
			}
		}
		m.commands, m.rows = append(m.commands, cmd), append(m.rows, row)
	}
	if len(m.rows) == 0 {
		return nil
	}
	return m
}
