package dialog

import (
	"testing"

	"github.com/copane/copane/ui/internal/pane/panetest"
)

func TestMovingTheCaretKeepsTheChosenRow(t *testing.T) {
	p := NewPicker("", []Item{{Text: "a1"}, {Text: "a2"}})
	if panetest.Press(p, "a", "down", "left"); p.Cursor() != 1 {
		t.Errorf("row %d is chosen", p.Cursor())
	}
}
