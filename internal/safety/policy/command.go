package policy

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/copane/copane/internal/safety/shell"
	"github.com/copane/copane/internal/workspace"
)

// line judges every command, file and doubt in a shell line.
func (j *judgement) line(text, dir string) {
	start := j.resolve(cmp.Or(dir, "."))
	j.guard(start, false)
	line := shell.Read(text, j.ws.Dir, start.Abs)
	j.onlyUses = !onlyPrints(line)
	for _, c := range line.Commands {
		j.command(c)
	}
	seen := map[shell.File]bool{}
	for _, file := range line.Files {
		switch {
		case seen[file]:
		case file.Redirect:
			j.open(j.resolve(file.Path), file.Write)
		default:
			j.argument(file)
		}
		seen[file] = true
	}
	for _, doubt := range line.Doubts {
		j.doubt(doubt)
	}
	if len(line.Commands)+len(line.Doubts) == 0 {
		j.ask("the line holds no command", "")
	}
}

// IsEveryday reports whether a line, run in the workspace, has only commands
// such as ls and go test, and names no file that it would write.
func (p *Policy) IsEveryday(text string) bool {
	line := shell.Read(text, p.ws.Dir, p.ws.Dir)
	return len(line.Doubts) == 0 &&
		!slices.ContainsFunc(line.Commands, func(c shell.Command) bool { return c.Stem() == 0 }) &&
		!slices.ContainsFunc(line.Files, func(f shell.File) bool { return f.Write })
}

// resolve falls back on the name, as a command could not open such a path either.
func (j *judgement) resolve(name string) workspace.Path {
	p, err := j.ws.Resolve(name)
	if err != nil {
		return j.ws.At(filepath.Clean(name))
	}
	return p
}

// argument judges a path that a command is given: where it leads, and its own
// name too, as a command may act on a link or be handed a secret through one.
func (j *judgement) argument(file shell.File) {
	j.guard(j.resolve(file.Path), file.Write)
	if entry, err := j.ws.ResolveEntry(file.Path); err == nil && (entry.Inside || file.Write) {
		j.guard(entry, file.Write)
	}
}

func (j *judgement) command(c shell.Command) {
	words := slices.Concat(c.Env, c.Args)
	if r := j.rules.denying(verbRun, func(r *rule) bool { return r.forbids(c) }); r != nil {
		j.denyBy(r, shell.Cite(shell.Join(words)))
	}
	if c.Guess {
		return
	}
	for _, arg := range c.Args {
		if h, ok := hostOf(arg.Text); ok {
			j.denyBy(j.rules.denyHost(h), h.String())
		}
	}
	texts := make([]string, len(words))
	for i, w := range words {
		// Only a wildcard can match a NUL, which no rule may hold.
		if texts[i] = w.Text; w.Unknown {
			texts[i] = "\x00"
		}
	}
	reason := noRuleAllows + shell.Cite(shell.Join(words))
	for _, r := range j.rules.rules {
		if r.Deny || r.verb != verbRun || !r.words.match(texts) {
			continue
		}
		risk, beyond := r.unnamed(c)
		if !beyond {
			return
		}
		reason = fmt.Sprintf("the rule %q does not cover %s", r.Text, shell.Cite(risk.Name))
	}
	j.ask(reason, commandSuggestion(c))
}

// unnamed returns a risk of the command that a matching rule leaves to a
// wildcard. Each word of the rule covers one risk.
func (r *rule) unnamed(c shell.Command) (_ shell.Risk, found bool) {
	anyProgram := len(r.words) == 1 && r.words[0] == nil
	unused := slices.Clone(r.words)
	for _, risk := range c.Risks {
		i := slices.IndexFunc(unused, func(g glob) bool {
			return g != nil && strings.HasPrefix(g[0], risk.Name) && g.match(c.Args[risk.At].Text)
		})
		switch {
		case i >= 0:
			unused[i] = nil
		case !anyProgram || risk.Runs():
			return risk, true
		}
	}
	return shell.Risk{}, false
}

