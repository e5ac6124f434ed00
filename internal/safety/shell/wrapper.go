package shell

import (
	"slices"
	"strings"
)

// A wrapper is a program that runs the command at the end of its arguments.
// With an option that is not listed here, that command is only guessed at.
type wrapper struct {
	flags    string // options that stand alone
	valued   string // options that take a value
	operands int    // arguments before the command
}

func wrapperNamed(program string) (w wrapper, ok bool) {
	switch program {
	case "builtin", "nohup", "busybox":
	case "command":
		w = wrapper{flags: "pvV"}
	case "env":
		w = wrapper{flags: "i0v", valued: "u"}
	case "exec":
		w = wrapper{flags: "cl", valued: "a"}
	case "nice":
		w = wrapper{flags: "0123456789", valued: "n"}
	case "setsid":
		w = wrapper{flags: "cfw"}
	case "stdbuf":
		w = wrapper{valued: "ioe"}
	case "sudo", "doas":
		w = wrapper{flags: "AbEHknPS", valued: "ugp"}
	case "time":
		w = wrapper{flags: "pv", valued: "f"}
	case "timeout":
		w = wrapper{flags: "v", valued: "ks", operands: 1}
	case "xargs":
		w = wrapper{flags: "0prtx", valued: "dELnPs"}
	default:
		return w, false
	}
	return w, true
}

// skip returns how many arguments are the wrapper's own.
func (w wrapper) skip(args []Word) (own int, ok bool) {
	for own < len(args) && strings.HasPrefix(args[own].Text, "-") {
		option := args[own].Text
		if own++; option == "--" {
			break
		}
		rest := strings.TrimLeft(option[1:], w.flags)
		if rest != "" && !strings.Contains(w.valued, rest[:1]) {
			return 0, false
		}
		if len(rest) == 1 {
			own++
		}
	}
	own = min(own+w.operands, len(args))
	return own, !slices.ContainsFunc(args[:own], isUnknown)
}

// wrapped reads the command that a wrapper runs, and returns where that could leave the shell.
func (r *reader) wrapped(w wrapper, c Command, dir string) dirs {
	program, args := Program(c.Args[0].Text), c.Args[1:]
	own, ok := w.skip(args)
	if !ok {
		r.doubt(HidesCommands, "the options in %s are not understood", Cite(Join(c.Args)))
		r.guess(args)
		r.paths(program, args, dir)
		return dirs{dir}
	}
	if program == "command" && strings.ContainsAny(Join(args[:own]), "vV") {
		return dirs{dir}
	}
	inner := Command{Env: slices.Clone(c.Env), Args: args[own:]}
	for listed(program, "env sudo") && len(inner.Args) > 0 && !inner.Args[0].Unknown {
		name, _, assigns := strings.Cut(inner.Args[0].Text, "=")
		if !assigns {
			break
		}
		r.assigned(name)
		inner.Env, inner.Args = append(inner.Env, inner.Args[0]), inner.Args[1:]
	}
	if len(inner.Args) == 0 {
		return dirs{dir}
	}
	if program == "xargs" {
		inner.Args = append(slices.Clone(inner.Args), Word{Text: "what xargs adds", Unknown: true})
	}
	r.unknownArguments(inner.Args[0].Text, inner.Args[1:])
	after := r.run(inner, dir)
	if listed(program, "builtin command") {
		return after.either()
	}
	return dirs{dir}
}

// evaluate reads words that are run as a line of their own.
func (r *reader) evaluate(args []Word, dir string, isBash bool) dirs {
	texts := make([]string, len(args))
	for i, arg := range args {
		texts[i] = arg.Text
	}
	if slices.ContainsFunc(args, isUnknown) || len(args) > 0 && strings.HasPrefix(texts[0], "-") {
		r.doubt(HidesCommands, "the line %s is not known until it runs", Cite(strings.Join(texts, " ")))
		r.guess(args)
		return dirs{dir}
	}
	return r.script(strings.Join(texts, " "), dirs{dir}, isBash)
}

// subshell reads the line after "sh -c". A script in a file is a program like
// any other, but one that comes through a pipe is a doubt.
func (r *reader) subshell(program string, args []Word, dir string) {
	options := 0
	for options < len(args) && strings.HasPrefix(args[options].Text, "-") &&
		strings.Trim(args[options].Text[1:], "ceulnvx") == "" {
		options++
	}
	operands := args[options:]
	switch {
	case len(operands) == 0 || operands[0].Unknown || strings.IndexAny(operands[0].Text, "-+") == 0:
		r.doubt(HidesCommands, "what %s would run cannot be told", Cite(program))
		r.guess(operands)
	case strings.Contains(Join(args[:options]), "c"):
		r.evaluate(operands[:1], dir, program == "bash")
		operands = operands[1:]
	case strings.HasPrefix(operands[0].Text, "/dev/") || strings.HasPrefix(operands[0].Text, "/proc/"):
		r.opaque(program)
	}
	r.paths(program, operands, dir)
}

// find reads the commands that find runs, and returns its other arguments.
func (r *reader) find(c Command, dir string) (own []Word) {
	found := Word{Text: "what find finds", Unknown: true}
	for args := c.Args[1:]; len(args) > 0; {
		inner := Command{Env: c.Env}
		first := args[0]
		switch args = args[1:]; {
		case first.Text == "-delete":
			inner.Args = []Word{{Text: "rm"}, {Text: "-r"}, found}
		case listed(first.Text, "-exec -execdir -ok -okdir"):
			for ; len(args) > 0 && !endsExec(args[0], inner.Args, found); args = args[1:] {
				arg := args[0]
				if strings.Contains(arg.Text, "{}") {
					arg = found
				}
				inner.Args = append(inner.Args, arg)
			}
			if strings.HasSuffix(first.Text, "dir") {
				r.doubt(HidesFiles, "find %s runs in folders that are not known yet", first.Text)
			}
		case first.Unknown:
			r.doubt(HidesCommands, "%s could make find run a command", Cite(first.Text))
		default:
			own = append(own, first)
		}
		if len(inner.Args) > 0 {
			r.unknownArguments(inner.Args[0].Text, inner.Args[1:])
			r.run(inner, dir)
		}
	}
	return own
}

func endsExec(arg Word, before []Word, found Word) bool {
	return arg.Text == ";" || arg.Text == "+" && len(before) > 0 && before[len(before)-1] == found
}
