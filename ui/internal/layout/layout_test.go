package layout

import (
	"fmt"
	"strings"
	"testing"

	"github.com/copane/copane/internal/workspace"
)

func TestBoxes(t *testing.T) {
	for _, c := range []struct {
		width       int
		focus, zoom workspace.Pane
		want        string
	}{
		{140, "agent", "", "files 0,0 23x39 | run 24,0 57x39 | agent 82,0 58x39"},
		{100, "agent", "", "run 0,0 55x39 | agent 56,0 44x39"},
		{100, "files", "", "files 0,0 55x39 | agent 56,0 44x39"},
		{80, "agent", "", "agent 0,0 80x39"},
		{80, "run", "", "run 0,0 80x39"},
		{140, "agent", "agent", "agent 0,0 140x39"},
		{140, "agent", "run", "run 0,0 140x26 | agent 0,26 140x13"},
	} {
		var got []string
		for _, b := range Boxes(c.width, 39, []workspace.Pane{"viewer", "run"}, workspace.Arrangement{Front: "run", Focus: c.focus, Zoom: c.zoom}) {
			got = append(got, fmt.Sprintf("%s %d,%d %dx%d", b.Pane, b.X, b.Y, b.Width, b.Height))
		}
		if strings.Join(got, " | ") != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
