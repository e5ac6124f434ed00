package composer

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/copane/copane/reference"
)

// A Command is something that the user runs by typing /Name.
type Command struct {
	Name string
	// Args describes the arguments: "<file>" if they are required, else "[file]".
	Args    string
	Summary string
	Aliases []string
	// Run is called with the draft already empty. After an error the draft is
	// put back, and the error shown.
	Run func(args string) error
}

func (cmd Command) names() []string { return append([]string{cmd.Name}, cmd.Aliases...) }

func (c *Composer) commands() []Command {
	if c.options.Commands == nil {
		return nil
	}
	return c.options.Commands()
}

// line returns what follows a mark that the user typed at the start of the draft.
func (c *Composer) line(mark string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(c.draft.doc.Text(), mark)
	return rest, ok && c.queue.editing == nil && c.draft.doc.IsTyped(0, len(mark))
}

func (c *Composer) shellLine() (string, bool) {
	line, ok := c.line("!")
	return line, ok && c.options.Shell != nil && !strings.HasPrefix(line, "[") // "![" opens a Markdown image
}

// commandLine splits "/name args". A first word such as /etc/hosts is no command.
func (c *Composer) commandLine() (name, args string, ok bool) {
	const longestName = 100
	name, ok = c.line("/")
	if !ok || c.options.Commands == nil {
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
	return name, args, word || lookUp(c.commands(), name) != nil
}

func lookUp(commands []Command, name string) *Command {
	for i, cmd := range commands {
		if slices.Contains(cmd.names(), name) {
			return &commands[i]
		}
	}
	return nil
}

// runLine runs a draft that is a command or a shell line, and reports whether it was.
func (c *Composer) runLine() bool {
	if line, ok := c.shellLine(); ok {
		if line = strings.TrimSpace(reference.Display(line)); line == "" {
			c.notice = "Type a shell command after the !."
			return true
		}
		c.run(func() error { c.options.Shell(line); return nil })
		return true
	}
	name, args, ok := c.commandLine()
	if !ok {
		return false
	}
	commands := c.commands()
	if cmd := lookUp(commands, name); cmd != nil {
		c.run(func() error { return cmd.Run(strings.TrimSpace(args)) })
	} else {
		c.notice = fmt.Sprintf("There is no /%s. %s To send this as text, start with a space.", name, suggest(commands, name))
	}
	return true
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

func suggest(commands []Command, name string) string {
	name = strings.ToLower(name)
	best, least := "", min(len(name)/2, 2)+1
	for _, cmd := range commands {
		for _, known := range cmd.names() {
			d := distance(name, known)
			if name != "" && strings.HasPrefix(known, name) {
				d = 0
			}
			if d < least {
				best, least = cmd.Name, d
			}
		}
	}
	if best == "" {
		return "Type / for the list."
	}
	return "Did you mean /" + best + "?"
}

// distance counts the insertions, deletions, changes and swaps that turn a into b.
func distance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			if i == 0 || j == 0 {
				d[i][j] = i + j
				continue
			}
			d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
			if a[i-1] == b[j-1] {
				d[i][j] = d[i-1][j-1]
			} else if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				d[i][j] = min(d[i][j], d[i-2][j-2]+1)
			}
		}
	}
	return d[len(a)][len(b)]
}

// A slashMenu lists the commands that start with what is typed.
type slashMenu struct {
	commands []Command
	rows     []MenuRow
	selected int
}

// listCommands returns the menu for the draft, or nil if it has none.
func (c *Composer) listCommands() *slashMenu {
	typed, args, ok := c.commandLine()
	if !ok || args != "" || c.draft.doc.Caret() != c.draft.doc.Len() {
		return nil
	}
	m, all := &slashMenu{}, c.commands()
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
