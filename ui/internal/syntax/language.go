// Package syntax colours source code with the terminal's own sixteen colours.
// Everything in it is safe for concurrent use.
package syntax

import (
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
)

const (
	maxName   = 255  // bytes; nothing longer names a language or a file
	maxCached = 1024 // names remembered; a model can invent any number
)

// A Language paints code. The zero value leaves it plain.
type Language struct{ lexer chroma.Lexer }

// ForFile returns the language of a file, judged by its name alone.
func ForFile(name string) Language { return files.get(filepath.Base(name), matchFile) }

// ForName returns the language that a fence's info string names, as in "go",
// "rust,ignore" or "js title=a.js". A file name or an extension will do.
func ForName(fenceInfo string) Language {
	name := strings.TrimLeft(fenceInfo, " \t{.")
	if i := strings.IndexAny(name, " \t,:{}"); i >= 0 {
		name = name[:i]
	}
	return names.get(name, matchName)
}

var files, names cache

type cache struct {
	mu    sync.Mutex
	known map[string]Language
}

func (c *cache) get(name string, find func(string) chroma.Lexer) Language {
	if name == "" || len(name) > maxName {
		return Language{}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	language, ok := c.known[name]
	if !ok {
		if lexer := find(name); lexer != nil && lexer.Config().Name != "plaintext" {
			language.lexer = lexer
		}
		if c.known == nil || len(c.known) == maxCached {
			c.known = map[string]Language{}
		}
		c.known[name] = language
	}
	return language
}

// matchName and matchFile stand in for Chroma's Get and Match, which spend
// milliseconds trying every pattern with each of a dozen backup suffixes.
func matchName(name string) chroma.Lexer {
	isName := func(s string) bool { return strings.EqualFold(s, name) }
	for _, lexer := range lexers.GlobalLexerRegistry.Lexers {
		config := lexer.Config()
		if isName(config.Name) || slices.ContainsFunc(config.Aliases, isName) {
			return lexers.Get(name)
		}
	}
	if lexer := matchFile(filepath.Base(name)); lexer != nil {
		return lexer
	}
	return matchFile("file." + name)
}

func matchFile(name string) chroma.Lexer {
	fits := func(pattern string) bool {
		if suffix, ok := strings.CutPrefix(pattern, "*"); ok && !strings.ContainsAny(suffix, "*?[") {
			return strings.HasSuffix(name, suffix)
		}
		ok, _ := filepath.Match(pattern, name)
		return ok
	}
	var found chroma.PrioritisedLexers
	for _, lexer := range lexers.GlobalLexerRegistry.Lexers {
		if slices.ContainsFunc(lexer.Config().Filenames, fits) {
			found = append(found, lexer)
		}
	}
	if len(found) == 0 {
		return nil
	}
	sort.Stable(found)
	return found[0]
}
