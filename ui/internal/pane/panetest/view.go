package panetest

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/keymap"
	"github.com/copane/copane/ui/internal/pane"
)

// Press gives a view keys, spelled as in its commands: "j", "enter", "shift+down".
// It panics on a name that no key has.
func Press(view pane.View, keys ...string) {
	for _, name := range keys {
		route(view, Key(name))
	}
}

// Type presses a key for each character of text.
func Type(view pane.View, text string) {
	for _, r := range text {
		route(view, keyFor(r))
	}
}

func route(view pane.View, key tea.KeyPressMsg) {
	name := key.String()
	if name == "esc" {
		view.Escape()
		return
	}
	if !view.Key(key) {
		keymap.Map{}.Run(view.Commands(), name)
	}
}

func keyFor(r rune) tea.KeyPressMsg {
	switch r {
	case '\n':
		return tea.KeyPressMsg{Code: tea.KeyEnter}
	case '\t':
		return tea.KeyPressMsg{Code: tea.KeyTab}
	}
	return tea.KeyPressMsg{Code: r, Text: string(r)}
}

// Key returns the key of a name.
func Key(name string) tea.KeyPressMsg {
	for prefix, mod := range map[string]tea.KeyMod{"ctrl+": tea.ModCtrl, "alt+": tea.ModAlt, "shift+": tea.ModShift} {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			key := Key(rest)
			return tea.KeyPressMsg{Code: key.Code, Mod: key.Mod | mod}
		}
	}
	if r, size := utf8.DecodeRuneInString(name); size == len(name) {
		return keyFor(r)
	}
	if name == "space" {
		return keyFor(' ')
	}
	for _, code := range []rune{
		tea.KeyEnter, tea.KeyTab, tea.KeyEscape, tea.KeyBackspace, tea.KeyDelete, tea.KeyInsert,
		tea.KeyUp, tea.KeyDown, tea.KeyLeft, tea.KeyRight, tea.KeyPgUp, tea.KeyPgDown, tea.KeyHome, tea.KeyEnd, tea.KeyF1, tea.KeyF5,
	} {
		if key := (tea.KeyPressMsg{Code: code}); key.String() == name {
			return key
		}
	}
	panic("panetest: no key is called " + name)
}

var colours = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x1b\\[[0-9:;]*m") })

// Screen draws a focused view and returns its rows as plain text, cut to the
// width as the root cuts them, without trailing spaces or empty last rows. It
// fails the test on too many rows, or on any control character but a colour.
func Screen(t testing.TB, view pane.View, width, height int) string {
	t.Helper()
	rows := slices.Clone(view.Draw(width, height, true).Rows)
	if len(rows) > height {
		t.Errorf("the view drew %d rows in a height of %d", len(rows), height)
	}
	for i, row := range rows {
		plain := colours().ReplaceAllString(row, "")
		if termtext.Line(plain) != plain {
			t.Errorf("row %d holds a control character: %q", i, row)
		}
		rows[i] = strings.TrimRight(termtext.Fit(plain, width), " ")
	}
	return strings.TrimRight(strings.Join(rows, "\n"), "\n")
}

// Tenfold runs a benchmark at a size and at ten times that.
func Tenfold(b *testing.B, size int, run func(b *testing.B, size int)) {
	for _, times := range []int{1, 10} {
		b.Run(strconv.Itoa(times)+"x", func(b *testing.B) {
			b.ReportAllocs()
			run(b, times*size)
		})
	}
}
