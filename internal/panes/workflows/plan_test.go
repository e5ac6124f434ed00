package workflows

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/copane/copane/internal/agent/acceptance"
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

// The last release made this file when the two scripts were accepted.
func TestAReleasedAcceptanceHolds(t *testing.T) {
	const name = "workflow-510ea2f12373776dd110ebac48318a508db10dab2bacfbb146fdd363dfd51056"
	const script = `meta = {"name": %q, "description": "d", "version": "1"}` + "\ndef run(ctx, args):\n    return %s\n"
	data := t.TempDir()
	dir := filepath.Join(data, "accepted")
	if err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, name), nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	sources := Sources{
		{".copane/workflows/outer.star", fmt.Sprintf(script, "outer", `ctx.call('c', 'inner')`)},
		{".copane/workflows/inner.star", fmt.Sprintf(script, "inner", `'é\t"'`)},
	}
	if !acceptance.New(data, "/tmp/project").Has(acceptanceKind, sources.content()) {
		t.Error("the user would be asked again")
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
