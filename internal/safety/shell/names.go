package shell

import (
	"os"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const maxPathBytes = 4096

// Names returns every path that line mentions. Beyond the files of [Read], it takes for a path each word of a loop,
// a test, a comment or a here-document, with copane's own values for variables. That suits only a check for which
// a path too many does no harm.
func Names(line, dir string) (paths []string) {
	for _, file := range Read(line, dir, dir).Files {
		paths = append(paths, file.Path)
	}
	var r reader
	for _, text := range mentions(line[:min(len(line), maxLineBytes)]) {
		if text = os.ExpandEnv(text); text == "" || len(text) > maxPathBytes || r.words > maxWords {
			continue
		}
		paths = append(paths, join(dir, text))
		for _, word := range r.expand(&syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: text}}}, dir) {
			paths = append(paths, join(dir, word.Text))
		}
	}
	return paths
}

// mentions returns the words of a line, without their quotes.
func mentions(line string) (texts []string) {
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(line), "")
	if err != nil || runtime.GOOS == "windows" {
		return looseWords(line)
	}
	for node := range syntax.Preorder(file) {
		switch n := node.(type) {
		case *syntax.Word:
			if n.End().Offset()-n.Pos().Offset() <= maxPathBytes {
				text := source(n)
				_, value, _ := strings.Cut(unquote(text), "=")
				texts = append(texts, unquote(text), strings.Trim(text, `"'`), value)
			}
		case *syntax.Redirect:
			if n.Hdoc != nil {
				texts = append(texts, looseWords(source(n.Hdoc))...)
			}
		case *syntax.Comment:
			texts = append(texts, looseWords(n.Text)...)
		}
	}
	return texts
}

// looseWords splits text that may be in any language: at punctuation, and apart from that at each kind of quote.
func looseWords(text string) []string {
	words := strings.FieldsFunc(text, func(c rune) bool { return isSeparator(c) || strings.ContainsRune("\r<>\"'", c) })
	return slices.Concat(words, strings.Split(text, `"`), strings.Split(text, "'"))
}
