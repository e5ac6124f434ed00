package termtext

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestControlsBecomeVisible(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Clean("a\x1b[2Jb\r\nc\rd\u009be\xff\u202e"), "a␛[2Jb\nc␍d\uFFFDe\uFFFD\uFFFD"},
		{Line("a\nb\tc"), "a␊b c"},
		{Reveal("r\u200bm\u00a0x\r\n\xe9é\U000E0041"), "r<U+200B>m<U+00A0>x␍\n<0xE9>é<U+E0041>"},
		{Fit("a\x1b]52;c;x\a", 10), "a]52;c;x  "},
		{Fit("你好", 3), "你 "},
		{Slice("\x1b[31m你好a", 1, 5), "\x1b[31m 好a" + Reset},
		{Truncate("abcdef", 4), "abc…"},
		{TruncateLeft("abcdef", 4), "…def"},
		{Spread("left side", "R", 8), "left … R"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestWrap(t *testing.T) {
	for _, c := range []struct{ got, want []string }{
		{Wrap("one two three\n\n  in", 7), []string{"one two", "three", "", "  in"}},
		{Wrap("\x1b[1mab cd"+Reset+" e", 2), []string{"\x1b[1mab" + Reset, "\x1b[1mcd" + Reset, "e"}},
		{Break("ab cd 你好", 3), []string{"ab ", "cd ", "你", "好"}},
	} {
		if !slices.Equal(c.got, c.want) {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func FuzzOnlyTextAndColoursGetThrough(f *testing.F) {
	for _, seed := range []string{"\x1b[?1049l", "\x1b]52;c;eA==\a", "你好👩‍💻\u0301", "\x1b[31m\x9b2J\xc2", "\x1b\x1b[m[2J", "\u0600\x1b[2J"} {
		f.Add(seed, uint8(5))
	}
	colours := regexp.MustCompile("\x1b\\[[0-9:;]*m")
	f.Fuzz(func(t *testing.T, text string, width uint8) {
		fitted := Fit(text, int(width))
		for _, row := range []string{Line(text), strings.NewReplacer("\n", "", "\t", "").Replace(Reveal(text)), colours.ReplaceAllString(fitted, "")} {
			if !utf8.ValidString(row) || strings.ContainsFunc(row, unicode.IsControl) {
				t.Errorf("%q gave %q", text, row)
			}
		}
		for _, row := range []string{fitted, Fit(Line(text), int(width))} {
			if got := Width(row); got != int(width) {
				t.Errorf("%q is %d cells, not %d", text, got, width)
			}
		}
	})
}

func TestTheShortWayToMeasureAgreesWithTheTables(t *testing.T) {
	defer MeasureGraphemes(false)
	for _, graphemes := range []bool{false, true} {
		MeasureGraphemes(graphemes)
		for r := ' '; r < 0x3000; r++ {
			for _, after := range []string{"", "a", "─", string(r), "\u0301", "\ufe0f", "\u200d💻", "\xff"} {
				text := string(r) + after
				if simpleLength(text) == 0 {
					continue
				}
				unit, width := Next(text)
				if wantUnit, wantWidth := nextCluster(text); unit != wantUnit || width != wantWidth {
					t.Fatalf("%+q: got %+q of %d cells, want %+q of %d", text, unit, width, wantUnit, wantWidth)
				}
			}
		}
	}
}
