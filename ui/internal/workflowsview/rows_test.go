package workflowsview

import (
	"strings"
	"testing"

	"github.com/copane/copane/internal/panes/workflows"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/workflow"
	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/ui/internal/pane"
)

type keyless struct{ Host }

func (keyless) KeyOf(string) string { return "v" }

func TestAScriptsTextStaysTextAtAnySize(t *testing.T) {
	const loud = "你好\x1b]0;title\a\x1b[2J\nsecond line "
	run := &workflows.Run{Name: "review"}
	run.Status, run.Reason, run.Log = workflow.Failed, loud, []string{loud}
	run.Stages = []workflow.StageState{{Name: "plan", Status: workflow.Succeeded, Summary: loud, Value: []byte(`"` + strings.Repeat(`\u001b[2J long `, 500) + `"`)}}
	run.Agents = []workflow.AgentState{{Key: "lead", Stage: "plan", Label: loud}, {Key: "idle", Reason: loud}}
	run.Awaited, run.Messages = []workflow.Awaited{{Name: "go", Prompt: loud}}, []workflow.Message{{From: "lead", Text: loud}}
	v := New(keyless{}, workflows.New(nil, nil), func() []surfaces.Card { return nil })
	if v.Title() != "" {
		t.Errorf("with no run, the tab is %q", v.Title())
	}
	v.rows = []row{{run: run, folds: true}}
	v.addParts(run)
	for _, size := range []pane.Point{{X: 1, Y: 1}, {X: 2, Y: 8}, {X: 30, Y: 7}, {X: 30, Y: 9}, {X: 100, Y: 40}} {
		for v.list.Cursor = 0; v.list.Cursor < len(v.rows); v.list.Cursor++ {
			rows := v.Draw(size.X, size.Y, true).Rows
			if text := strings.Join(rows, ""); len(rows) > size.Y || strings.Contains(text, "\x1b[2J") || strings.ContainsAny(text, "\a\n") {
				t.Fatalf("at %v: %q", size, rows)
			}
			if width := termtext.Width(rows[0]); width > size.X {
				t.Errorf("at %v, a row takes %d cells", size, width)
			}
		}
	}
}
