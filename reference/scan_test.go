package reference

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sahilm/fuzzy"

	"github.com/copane/copane/internal/sys/ignore"
)

// slowScan is scan without its short cuts: fuzzy decides what matches, each
// path is graded on its own, and all are sorted.
func slowScan(p pattern, paths []string) (hits []hit) {
	for _, match := range fuzzy.FindNoSort(p.whole, paths) {
		dir, name := splitPath(match.Str)
		h := hit{dir: dir, name: name}
		bonus, inFolder := p.folderGrade(fold(dir))
		if g, gaps := p.nameGrade(fold(name)); inFolder && g != acrossPath {
			h.grade, h.gaps = g+bonus, gaps
		} else {
			rest, inDir := consume(p.whole, fold(dir))
			_, inName := consume(rest, fold(name))
			h.gaps = inDir + inName
		}
		hits = append(hits, h)
	}
	slices.SortFunc(hits, compareHits)
	return hits[:min(len(hits), maxHits)]
}

func TestScanAgreesWithTheSlowReference(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(alphabet string, longest int) string {
		letters, w := []rune(alphabet), ""
		for range 1 + random.IntN(longest) {
			w += string(letters[random.IntN(len(letters))])
		}
		return w
	}
	const alphabet = "abcAB_. 1éÉ文"
	var folders []*folder
	var paths []string
	for d := range 60 {
		dir := fmt.Sprintf("%s/%s%d/", word(alphabet, 3), word(alphabet, 3), d)
		var entries []ignore.Entry
		for range 30 {
			entry := ignore.Entry{Name: word(alphabet, 8), Dir: random.IntN(5) == 0}
			if name := dir + entryName(entry); !slices.Contains(paths, name) {
				entries, paths = append(entries, entry), append(paths, name)
			}
		}
		folders = append(folders, newFolder(dir, entries))
	}
	for range 200 {
		query := word(alphabet+"//", 5)
		fast := scan{pattern: newPattern(query)}
		for _, f := range folders {
			fast.folder(t.Context(), f)
		}
		if got, want := fast.best(), slowScan(fast.pattern, paths); !slices.Equal(got, want) {
			t.Fatalf("%q:\n got %v\nwant %v", query, got, want)
		}
	}
}

func TestCancelledScanReadsNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	s := scan{pattern: newPattern("a")}
	if s.folder(ctx, newFolder("", []ignore.Entry{{Name: "a"}})); len(s.hits) > 0 {
		t.Errorf("found %v", s.hits)
	}
}

func TestRowsAreLimitedAndTheBestIsAmongThem(t *testing.T) {
	f := syntheticIndex(t, 20_000)
	for query, want := range map[string]string{"quarledg": "quartz_ledger.go", "e": "/event_", "cache/render/": "cache/render/"} {
		if rows := offered(t, f, query); len(rows) > maxRows || !strings.Contains(rows[0].Text, want) {
			t.Errorf("%q: %d rows: %s", query, len(rows), texts(rows))
		}
	}
}