func commandSuggestion(c shell.Command) string {
	words, more := slices.Concat(c.Env, c.Args), ""
	if stem := c.Stem(); stem > 0 {
		words, more = words[:len(c.Env)+stem], " *"
	}
	if slices.ContainsFunc(words, func(w shell.Word) bool { return w.Unknown }) {
		return ""
	}
	return verbRun + " " + shell.Join(words) + more
}

// doubt asks. Under All, it does so only if a deny rule could apply.
func (j *judgement) doubt(d shell.Doubt) {
	at := j.rules.denying(verbRun, func(r *rule) bool {
		return d.Hides == shell.HidesCommands || d.Program != "" && r.forbidsProgram(d.Program)
	})
	if d.Hides >= shell.HidesFiles {
		at = cmp.Or(at, j.rules.denying(verbRead, always), j.rules.denying(verbWrite, always))
	}
	switch {
	case at != nil && (d.Opaque || j.mode == All):
		j.askAlways(fmt.Sprintf("%s, so the deny rule %q cannot be checked", d.Why, at.Text), "")
	case !d.Opaque:
		j.ask(d.Why, "")
	}
}

func parseWords(target string) (pattern, error) {
	words, err := shell.Split(target)
	if err != nil {
		return nil, err
	}
	if len(words) == 0 {
		return nil, errors.New("it names no command")
	}
	p := make(pattern, len(words))
	for i, word := range words {
		if !glob(word).onlyStars(1) {
			p[i] = word
		}
	}
	return p, nil
}

// forbidsProgram reports whether a deny rule is about a program, wherever it is installed.
func (r *rule) forbidsProgram(program string) bool {
	name := cmp.Or(r.prefix, r).words[0]
	if name.exact() {
		return shell.Program(name[0]) == program
	}
	return name == nil || name.mapped(strings.ToLower).match(program)
}

// forbids is looser than an allow rule's match, so that another spelling does
// not get past: options count in any order and grouping, the command may have
// options that the rule does not name, and anything may follow.
func (r *rule) forbids(c shell.Command) bool {
	if r.prefix != nil && r.prefix.forbids(c) {
		return true
	}
	words := slices.Concat(c.Env, c.Args)
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = w.Text
	}
	if append(slices.Clip(r.words), nil).match(texts) {
		return true
	}
	if len(c.Args) == 0 || r.words[0] == nil || !r.forbidsProgram(shell.Program(c.Args[0].Text)) {
		return false
	}
	args := texts[len(c.Env)+1:]
	var operands pattern
	for _, g := range r.words[1:] {
		switch {
		case g == nil || !strings.HasPrefix(g[0], "-"):
			operands = append(operands, g)
		case !hasOption(args, g):
			return false
		}
	}
	return hasOperands(args, operands)
}

func hasOption(args []string, option glob) bool {
	if slices.ContainsFunc(args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return option.match(arg) || option.match(name)
	}) {
		return true
	}
	return option.exact() && shell.IsShortOptions(option[0]) && !strings.ContainsFunc(option[0][1:], func(letter rune) bool {
		return !slices.ContainsFunc(args, func(arg string) bool { return shell.IsShortOptions(arg) && strings.ContainsRune(arg, letter) })
	})
}

// hasOperands reports whether args begin with the operands, passing over each
// option and the word after it, which may be its value.
func hasOperands(args []string, operands pattern) bool {
	anywhere := false
	for _, g := range operands {
		if g == nil {
			anywhere = true
			continue
		}
		i := 0
		for ; i < len(args) && !g.match(args[i]); i++ {
			if !anywhere && !strings.HasPrefix(args[i], "-") && (i == 0 || !strings.HasPrefix(args[i-1], "-")) {
				return false
			}
		}
		if i == len(args) {
			return false
		}
		args = args[i+1:]
	}
	return true
}
