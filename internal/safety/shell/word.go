package shell

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

var errTooMuch = errors.New("too much to check")

// expand returns the arguments that a word becomes: quotes removed, and braces,
// "~" and wildcards expanded. It also reads the commands inside the word.
func (r *reader) expand(word *syntax.Word, dir string) []Word {
	if r.words++; r.words > maxWords || r.bytes > maxWordBytes {
		r.doubt(HidesCommands, "the line has too many words to check")
		return nil
	}
	if !isStatic(word.Parts) || hasOddTilde(word) {
		r.nested(word, dirs{dir})
		return []Word{{Text: source(word), Unknown: true}}
	}
	if hasOddEscape(word) {
		r.doubt(HidesCommands, "%s is spelled in escapes", Cite(source(word)))
	}
	matched := false
	config := &expand.Config{
		Env: expand.ListEnviron("HOME="+home(), "PWD="+dir, "?=0"),
		ReadDir2: func(dir string) ([]fs.DirEntry, error) {
			matched = true
			return r.readDir(dir)
		},
	}
	var words []Word
	for field, err := range expand.FieldsSeq(config, word) {
		r.words, r.bytes = r.words+min(len(words), 1), r.bytes+len(field)
		if err != nil || r.words > maxWords || r.bytes > maxWordBytes || r.entries > maxEntries {
			return append(words, Word{Text: source(word), Unknown: true})
		}
		words = append(words, Word{Text: field})
	}
	// The matcher reads "link/.." by name, and the kernel does not.
	if text := source(word); matched && slices.Contains(strings.Split(unquote(text), "/"), "..") {
		r.doubt(HidesFiles, "what %s matches cannot be told", Cite(text))
	}
	return words
}

func unquote(text string) string { return strings.NewReplacer(`'`, "", `"`, "", `\`, "").Replace(text) }

// readDir lists ".." too, as older shells match it with ".*".
func (r *reader) readDir(dir string) ([]fs.DirEntry, error) {
	parent, err := os.Stat(dir + "/..")
	if err != nil {
		return nil, err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	entries, _ := folder.ReadDir(max(1, maxEntries+1-r.entries))
	if r.entries += len(entries); r.entries > maxEntries {
		return nil, errTooMuch
	}
	return append(entries, fs.FileInfoToDirEntry(parent)), nil
}

// isStatic reports whether a word's value can be had without running anything.
// The last exit status counts: whatever it is, it is a number.
func isStatic(parts []syntax.WordPart) bool {
	return !slices.ContainsFunc(parts, func(part syntax.WordPart) bool {
		switch p := part.(type) {
		case *syntax.Lit, *syntax.SglQuoted:
			return false
		case *syntax.DblQuoted:
			return !isStatic(p.Parts)
		case *syntax.ParamExp:
			return source(p) != "$?"
		}
		return true
	})
}

// hasVariable reports whether a word depends on more than its own text and
// the output of commands.
func hasVariable(parts []syntax.WordPart) bool {
	return slices.ContainsFunc(parts, func(part syntax.WordPart) bool {
		switch p := part.(type) {
		case *syntax.CmdSubst:
			return false
		case *syntax.DblQuoted:
			return hasVariable(p.Parts)
		}
		return !isStatic([]syntax.WordPart{part})
	})
}

// hasOddTilde finds ~user, ~+ and ~-, also where braces would put them first.
func hasOddTilde(word *syntax.Word) bool {
	first, ok := word.Parts[0].(*syntax.Lit)
	if !ok {
		return false
	}
	if strings.HasPrefix(first.Value, "{") {
		return strings.Contains(source(word), "~")
	}
	return strings.HasPrefix(first.Value, "~") && !isHomePath(first.Value)
}

func isHomePath(text string) bool { return text == "~" || strings.HasPrefix(text, "~/") }

// hasOddEscape finds $'…' with the escapes on which shells disagree.
func hasOddEscape(word *syntax.Word) bool {
	return slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool {
		quoted, ok := part.(*syntax.SglQuoted)
		return ok && quoted.Dollar &&
			strings.Contains(strings.NewReplacer(`\\`, "", `\n`, "", `\t`, "", `\r`, "", `\'`, "").Replace(quoted.Value), `\`)
	})
}

// assignment returns NAME=value, and reads the commands inside it.
func (r *reader) assignment(a *syntax.Assign, dir string) Word {
	unknown := Word{Text: source(a), Unknown: true}
	if a.Name == nil || a.Index != nil || a.Array != nil {
		r.nested(a, dirs{dir})
		r.doubt(HidesCommands, "%s is not understood", Cite(unknown.Text))
		return unknown
	}
	r.assigned(a.Name.Value)
	if a.Value == nil {
		return Word{Text: unknown.Text}
	}
	if isStatic(a.Value.Parts) && !a.Append && !hasOddTilde(a.Value) {
		config := &expand.Config{Env: expand.ListEnviron("HOME="+home(), "?=0")}
		if value, err := expand.Literal(config, a.Value); err == nil {
			return Word{Text: a.Name.Value + "=" + value}
		}
	}
	r.nested(a.Value, dirs{dir})
	return unknown
}

// assigned notes a variable that changes how the rest of the line is read.
func (r *reader) assigned(name string) {
	switch {
	case listed(name, "HOME CDPATH GLOBIGNORE PWD"):
		r.doubt(HidesFiles, "setting %s changes what paths mean", name)
	case strings.HasPrefix(name, "BASH") ||
		listed(name, "ENV PS4 SHELLOPTS PROMPT_COMMAND RANDOM SRANDOM OPTIND HISTCMD"):
		r.doubt(HidesCommands, "setting %s can run commands", name)
	}
}

func home() string {
	dir, _ := os.UserHomeDir()
	return dir
}

// join does not clean: "link/.." is the parent of the link's target.
func join(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return dir + string(filepath.Separator) + name
}
