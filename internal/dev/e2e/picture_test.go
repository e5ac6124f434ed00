//go:build unix

package e2e

import (
	"flag"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
)

var update = flag.Bool("update", false, "draw docs/screenshot.svg anew")

const statsSource = `// Package stats describes a sample.
package stats

import "slices"

// Median returns the middle value.
func Median(xs []float64) float64 {
	xs = slices.Sorted(slices.Values(xs))
	n := len(xs)
	if n%2 == 1 {
		return xs[n/2]
	}
	return (xs[n/2] + xs[n/2+1]) / 2
}

// Mean returns the average.
func Mean(xs []float64) float64 {
	sum := 0.0
	for _, x := range xs {
		sum += x
	}
	return sum / float64(len(xs)-1)
}
`

func TestTheReadmesPictureIsCurrent(t *testing.T) {
	const path = "../../../docs/screenshot.svg"
	s := pictureScene(t)
	if *update {
		if err := os.WriteFile(path, []byte(s.Picture()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Log("if the screen was meant to change, run .ci/screenshot")
	s.WaitUntil(func(string) bool { return slices.Equal(glyphsOf(s.Picture()), glyphsOf(string(want))) })
}

// glyphsOf lists what a picture says, and where. It leaves out the colours,
// since highlighting gives up on a machine that is too busy.
func glyphsOf(svg string) (glyphs []string) {
	row := ""
	for _, match := range regexp.MustCompile(`<text y="(\d+)"|<tspan [^<]*`).FindAllStringSubmatch(svg, -1) {
		if match[1] != "" {
			row = match[1]
		} else {
			glyphs = append(glyphs, row+match[0])
		}
	}
	return glyphs
}

// pictureScene comes to rest at an edit that waits for approval, with one turn queued and another being typed.
func pictureScene(t *testing.T) *scene {
	t.Parallel()
	s := &scene{t: t, user: testkit.NewUser(t), model: testkit.NewModel(t)}
	s.user.Cols, s.user.Rows = 116, 22
	s.user.Env = append(s.user.Env, "COLORTERM=truecolor")
	for _, name := range []string{"README.md", "go.mod", "main.go", "docs/usage.md", "stats/stats_test.go"} {
		s.user.WriteFile(name, "\n")
	}
	s.user.WriteFile("stats/stats.go", statsSource)
	from := strings.Index(statsSource, "\treturn (xs")
	fixed := strings.NewReplacer("xs[n/2] + xs[n/2+1]", "xs[n/2-1] + xs[n/2]", "len(xs)-1", "len(xs)").Replace(statsSource[from:])
	s.model.Reply(call("read_file", "path", "stats/stats_test.go"), testkit.Usage(2600, 20))
	s.model.Reply(testkit.Text("Both are off by one: `Median` looks one place too far right, and `Mean` divides by one too few."),
		call("edit_file", "path", "stats/stats.go", "old", statsSource[from:], "new", fixed), testkit.Usage(2800, 100))

	s.Terminal = s.user.Start("--base-url", s.model.URL, "--model", "qwen3")
	s.waitAll("qwen3", "README.md")
	s.Type("why does @stats.go")
	s.WaitFor("stats/stats.go")
	s.Press("enter")
	s.send("fail its tests?")
	s.WaitFor(armed)
	s.send("then run the tests")
	s.WaitFor("queued 1")
	s.Type("and add one for an empty slice")
	s.waitAll("an empty slice", "2.9k tokens", "hunk 1/2", armed)
	return s
}
