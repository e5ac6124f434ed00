package viewer

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/copane/copane/internal/text/textfile"
)

func (f *fixture) openLog(content string) *Document {
	f.Helper()
	doc, err := openFile(f.ws.At(f.write("log", content)), nil)
	must(f, err)
	return doc
}

func plainFind(lines []string, q Query, from int, backward bool) int {
	for i := range lines {
		if backward {
			i = len(lines) - i
		}
		at := (from - 1 + i) % len(lines)
		line := lines[at]
		if q.IgnoresCase() {
			line = strings.ToLower(line)
		}
		if strings.Contains(line, string(q)) {
			return at + 1
		}
	}
	return 0
}

func randomLines(random *rand.Rand, bytes int) (lines []string) {
	for bytes > 0 {
		line := strings.Repeat("é x", random.IntN(30))
		switch random.IntN(2000) {
		case 0:
			line = strings.Repeat("long", random.IntN(50_000)) + " Needle"
		case 1, 2:
			line += "NEEDLE É"
		}
		lines, bytes = append(lines, line), bytes-len(line)-1
	}
	return append(lines, "last")
}

func TestALargeFileReadsLikeItsPlainLinesInAnyEncoding(t *testing.T) {
	f := newFixture(t)
	for seed, encoding := range []textfile.Encoding{textfile.UTF8, textfile.UTF8BOM, textfile.UTF16LE, textfile.UTF16BE, textfile.Windows1252} {
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		lines := randomLines(random, 3*maxInMemory/2)
		ending := []string{"\n", "\r\n"}[seed%2]
		data, err := encoding.Encode(strings.Join(lines, ending) + ending[:len(ending)*(seed/3)])
		must(t, err)
		doc := f.openLog(string(data))
		if !doc.large || doc.Encoding != encoding {
			t.Fatalf("%s opened as %s, large: %v", encoding, doc.Encoding, doc.large)
		}
		for i := range 8 {
			from := 1 + random.IntN(len(lines))
			q, backward := []Query{"needle", "Needle", "needle é", "absent"}[i/2], i%2 == 0
			if got, err := doc.Find(t.Context(), q, from, backward); err != nil || got != plainFind(lines, q, from, backward) {
				t.Errorf("%s: %q from %d, backward %v: line %d, %v", encoding, q, from, backward, got, err)
			}
			span := Span{from, min(from+random.IntN(2000), len(lines))}
			if got, err := doc.Text(t.Context(), span); err != nil || got != strings.Join(lines[from-1:span.Last], "\n") {
				t.Errorf("%s: the text of lines %s differs, %v", encoding, span, err)
			}
		}
		next := 0
		must(t, doc.eachLine(t.Context(), Span{1, End}, func(line Line) bool {
			if want := lines[next]; line.Text != want && (!line.Cut || !strings.HasPrefix(want, line.Text)) {
				t.Fatalf("%s: line %d is %.80q, want %.80q", encoding, next+1, line.Text, want)
			}
			next++
			return true
		}))
		must(t, doc.countTo(t.Context(), End))
		if count, _ := doc.Count(); next != len(lines) || count != len(lines) {
			t.Errorf("%s: read %d lines and counted %d, want %d", encoding, next, count, len(lines))
		}
	}
}

func TestAMatchAcrossTwoBlocksIsFound(t *testing.T) {
	doc := newPage("page", "first\n"+strings.Repeat("x", blockSize-9)+"needle\nlast", false)
	for _, backward := range []bool{false, true} {
		if line, err := doc.Find(t.Context(), "needle", 3, backward); line != 2 || err != nil {
			t.Errorf("backward %v: line %d, %v", backward, line, err)
		}
	}
}

func TestALateWindows1252ByteStillReads(t *testing.T) {
	f := newFixture(t)
	doc := f.openLog(numberedLines(1, largeLines) + "caf\xe9\n")
	if text, err := doc.Text(t.Context(), Span{largeLines + 1, largeLines + 1}); text != "café" || err != nil {
		t.Errorf("got %q, %v", text, err)
	}
}

func TestFindStopsWhenCancelled(t *testing.T) {
	doc := newFixture(t).openLog(numberedLines(1, largeLines))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := doc.Find(ctx, "absent", 1, false); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func FuzzLines(f *testing.F) {
	f.Add("a\r\nb\n\nc", "b", uint8(3))
	f.Add("\n", "É", uint8(0))
	f.Fuzz(func(t *testing.T, content, query string, from uint8) {
		content, query = strings.ToValidUTF8(content, "?"), strings.ToValidUTF8(query, "?")
		doc := newPage("page", content, false)
		if count, _ := doc.Count(); count != len(doc.head.Lines) {
			t.Fatalf("counted %d lines of %d", count, len(doc.head.Lines))
		}
		if content == "" || query == "" || strings.ContainsAny(query, "\r\n") {
			return
		}
		lines := strings.Split(doc.head.text(), "\n")
		start := int(from)%len(lines) + 1
		for _, backward := range []bool{false, true} {
			if got, err := doc.Find(t.Context(), Query(query), start, backward); err != nil || got != plainFind(lines, Query(query), start, backward) {
				t.Errorf("backward %v: line %d, %v", backward, got, err)
			}
		}
	})
}

func TestALargeFileThatWasJustEmptiedHasNoHead(t *testing.T) {
	if head := headOf(""); len(head.Lines) != 0 {
		t.Errorf("got %+v", head)
	}
}

func TestANearNameIsGivenOnce(t *testing.T) {
	f := newFixture(t)
	for _, dir := range []string{"", "src/"} {
		f.write(dir+"ledger.go", "")
	}
	f.expect(f.call("read_file", `{"path":"legder.go"}`)+".", "Near names: ledger.go, src/ledger.go.")
	f.expect(f.call("read_file", `{"path":"src/legder.go"}`)+".", "Near names: src/ledger.go, ledger.go.")
}
