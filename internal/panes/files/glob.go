package files

import (
	"fmt"
	"regexp"
	"strings"
)

// A glob chooses files by the end of their path. The zero value chooses all.
type glob struct {
	regexp  *regexp.Regexp
	negated bool
}

func (g glob) matches(name string) bool {
	return g.regexp == nil || g.regexp.MatchString(name) != g.negated
}

// parseGlob reads *, **, ?, [a-z], {a,b}, a list with commas, and a leading ! for "all but".
func parseGlob(text string) (glob, error) {
	rest, negated := strings.CutPrefix(strings.TrimSpace(text), "!")
	rest = strings.TrimLeft(strings.TrimPrefix(rest, "./"), "/")
	if rest == "" {
		return glob{}, nil
	}
	translations := [][2]string{
		{"**/", "(?:.*/)?"}, {"**", ".*"}, {"*", "[^/]*"}, {"?", "[^/]"},
		{"{", "(?:"}, {"}", ")"}, {", ", "|"}, {",", "|"},
	}
	var b strings.Builder
	for rest != "" {
		from, to := rest[:1], regexp.QuoteMeta(rest[:1])
		if end := strings.IndexByte(rest, ']'); from == "[" && end > 1 {
			// "[id]" is also the name of a route's folder in several web frameworks.
			from = rest[:end+1]
			to = "(?:" + strings.Replace(from, "[!", "[^", 1) + "|" + regexp.QuoteMeta(from) + ")"
		}
		for _, t := range translations {
			if strings.HasPrefix(rest, t[0]) {
				from, to = t[0], t[1]
				break
			}
		}
		b.WriteString(to)
		rest = rest[len(from):]
	}
	re, err := regexp.Compile("(?s)(?:^|/)(?:" + b.String() + ")$")
	if err != nil {
		return glob{}, fmt.Errorf("the glob %q is not valid; write it like *.go, src/**/*.{ts,tsx} or !*_test.go", text)
	}
	return glob{re, negated}, nil
}
