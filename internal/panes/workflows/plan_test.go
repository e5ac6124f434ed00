package workflows

import (
	"slices"
	"strings"
	"testing"
)

func TestALineSplitsAtSpacesOutsideQuotes(t *testing.T) {
	for line, want := range map[string][]string{
		`review  base=main`:           {"review", "base=main"},
		`"my flow" task="a b" x='"'`:  {"my flow", "task=a b", `x="`},
		`r task=don't path=C:\dir`:    {"r", "task=don't", `path=C:\dir`},
		"r task=“smart ones”\nk=\"\"": {"r", "task=smart ones", "k="},
	} {
		if got, err := split(line); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s gives %q, %v", line, got, err)
		}
	}
	if _, err := split(`r task="open`); err == nil {
		t.Error("an open quote passed")
	}
}

func TestAnArgumentNeedsOneKey(t *testing.T) {
	for _, pairs := range [][]string{{"bare"}, {"=v"}, {"k=1", "k=2"}} {
		if args, err := ParseArgs(pairs); err == nil {
			t.Errorf("%q gives %s", pairs, args)
		}
	}
}

func FuzzSplit(f *testing.F) {
	f.Add(`review task="a b" 'c'`)
	f.Fuzz(func(t *testing.T, line string) {
		words, err := split(line)
		if plain := !strings.ContainsAny(line, `"'“`); slices.Contains(words, "") || plain && (err != nil || len(words) != len(strings.Fields(line))) {
			t.Errorf("%q gives %q, %v", line, words, err)
		}
	})
}
