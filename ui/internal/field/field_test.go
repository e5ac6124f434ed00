package field

import (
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
