package field

import (
	"math/rand/v2"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
)

func TestAPastedLineBreakIsOneSpace(t *testing.T) {
	for _, pasted := range []string{"a\nb\n", "a\r\nb\r\n", "a\rb"} {
		f := New("")
		if f.Paste(pasted); f.Text() != "a b" {
			t.Errorf("%q gives %q", pasted, f.Text())
		}
	}
}

func TestAPastePastTheLimitIsRefusedWhole(t *testing.T) {
	f := New("kept")
	f.Paste(strings.Repeat("x", maxBytes-3))
	if row, _ := f.Draw("", 60); f.Text() != "kept" || !strings.Contains(row, "Not pasted") {
		t.Errorf("it holds %d bytes, and shows %q", len(f.Text()), row)
	}
	f.Key(tea.KeyPressMsg{Code: tea.KeyLeft})
	if row, _ := f.Draw("", 60); row != "kept" {
		t.Errorf("after a key it shows %q", row)
	}
	if f.Paste(strings.Repeat("x", maxBytes-4)); len(f.Text()) != maxBytes {
		t.Errorf("at the limit it holds %d bytes", len(f.Text()))
	}
}

func TestCtrlYRestoresAnyRunOfCuts(t *testing.T) {
	ctrl := func(code rune) tea.KeyPressMsg { return tea.KeyPressMsg{Code: code, Mod: tea.ModCtrl} }
	alt := func(code rune) tea.KeyPressMsg { return tea.KeyPressMsg{Code: code, Mod: tea.ModAlt} }
	cuts := []tea.KeyPressMsg{ctrl('k'), ctrl('u'), ctrl('w'), alt('d'), alt(tea.KeyBackspace)}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		text := ""
		for range random.IntN(8) {
			text += []string{" ", "a", "é", "梨"}[random.IntN(4)]
		}
		f := New(text)
		for range random.IntN(8) {
			f.Key(tea.KeyPressMsg{Code: tea.KeyLeft})
		}
		for range 1 + random.IntN(3) {
			f.Key(cuts[random.IntN(len(cuts))])
		}
		if f.Key(ctrl('y')); f.Text() != text {
			t.Fatalf("%q became %q", text, f.Text())
		}
	}
}
