package run

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/copane/copane/internal/text/termtext"
)

func decode(chunks ...string) []Line {
	l := newLog(0)
	for _, chunk := range chunks {
		l.write([]byte(chunk))
	}
	l.close()
	return l.snapshot().lines
}

var decodings = map[string][2]string{
	"CRLF":                    {"a\r\nb\r\n", "a\nb"},
	"no last line feed":       {"a\n\n你好", "a\n\n你好"},
	"carriage return":         {"10%\r55%\r100%\n", "100%"},
	"shorter overwrite":       {"loading\rOK\n", "OKading"},
	"erase to the end":        {"loading\r\x1b[KOK\n", "OK"},
	"erase and go to column":  {"loading\x1b[2K\x1b[1GOK\n", "OK"},
	"backspace":               {"|\b/\b-\bdone\n\b\bx", "done\nx"},
	"colour":                  {"\x1b[1;31mred\x1b[0m plain", "\x1b[1;31mred\x1b[m plain"},
	"colour over lines":       {"\x1b[32ma\nb\x1b[39mc", "\x1b[32ma\x1b[m\n\x1b[32mb\x1b[mc"},
	"extended colours":        {"\x1b[38;5;208;48:2::1:2:3;1mx", "\x1b[1;38;5;208;48;2;1;2;3mx\x1b[m"},
	"concealed text is shown": {"\x1b[8mx", "x"},
	"screen control":          {"a\x1b[2J\x1b[?1049l\x1b[>4;2m\x1b(B\x1bcb\a\x00", "ab"},
	"clipboard":               {"a\x1b]52;c;aGk=\ab", "ab"},
	"hyperlink":               {"\x1b]8;;x\x1b\\text\x1b]8;;\x1b\\", "text"},
	"unfinished string":       {"a\x1bPnever ends\nb", "a\nb"},
	"C1 and invalid bytes":    {"a\u009b2J\xff\xe4", "a\ufffd2J\ufffd\ufffd"},
}

func TestDecodesTheSameHoweverItIsSplit(t *testing.T) {
	for name, c := range decodings {
		for cut := range len(c[0]) {
			if got := join(decode(c[0][:cut], c[0][cut:])); got != c[1] {
				t.Errorf("%s, cut at %d: got %q, want %q", name, cut, got, c[1])
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, c := range decodings {
		f.Add(c[0], uint(len(c[0])/2))
	}
	colour := regexp.MustCompile("\x1b\\[[0-9;]*m")
	f.Fuzz(func(t *testing.T, data string, cut uint) {
		cut %= uint(len(data) + 1)
		lines := decode(data)
		if split := decode(data[:cut], data[cut:]); !slices.Equal(lines, split) {
			t.Fatalf("whole %+v, split %+v", lines, split)
		}
		for _, line := range lines {
			if text := colour.ReplaceAllString(line.Text, ""); termtext.Clean(text) != text || strings.Contains(text, "\n") {
				t.Fatalf("%q holds more than text and colour", line.Text)
			}
		}
	})
}

func TestEndlessOutputIsBounded(t *testing.T) {
	for _, unit := range []string{"y\n", "x", "\x1b[31mx\x1b[32my", "\x1b[1;", "1;"} {
		l := newLog(0)
		l.write([]byte("\x1b["))
		l.write([]byte(strings.Repeat(unit, 2*keptBytes/len(unit))))
		if l.bytes > keptBytes || len(l.lines) > keptLines || len(l.head) > headBytes ||
			len(l.decoder.cells) > maxLineCells || len(l.decoder.params) > maxParams {
			t.Errorf("%q: kept %d bytes in %d lines", unit, l.bytes, len(l.lines))
		}
		if text := report(Job{}, l.snapshot(), strings.Clone); len(text) > 20_000 {
			t.Errorf("%q: the report has %d bytes", unit, len(text))
		}
	}
}

func TestABrokenLineCopiesWhole(t *testing.T) {
	long := strings.Repeat("0123456789", 500)
	if lines := decode(long + "\nnext"); len(lines) != 4 || join(lines) != long+"\nnext" {
		t.Errorf("got %d lines, which join as %d bytes", len(lines), len(join(lines)))
	}
}

func BenchmarkDecode(b *testing.B) {
	for name, unit := range map[string]string{"yes": "y\n", "log": "\x1b[32mok\x1b[0m  example.com/some/package  0.012s\n"} {
		b.Run(name, func(b *testing.B) {
			l, chunk := newLog(0), fmt.Append(nil, strings.Repeat(unit, readSize/len(unit)))
			b.SetBytes(int64(len(chunk)))
			for b.Loop() {
				l.write(chunk)
			}
		})
	}
}
