package shell

import (
	"slices"
	"strings"
)

// What is known of programs by name. Any other needs a rule like these, and
// its arguments count as reads.
const (
	// launchers run other commands, or change what names and wildcards mean,
	// in ways that are not followed here.
	launchers = ". source alias trap hash enable shopt set read readarray mapfile getopts unset export declare typeset " +
		"local readonly let compgen complete bind fc jobs zsh ksh mksh fish csh tcsh nu pwsh powershell cmd " +
		"su runuser pkexec run0 sg chroot unshare nsenter bwrap firejail flock ionice chrt taskset prlimit setpriv " +
		"strace ltrace perf gdb valgrind watch parallel script unbuffer expect ssh tmux screen at systemd-run " +
		"caffeinate xvfb-run hyperfine entr"
	interpreters = "python pypy node nodejs deno bun ruby perl php lua luajit tclsh rscript osascript"
	// writers change the files that they are given.
	writers = "rm rmdir unlink shred mv ln link tee touch mkdir mkfifo truncate chmod chown chgrp dd install rsync patch"
	// takePatterns are given expressions that look like paths.
	takePatterns = "grep egrep fgrep rg sed awk jq yq tr"

	// predictable programs do much the same with any arguments, but for their [Risk]s.
	predictable = "cd pwd ls tree cat head tail wc grep rg diff cmp stat file du df which echo true false sleep basename " +
		"dirname cut tr jq mkdir pytest gofmt"

	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

func listed(word, list string) bool {
	for entry := range strings.FieldsSeq(list) {
		if entry == word {
			return true
		}
	}
	return false
}

// Stem returns how many of a command's arguments say what kind of act it is,
// as "go test" does. It is 0 where the rest could make it do anything.
func (c Command) Stem() int {
	switch {
	case len(c.Risks) > 0 || len(c.Args) == 0:
		return 0
	case listed(c.Args[0].Text, predictable):
		return 1
	case len(c.Args) > 1 && listed(c.Args[1].Text, everyday(c.Args[0].Text)):
		return 2
	}
	return 0
}

// isInlineCode reports whether an interpreter's program is in the line or its
// input, and not in a file or module.
func isInlineCode(program string, args []Word) bool {
	if listed(program, "awk gawk mawk") {
		return strings.Contains(Join(args), "system") || strings.Contains(Join(args), "|")
	}
	if !listed(strings.TrimRight(program, "0123456789."), interpreters) {
		return false
	}
	return len(args) == 0 || args[0].Unknown || args[0].Text == "eval" ||
		strings.HasPrefix(args[0].Text, "-") && !listed(args[0].Text, "-m --version")
}

// writes returns the test for whether a program is known to change the file that args[i] names.
func writes(program string, args []Word) func(i int) bool {
	hasOption := func(short byte, long string) bool {
		return slices.ContainsFunc(args, func(arg Word) bool {
			return strings.HasPrefix(arg.Text, long) || IsShortOptions(arg.Text) && strings.IndexByte(arg.Text, short) > 0
		})
	}
	all := listed(program, writers)
	switch program {
	case "cp":
		if all = hasOption('t', "--t") || hasOption('l', "--l"); !all {
			return func(i int) bool { return !slices.ContainsFunc(args[i+1:], isOperand) }
		}
	case "curl", "cc", "gcc", "clang":
		return func(i int) bool { return strings.HasPrefix(args[i].Text, "-o") || i > 0 && args[i-1].Text == "-o" }
	case "perl":
		all = hasOption('i', "--in")
	}
	line := slices.Concat([]Word{{Text: program}}, args)
	found := risks(line)
	return func(i int) bool {
		return all || slices.ContainsFunc(found, func(r Risk) bool { return r.writesAt(line, i+1) })
	}
}

func isOperand(w Word) bool { return !strings.HasPrefix(w.Text, "-") }

// IsShortOptions reports whether a word is like -r or -rf.
func IsShortOptions(word string) bool { return len(word) > 1 && word[0] == '-' && word[1] != '-' }
