package policy

import (
	"slices"
	"strings"
)

// A glob is the pieces of a name between its asterisks.
type glob []string

func (g glob) exact() bool { return len(g) == 1 }

// onlyStars reports whether the glob is n asterisks and nothing else.
func (g glob) onlyStars(n int) bool { return len(g) == n+1 && strings.Join(g, "") == "" }

func (g glob) match(text string) bool {
	if g.exact() {
		return text == g[0]
	}
	text, ok := strings.CutPrefix(text, g[0])
	for _, piece := range g[1 : len(g)-1] {
		if ok {
			_, text, ok = strings.Cut(text, piece)
		}
	}
	return ok && strings.HasSuffix(text, g[len(g)-1])
}

func (g glob) mapped(change func(string) string) glob {
	mapped := make(glob, len(g))
	for i, piece := range g {
		mapped[i] = change(piece)
	}
	return mapped
}

// A pattern matches the words of a command, or the parts of a path. A nil glob
// stands for any number of them.
type pattern []glob

func (p pattern) exact() bool {
	return !slices.ContainsFunc(p, func(g glob) bool { return !g.exact() })
}

// match goes back only to the latest nil glob, so it takes len(p) × len(items) steps at most.
func (p pattern) match(items []string) bool {
	at, item, retryAt, retryItem := 0, 0, -1, 0
	for item < len(items) {
		switch {
		case at < len(p) && p[at] == nil:
			at++
			retryAt, retryItem = at, item
		case at < len(p) && p[at].match(items[item]):
			at, item = at+1, item+1
		case retryAt >= 0:
			retryItem++
			at, item = retryAt, retryItem
		default:
			return false
		}
	}
	return !slices.ContainsFunc(p[at:], func(g glob) bool { return g != nil })
}
