package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// dirs are the folders that the shell could be in at some point of a line.
type dirs []string

// or keeps one more than maxDirs, so that stmt can tell that there are too many.
func (d dirs) or(more dirs) dirs {
	d = slices.Clip(d)
	for _, dir := range more {
		if len(d) <= maxDirs && !slices.Contains(d, dir) {
			d = append(d, dir)
		}
	}
	return d
}

// An exit is where the shell could be after a command, by its status.
type exit struct{ ok, failed dirs }

func stay(in dirs) exit { return exit{in, in} }

func (e exit) either() dirs { return e.ok.or(e.failed) }

func (r *reader) stmt(s *syntax.Stmt, in dirs) exit {
	if len(in) > maxDirs {
		r.doubt(HidesFiles, "the line changes folder too often to follow")
		in = in[:1]
	}
	for _, redirect := range s.Redirs {
		r.redirect(redirect, in)
	}
	out := r.command(s.Cmd, in)
	if len(s.Redirs) > 0 {
		out.failed = out.failed.or(in)
	}
	switch {
	case s.Background:
		return stay(in)
	case s.Negated:
		return exit{out.failed, out.ok}
	}
	return out
}

func (r *reader) command(command syntax.Command, in dirs) exit {
	switch c := command.(type) {
	case nil:
		return stay(in)
	case *syntax.CallExpr:
		return r.call(c, in)
	case *syntax.BinaryCmd:
		return r.binary(c, in)
	case *syntax.DeclClause:
		r.declaration(c, in)
		return stay(in)
	case *syntax.Subshell:
		r.nested(c, in)
		return stay(in)
	case *syntax.Block, *syntax.TimeClause:
		return stay(r.nested(c, in))
	case *syntax.IfClause, *syntax.WhileClause:
	case *syntax.CaseClause:
		r.doubt(HidesNothing, "a case statement depends on values that are not known yet")
	case *syntax.ForClause:
		r.loopVariable(c.Loop)
	case *syntax.FuncDecl:
		r.doubt(HidesFiles, "a function can change what a command name means")
	default:
		r.doubt(HidesCommands, "%s is not understood", Cite(source(c)))
	}
	out := r.nested(command, in)
	if !slices.Equal(out, in) {
		r.doubt(HidesFiles, "a cd in a loop or condition cannot be followed")
	}
	return stay(out)
}

func (r *reader) binary(c *syntax.BinaryCmd, in dirs) exit {
	first := r.stmt(c.X, in)
	switch c.Op {
	case syntax.AndStmt:
		second := r.stmt(c.Y, first.ok)
		return exit{second.ok, first.failed.or(second.failed)}
	case syntax.OrStmt:
		second := r.stmt(c.Y, first.failed)
		return exit{first.ok.or(second.ok), second.failed}
	}
	r.stmt(c.Y, in)
	return stay(in)
}

func (r *reader) loopVariable(loop syntax.Loop) {
	words, ok := loop.(*syntax.WordIter)
	if !ok || words.Name == nil {
		r.doubt(HidesCommands, "arithmetic can run commands")
		return
	}
	r.doubt(HidesNothing, "the loop sets the variable %s", words.Name.Value)
	r.assigned(words.Name.Value)
}

// nested reads every statement under a node, in order, as one that may run.
func (r *reader) nested(root syntax.Node, in dirs) dirs {
	if r.nesting == maxNesting {
		r.doubt(HidesCommands, "the line is nested too deeply to check")
		return in
	}
	r.nesting++
	defer func() { r.nesting-- }()
	syntax.Walk(root, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Stmt:
			in = in.or(r.stmt(n, in).either())
			return false
		case *syntax.CmdSubst, *syntax.ProcSubst:
			if node != root {
				r.nested(n, in)
				return false
			}
		case *syntax.ArithmExp:
			r.doubt(HidesCommands, "arithmetic can run commands")
		case *syntax.ExtGlob:
			r.doubt(HidesCommands, "an extended pattern is not understood")
		case *syntax.ParamExp:
			if n.Excl || n.Index != nil || n.Slice != nil || n.Exp != nil && n.Exp.Op == syntax.OtherParamOps {
				r.doubt(HidesCommands, "%s can run commands", Cite(source(n)))
			} else if n.Exp != nil && n.Param != nil {
				r.assigned(n.Param.Value)
			}
		}
		return true
	})
	return in
}

func (r *reader) redirect(redirect *syntax.Redirect, in dirs) {
	if redirect.N != nil && !isNumber(redirect.N.Value) {
		r.doubt(HidesCommands, "the redirect %s sets a variable", Cite(redirect.N.Value))
	}
	switch redirect.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		r.input(redirect.Hdoc, in)
	case syntax.WordHdoc:
		r.input(redirect.Word, in)
	default:
		for _, dir := range in {
			for _, target := range r.expand(redirect.Word, dir) {
				r.open(redirect.Op, target, dir)
			}
		}
	}
}

// input reads text that is fed to a command.
func (r *reader) input(text *syntax.Word, in dirs) {
	if text == nil {
		return
	}
	if r.nested(text, in); hasVariable(text.Parts) {
		r.doubt(HidesNothing, "a command's input holds a variable")
	}
}

func (r *reader) open(op syntax.RedirOperator, target Word, dir string) {
	duplicates := op == syntax.DplIn || op == syntax.DplOut
	switch {
	case target.Unknown:
		r.doubt(HidesFiles, "the file %s is not known until the line runs", Cite(target.Text))
		return
	case duplicates && (target.Text == "-" || isNumber(strings.TrimSuffix(target.Text, "-"))):
		return
	case op == syntax.DplOut && strings.ContainsAny(target.Text, "$`*?[{~\\'\"<>"):
		r.doubt(HidesCommands, "bash expands the name after >& twice")
	case op == syntax.RdrInOut:
		r.file(File{Path: join(dir, target.Text), Redirect: true})
	}
	r.file(File{Path: join(dir, target.Text), Write: op != syntax.RdrIn && op != syntax.DplIn, Redirect: true})
}

// changeDir follows cd, which reads ".." by name unless told to or forced to
// follow links. Both outcomes are kept.
func (r *reader) changeDir(args []Word, dir string) exit {
	targets := slices.DeleteFunc(slices.Clone(args[1:]), func(w Word) bool {
		return w.Text == "--" || w.Text == "-L" || w.Text == "-P"
	})
	if len(targets) == 0 && args[0].Text == "cd" {
		targets = []Word{{Text: home()}}
	}
	if len(targets) != 1 || targets[0].Unknown || !isPlainTarget(targets[0].Text) {
		r.doubt(HidesFiles, "where %s leads is not known", Cite(Join(args)))
		return stay(dirs{dir})
	}
	target := join(dir, targets[0].Text)
	to := dirs{filepath.Clean(target)}
	r.file(File{Path: to[0]})
	if resolved, err := filepath.EvalSymlinks(target); err == nil {
		to = to.or(dirs{resolved})
	}
	return exit{ok: to, failed: dirs{dir}}
}

func isPlainTarget(target string) bool {
	if target == "" || target[0] == '-' || target[0] == '+' {
		return false
	}
	return os.Getenv("CDPATH") == "" || filepath.IsAbs(target) || strings.HasPrefix(target, "./")
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
