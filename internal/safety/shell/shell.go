// Package shell works out what a shell line would run, read and write, without
// running any of it. What it cannot work out, it reports as a doubt: it never
// passes over a part in silence.
package shell

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// These bound the work on one line. A line past them is a doubt.
const (
	maxLineBytes = 64 << 10
	maxDepth     = 8       // commands run by commands
	maxNesting   = 24      // substitutions, groups and loops
	maxDirs      = 8       // folders that the shell could be in
	maxWords     = 5_000   // after expansion
	maxWordBytes = 1 << 20 // of those together
	maxEntries   = 50_000  // looked at for wildcards
)

// A Line is all that a shell line would do.
type Line struct {
	Commands []Command
	Files    []File
	Doubts   []Doubt
}

// A Command is one program or builtin with its arguments, after expansion.
type Command struct {
	Env  []Word // NAME=value
	Args []Word // the program first; none in a plain assignment
	// Risks are the arguments that make it do more than its name suggests.
	Risks []Risk
	// Guess marks words that only may be run. They can be refused, but need no approval.
	Guess bool
}

// A Word is one argument. The text of an unknown one is its source.
type Word struct {
	Text    string
	Unknown bool
}

// A File is a path that the line may touch: absolute, with links unresolved.
type File struct {
	Path  string
	Write bool
	// Redirect says that the shell opens it. Otherwise it is an argument that could be a path.
	Redirect bool
}

// Hides says what a doubtful part could turn out to be.
type Hides int

// Each includes the ones before it.
const (
	HidesNothing Hides = iota
	HidesFiles
	HidesCommands
)

// A Doubt is a part of the line whose effect is not known.
type Doubt struct {
	Why   string
	Hides Hides
	// Program is set when the doubt is about this program's arguments.
	Program string
	// Opaque says that the words are known, and only their meaning to the
	// program is not. Whoever allowed these words has accepted that.
	Opaque bool
}

// A reader walks a line and gathers what it finds.
type reader struct {
	Line
	root                                  string
	depth, nesting, words, bytes, entries int
}

// Read works out what line would do if it ran in dir. A program that is called
// by a relative path is named as from root.
func Read(line, root, dir string) Line {
	r := reader{root: root}
	if runtime.GOOS == "windows" && strings.ContainsFunc(line, func(c rune) bool { return c != ' ' && !isPlain(c) }) {
		r.doubt(HidesCommands, "only plain words are understood in a line for cmd.exe")
	}
	r.script(line, dirs{dir}, hasBash())
	return r.Line
}

var hasBash = sync.OnceValue(func() bool {
	_, err := exec.LookPath("bash")
	return err == nil
})

// script reads the text that a shell is given. A plain sh may be bash or dash,
// which split some lines differently, so it is read both ways.
func (r *reader) script(text string, in dirs, isBash bool) dirs {
	if len(text) > maxLineBytes {
		r.doubt(HidesCommands, "the line is too long to check")
		return in
	}
	// The parser takes CR for a space, and shells do not.
	if strings.ContainsFunc(text, func(c rune) bool { return unicode.IsControl(c) && c != '\n' && c != '\t' }) {
		r.doubt(HidesCommands, "the line holds a control character")
	}
	out := r.parse(text, in, syntax.LangBash)
	if !isBash {
		out = out.or(r.parse(text, in, syntax.LangPOSIX))
	}
	return out
}

func (r *reader) parse(text string, in dirs, language syntax.LangVariant) dirs {
	// Statement by statement, as a shell runs all that comes before a syntax error.
	for stmt, err := range syntax.NewParser(syntax.Variant(language)).StmtsSeq(strings.NewReader(text)) {
		if err != nil {
			r.doubt(HidesCommands, "the line cannot be parsed (%v)", err)
			break
		}
		in = r.stmt(stmt, in).either()
	}
	return in
}

func (r *reader) doubt(hides Hides, format string, args ...any) {
	r.Doubts = append(r.Doubts, Doubt{Why: fmt.Sprintf(format, args...), Hides: hides})
}

func (r *reader) opaque(program string) {
	r.Doubts = append(r.Doubts, Doubt{Why: "what " + Cite(program) + " would run cannot be told", Hides: HidesCommands, Opaque: true})
}

// Program is the name that a command goes by wherever it is installed.
func Program(path string) string {
	return strings.TrimSuffix(strings.ToLower(filepath.Base(path)), ".exe")
}

// Cite shortens a part of a line for a message.
func Cite(part string) string {
	const limit = 60
	if part = strings.Join(strings.Fields(part), " "); len(part) > limit {
		part = strings.ToValidUTF8(part[:limit], "") + "…"
	}
	return "`" + part + "`"
}

func source(node syntax.Node) string {
	var b strings.Builder
	if err := syntax.NewPrinter().Print(&b, node); err != nil {
		return "…"
	}
	return b.String()
}
