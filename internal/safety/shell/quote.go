package shell

import (
	"errors"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// Join writes words so that a shell, or [Split], reads them back as they are.
func Join(words []Word) string {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = w.Text
		if !w.Unknown && (w.Text == "" || strings.ContainsFunc(w.Text, func(c rune) bool { return !isPlain(c) })) {
			texts[i] = Quote(w.Text)
		}
	}
	return strings.Join(texts, " ")
}

// Quote writes text as one word, always in quotes.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func isPlain(c rune) bool {
	return unicode.IsLetter(c) || unicode.IsDigit(c) || strings.ContainsRune("-_./:=+,@", c)
}

// Split reads the words of a rule, quoted as in a shell. Each comes back as the
// pieces between its unquoted asterisks.
func Split(text string) ([][]string, error) {
	errNotWords := errors.New("it must be one command in plain or quoted words, with no $, |, ;, & or redirect")
	var words [][]string
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(text)) {
		if err != nil {
			return nil, errNotWords
		}
		var escaped strings.Builder
		if !escapeParts(&escaped, word.Parts) {
			return nil, errNotWords
		}
		pieces := SplitStars(escaped.String())
		if isHomePath(escaped.String()) && strings.HasPrefix(source(word), "~") {
			pieces[0] = home() + pieces[0][1:]
		}
		words = append(words, pieces)
	}
	return words, nil
}

// escapeParts turns quotes into backslashes.
func escapeParts(b *strings.Builder, parts []syntax.WordPart) bool {
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			b.WriteString(p.Value)
		case *syntax.SglQuoted:
			if b.WriteString(EscapeStars(p.Value)); p.Dollar {
				return false
			}
		case *syntax.DblQuoted:
			for _, inner := range p.Parts {
				text, ok := inner.(*syntax.Lit)
				if !ok {
					return false
				}
				b.WriteString(EscapeStars(strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\$`, `$`).Replace(text.Value)))
			}
		default:
			return false
		}
	}
	return true
}

// SplitStars cuts text at each asterisk that no backslash escapes, and drops the backslashes.
func SplitStars(text string) []string {
	var pieces []string
	var piece []byte
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '*':
			pieces, piece = append(pieces, string(piece)), nil
			continue
		case text[i] == '\\' && i+1 < len(text):
			i++
		}
		piece = append(piece, text[i])
	}
	return append(pieces, string(piece))
}

// EscapeStars makes text one piece for [SplitStars].
func EscapeStars(text string) string {
	return strings.NewReplacer(`\`, `\\`, `*`, `\*`).Replace(text)
}
