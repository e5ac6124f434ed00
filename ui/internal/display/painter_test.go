package display

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/vt"

	"github.com/copane/copane/internal/text/termtext"
)

func painted(p *painter, width int, rows ...string) string {
	var out bytes.Buffer
	p.paint(&out, frame{rows: rows, width: width}, false)
	return out.String()
}

func cellsOf(screen interface{ CellAt(x, y int) *uv.Cell }, width, height int) string {
	var b strings.Builder
	for y := range height {
		for x := 0; x < width; {
			cell := screen.CellAt(x, y)
			fmt.Fprintf(&b, "%q%s|", cell.Style.String(), cell.Content)
			x += max(cell.Width, 1)
		}
		b.WriteByte('\n')
	}
	return b.String()
}

// The reference is the cell buffer of Bubble Tea's own renderer.
func TestAnyFrameAfterAnyOtherLooksAsIfDrawnAfresh(t *testing.T) {
	const width, height = 12, 4
	units := []string{"a", "b", " ", "   ", "你", "│", "😀", "\x1b[1m", "\x1b[31m", "\x1b[48;2;1;2;3m", "\x1b[4:3m", "\x1b[22m", "\x1b[0;7m", termtext.Reset}
	random := rand.New(rand.NewPCG(1, 2))
	terminal, p := vt.NewEmulator(width, height), &painter{pens: pens{profile: colorprofile.TrueColor}}
	sources := make([][]string, height)
	for step := range 3000 {
		f := frame{width: width}
		for y, source := range sources {
			source = source[:len(source)-random.IntN(len(source)+1)*random.IntN(2)]
			for range random.IntN(5) {
				source = append(source, units[random.IntN(len(units))])
			}
			sources[y], f.rows = source, append(f.rows, termtext.Slice(strings.Join(source, ""), 0, width))
		}
		if random.IntN(3) > 0 {
			f.cursor = tea.NewCursor(random.IntN(width), random.IntN(height))
		}
		var out bytes.Buffer
		p.paint(&out, f, random.IntN(2) == 0)
		_, _ = terminal.Write(out.Bytes())

		want := uv.NewScreenBuffer(width, height)
		uv.NewStyledString(strings.Join(f.rows, "\n")).Draw(want, want.Bounds())
		if got, want := cellsOf(terminal, width, height), cellsOf(want, width, height); got != want {
			t.Fatalf("step %d, rows %q, wrote %q:\n%s\nwant:\n%s", step, f.rows, out.String(), got, want)
		}
		if at := terminal.CursorPosition(); f.cursor != nil && (at.X != f.cursor.X || at.Y != f.cursor.Y) {
			t.Fatalf("step %d: the cursor is at %v, want %v", step, at, f.cursor.Position)
		}
	}
}

func TestAKeyWritesOnlyItsCell(t *testing.T) {
	p := &painter{}
	painted(p, 20, "files │ above", "files │ hell        ")
	got := painted(p, 20, "files │ above", "files │ hello       ")
	if want := "\x1b[?7l\x1b[2;13Ho\x1b[K\x1b[?7h"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestACharacterThatGainsOrLosesAMarkIsWrittenAgain(t *testing.T) {
	p := &painter{}
	painted(p, 5, "e")
	for _, row := range []string{"e\u0301", "e"} {
		if got := painted(p, 5, row); !strings.Contains(got, "\x1b[1;1H"+row+"\x1b[K") {
			t.Errorf("for %q, wrote %q", row, got)
		}
	}
}

func TestABorderStaysPutWhereTheTerminalJoinsAnEmoji(t *testing.T) {
	terminal, row := vt.NewEmulator(10, 1), "👩‍💻│"
	_, _ = terminal.WriteString("\x1b[?2027hxxxxxxxxxx" + painted(&painter{}, 10, row))
	if got, want := strings.TrimRight(terminal.String(), " "), "👩‍💻  │"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhatFollowsAWideSymbolIsPlacedByNumber(t *testing.T) {
	if got := painted(&painter{}, 10, "☰你好│"); !strings.Contains(got, "☰\x1b[1;3H你好│") {
		t.Errorf("wrote %q", got)
	}
}

func TestColoursAreThoseThatTheTerminalHas(t *testing.T) {
	for profile, want := range map[colorprofile.Profile]string{
		colorprofile.TrueColor: "\x1b[0;1;38;2;255;0;0mx",
		colorprofile.ANSI256:   "\x1b[0;1;38;5;196mx",
		colorprofile.ANSI:      "\x1b[0;1;91mx",
		colorprofile.ASCII:     "\x1b[0;1mx",
	} {
		if got := painted(&painter{pens: pens{profile: profile}}, 5, "\x1b[1m\x1b[38;2;255;0;0mx"); !strings.Contains(got, want) {
			t.Errorf("%v: wrote %q, want %q in it", profile, got, want)
		}
	}
}

func FuzzARowStaysInItsRow(f *testing.F) {
	f.Add("a\x1b[31mb", "a\x1b[2J\x1b]0;x\a\r\n\x9b你\x1b[38:2::1:2:3;;99999999999m👩‍💻 too long for the row")
	f.Fuzz(func(t *testing.T, old, row string) {
		terminal, p := vt.NewEmulator(12, 3), &painter{pens: pens{profile: colorprofile.ANSI256}}
		out := painted(p, 12, "above", old, "below") + painted(p, 12, "above", row, "below")
		for _, part := range strings.Split(out, "\x1b")[1:] {
			rest := strings.TrimLeft(strings.TrimPrefix(part, "["), "0123456789;:?")
			if rest == "" || !strings.ContainsAny(rest[:1], "mHKhl") || termtext.Clean(rest) != rest || strings.ContainsAny(rest, "\n\t") {
				t.Fatalf("wrote %q", out)
			}
		}
		_, _ = terminal.WriteString(out)
		if rows := strings.Split(terminal.String(), "\n"); strings.TrimSpace(rows[0]) != "above" || strings.TrimSpace(rows[2]) != "below" {
			t.Errorf("wrote %q, which shows %q", out, rows)
		}
	})
}
