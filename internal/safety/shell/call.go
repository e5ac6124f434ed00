package shell

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (r *reader) call(call *syntax.CallExpr, in dirs) (out exit) {
	for _, dir := range in {
		var c Command
		for _, assign := range call.Assigns {
			c.Env = append(c.Env, r.assignment(assign, dir))
		}
		for _, word := range call.Args {
			c.Args = append(c.Args, r.argument(word, c.Args, dir)...)
		}
		after := r.run(c, dir)
		out = exit{out.ok.or(after.ok), out.failed.or(after.failed)}
	}
	return out
}

// argument expands a word, and doubts it if its value is unknown and matters.
func (r *reader) argument(word *syntax.Word, before []Word, dir string) []Word {
	words := r.expand(word, dir)
	if len(before) == 0 {
		return words
	}
	_, isPipe := word.Parts[0].(*syntax.ProcSubst)
	onlyPrinted := before[0].Text == "echo" && !isStatic(word.Parts) && !hasVariable(word.Parts)
	if !onlyPrinted && (!isPipe || len(word.Parts) > 1) {
		r.unknownArguments(before[0].Text, words)
	}
	return words
}

func (r *reader) unknownArguments(program string, words []Word) {
	if i := slices.IndexFunc(words, isUnknown); i >= 0 {
		why := Cite(words[i].Text) + " is not known until the line runs"
		r.Doubts = append(r.Doubts, Doubt{Why: why, Hides: HidesFiles, Program: Program(program)})
	}
}

func isUnknown(w Word) bool { return w.Unknown }

// declaration reads export and similar builtins, which the parser does not take for calls.
func (r *reader) declaration(d *syntax.DeclClause, in dirs) {
	if d.Variant.Value != "export" {
		r.opaque(d.Variant.Value)
	}
	for _, dir := range in {
		c := Command{Args: []Word{{Text: d.Variant.Value}}}
		for _, assign := range d.Assigns {
			c.Env = append(c.Env, r.assignment(assign, dir))
		}
		for _, assign := range d.Args {
			c.Args = append(c.Args, r.assignment(assign, dir))
		}
		r.unknownArguments(d.Variant.Value, c.Args)
		r.Commands = append(r.Commands, c)
		r.paths(c.Args[0].Text, c.Args[1:], dir)
	}
}

// run records a command, and whatever that command would run in turn.
func (r *reader) run(c Command, dir string) exit {
	r.unknownArguments("", c.Env)
	r.paths("", c.Env, dir)
	if len(c.Args) == 0 {
		if len(c.Env) > 0 {
			r.Commands = append(r.Commands, c)
		}
		return stay(dirs{dir})
	}
	name := c.Args[0]
	if name.Unknown || strings.Contains(name.Text, "=") {
		r.doubt(HidesCommands, "which command %s is cannot be told", Cite(name.Text))
		r.guess(c.Args[1:])
		return stay(dirs{dir})
	}
	if r.depth == maxDepth {
		r.doubt(HidesCommands, "commands are nested too deeply to check")
		return stay(dirs{dir})
	}
	r.depth++
	defer func() { r.depth-- }()
	c.Risks = risks(c.Args)
	if slices.ContainsFunc(c.Risks, Risk.Runs) {
		r.opaque(Join(c.Args))
	}
	r.Commands = append(r.Commands, r.located(c, dir))
	if other, differs := respelled(c); differs {
		r.Commands = append(r.Commands, other)
	}
	return r.effects(c, dir)
}

// located names a program such as ./build.sh from the root, so
// that a cd cannot pass another script off as one that is allowed.
func (r *reader) located(c Command, dir string) Command {
	name := c.Args[0].Text
	if !strings.Contains(name, "/") || filepath.IsAbs(name) || dir == r.root {
		return c
	}
	if from, err := filepath.Rel(r.root, dir); err == nil {
		name = "./" + filepath.ToSlash(from) + "/" + strings.TrimPrefix(name, "./")
	} else {
		name = join(dir, name)
	}
	c.Args = slices.Concat([]Word{{Text: name}}, c.Args[1:])
	return c
}

func (r *reader) effects(c Command, dir string) exit {
	program, args := Program(c.Args[0].Text), c.Args[1:]
	w, isWrapper := wrapperNamed(program)
	switch {
	case listed(c.Args[0].Text, "cd pushd popd"):
		return r.changeDir(c.Args, dir)
	case isWrapper:
		return stay(r.wrapped(w, c, dir))
	case program == "eval":
		return stay(r.evaluate(args, dir, true))
	case listed(program, "sh bash dash ash"):
		r.subshell(program, args, dir)
		return stay(dirs{dir})
	case program == "find":
		args = r.find(c, dir)
	case listed(program, launchers):
		r.opaque(program)
		r.guess(args)
	case isInlineCode(program, args):
		r.opaque(program)
	case listed(program, "printf test [ wait") && slices.ContainsFunc(args, namesVariable):
		r.doubt(HidesCommands, "%s may use a variable, which can run commands", Cite(Join(c.Args)))
	}
	r.paths(program, args, dir)
	return stay(dirs{dir})
}

// namesVariable finds the option by which a builtin takes a variable's name.
func namesVariable(w Word) bool {
	return w.Text == "-p" || strings.HasPrefix(w.Text, "-v")
}

// isSeparator reports whether c ends a word in text that is not parsed.
func isSeparator(c rune) bool { return strings.ContainsRune(" \t\n;&|()`=", c) }

// guess offers every tail of the words as a command that may be run.
func (r *reader) guess(args []Word) {
	const mostWords = 64
	var words []Word
	for _, arg := range args {
		for field := range strings.FieldsFuncSeq(unquote(arg.Text), isSeparator) {
			words = append(words, Word{Text: field})
		}
	}
	for i := range min(len(words), mostWords) {
		r.Commands = append(r.Commands, Command{Args: words[i:], Guess: true})
	}
}
