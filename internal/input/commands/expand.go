package commands

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

const (
	allArguments = "$ARGUMENTS"
	maxExpanded  = 4 << 20
)

// placeholders matches whole words and numbers, so that $10, $1.50 and
// $ARGUMENTS_FILE can be told from a placeholder.
var placeholders = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\$?(ARGUMENTS\w*|[1-9]\d*(\.\d+|,\d+)?)`)
})

// position returns n for the match $n, else 0.
func position(match string) int {
	if len(match) != len("$1") {
		return 0
	}
	return int(match[1] - '0')
}

func placeholdersIn(body string) (highest int, all bool) {
	for _, match := range placeholders().FindAllString(body, -1) {
		highest, all = max(highest, position(match)), all || match == allArguments
	}
	return highest, all
}

// Masked returns the prompt with mask applied to the file's own text. The arguments are typed, and go as they are.
func (p Prompt) Masked(mask func(string) string) Prompt {
	p.body = mask(p.body)
	return p
}

// Expand returns the text to send. Arguments are put in once and never read
// again as placeholders. Those that no placeholder takes are appended.
func (p Prompt) Expand(args string) (string, error) {
	args = strings.TrimSpace(args)
	highest, all := placeholdersIn(p.body)
	words, rest := takeWords(args, highest)
	if given, _ := takeWords(args, p.required); len(given) < p.required {
		return "", fmt.Errorf("argument %d is missing; usage: /%s %s", len(given)+1, p.Name, p.Args)
	}
	room := maxExpanded
	text := placeholders().ReplaceAllStringFunc(p.body, func(match string) string {
		value := substitute(match, args, words)
		room -= len(value)
		if room < 0 {
			return ""
		}
		return value
	})
	if room < 0 {
		return "", fmt.Errorf("/%s would be over %d MiB with these arguments; attach them as a file", p.Name, maxExpanded>>20)
	}
	if rest != "" && !all {
		text += "\n\n" + rest
	}
	return text, nil
}

func substitute(match, args string, words []string) string {
	switch n := position(match); {
	case match == allArguments:
		return args
	case n > len(words):
		return ""
	case n > 0:
		return words[n-1]
	case strings.HasPrefix(match, "$$"):
		return match[1:]
	}
	return match
}

// takeWords returns up to count arguments, and what follows them as typed.
func takeWords(args string, count int) (words []string, rest string) {
	for len(words) < count && args != "" {
		word, after := nextWord(args)
		words, args = append(words, word), strings.TrimLeftFunc(after, unicode.IsSpace)
	}
	return words, args
}

// nextWord honours only quotes around a whole argument, and no escapes, so
// that "don't" and C:\dir stay as they are. A reference's token is one argument.
func nextWord(args string) (word, rest string) {
	for _, pair := range [][2]string{{`"`, `"`}, {"'", "'"}, {"“", "”"}} {
		if inside, ok := strings.CutPrefix(args, pair[0]); ok {
			if end := closing(inside, pair[1]); end >= 0 {
				return inside[:end], inside[end+len(pair[1]):]
			}
		}
	}
	start := 0
	if label := strings.IndexByte(args, ']'); strings.HasPrefix(args, "@[") && label > 0 && strings.HasPrefix(args[label:], "](mention:") {
		start = label + max(strings.IndexByte(args[label:], ')'), 0)
	}
	if end := strings.IndexFunc(args[start:], unicode.IsSpace); end >= 0 {
		return args[:start+end], args[start+end:]
	}
	return args, ""
}

// closing finds the first quote that ends a word, or returns -1.
func closing(text, quote string) int {
	for i := range text {
		if after, ok := strings.CutPrefix(text[i:], quote); ok {
			if next, _ := utf8.DecodeRuneInString(after); after == "" || unicode.IsSpace(next) {
				return i
			}
		}
	}
	return -1
}
