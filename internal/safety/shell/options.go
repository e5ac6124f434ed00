package shell

import (
	"strings"
	"unicode"
)

// A Risk is an argument that makes a program write, force or run something
// beyond what its name says. Only a rule that names it allows it.
type Risk struct {
	At   int    // its index in [Command.Args]
	Name string // the argument up to the end of the option's name: "--output" in --output=x
	kind riskKind
}

type riskKind int

const (
	harmless riskKind = iota
	forces            // or is not known to be harmless
	outputs           // writes to the path that is its value
	rewrites          // writes to the operands
	runs
)

// Runs reports whether the argument names another program to run.
func (r Risk) Runs() bool { return r.kind == runs }

// An optionSet is what is known of the options of a program or subcommand.
// Each list holds names without their dashes.
type optionSet struct {
	forces, outputs, rewrites, runs string
	// only lists the harmless options of a program that takes more than can be
	// listed, from its plugins or for a script. Every other option is then a risk.
	only string
	// valued holds the short options that take the rest of their word as a value.
	valued string
	// whole says that -name is one option, as for Go's programs, and not a cluster.
	whole bool
	// abbreviates says that any start of a long option stands for it.
	abbreviates bool
	// operands says that an operand chooses what is done, and so is a risk too.
	operands bool
}

func (s optionSet) kindOf(name string) riskKind {
	lists := [...]string{harmless: s.only, forces: s.forces, outputs: s.outputs, rewrites: s.rewrites, runs: s.runs}
	for kind, list := range lists {
		if listed(name, list) {
			return riskKind(kind)
		}
	}
	if s.only != "" {
		return forces
	}
	return harmless
}

func (s optionSet) kindOfLong(name string) riskKind {
	kind := s.kindOf(name)
	if !s.abbreviates {
		return kind
	}
	for full := range strings.FieldsSeq(strings.Join([]string{s.forces, s.outputs, s.rewrites, s.runs}, " ")) {
		if strings.HasPrefix(full, name) {
			kind = max(kind, s.kindOf(full))
		}
	}
	return kind
}

// risk judges one argument. It does not skip values or stop at "--": a wrong
// idea of which options take a value would then hide the option after it.
func (s optionSet) risk(arg string) Risk {
	name, _, _ := strings.Cut(arg, "=")
	bare := strings.TrimLeft(name, "-")
	switch {
	case strings.HasPrefix(arg, "@") && s.only != "" && !strings.Contains(arg, "/"), s.operands && bare == name:
		return Risk{Name: arg, kind: forces} // @file holds more arguments; @scope/name is a package
	case bare == name || bare == "":
		return Risk{}
	case s.whole || strings.HasPrefix(arg, "--"):
		if s.only != "" && listed(strings.TrimLeft(arg, "-"), s.only) { // harmless with this value
			return Risk{}
		}
		return Risk{Name: name, kind: s.kindOfLong(bare)}
	}
	var worst Risk
	for i, letter := range arg[1:] {
		if letter > unicode.MaxASCII || !unicode.IsLetter(letter) && !unicode.IsDigit(letter) {
			break
		}
		if kind := s.kindOf(string(letter)); kind != harmless {
			worst = Risk{Name: arg[:i+2], kind: max(kind, worst.kind)}
		}
		if strings.ContainsRune(s.valued, letter) {
			break
		}
	}
	return worst
}

// risks finds the arguments of a command that a wildcard does not cover.
func risks(args []Word) (found []Risk) {
	program, verbAt := Program(args[0].Text), verbIndex(args)
	before, after := optionsOf(program, ""), optionSet{}
	if verbAt < len(args) {
		after = optionsOf(program, args[verbAt].Text)
	}
	for i := 1; i < len(args); i++ {
		set := before
		if i > verbAt {
			set = after
		}
		risk := set.risk(args[i].Text)
		risk.At = i
		discarded := set.whole && risk.discards(args) // a cluster may hold other options too
		if risk.kind != harmless && i != verbAt && !discarded {
			found = append(found, risk)
		}
	}
	return found
}

// discards reports whether an option's output goes nowhere, as in "go build -o /dev/null".
func (r Risk) discards(args []Word) bool {
	const null = "/dev/null"
	arg := args[r.At].Text
	isNext := arg == r.Name && r.At+1 < len(args) && args[r.At+1].Text == null
	return r.kind == outputs && (isNext || arg == r.Name+"="+null)
}

// verbIndex returns where the subcommand is, or len(args) if there is none.
func verbIndex(args []Word) int {
	program := Program(args[0].Text)
	if !listed(program, withVerbs) {
		return len(args)
	}
	for i := 1; i < len(args); i++ {
		switch text := args[i].Text; {
		case listed(text, "-C --git-dir --work-tree --namespace --prefix --dir --cwd --filter --config"),
			program == "git" && listed(text, "-c --config-env"):
			i++
		case isOperand(args[i]) && !strings.HasPrefix(text, "+"): // cargo +nightly
			return i
		}
	}
	return len(args)
}

// writesAt reports whether a risk makes the program write to the path in args[i].
func (r Risk) writesAt(args []Word, i int) bool {
	if r.kind == outputs {
		return i == r.At || i == r.At+1 && args[r.At].Text == r.Name
	}
	return r.kind == rewrites
}
