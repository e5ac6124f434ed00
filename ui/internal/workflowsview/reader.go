package workflowsview

import (
	"slices"

	"github.com/copane/copane/internal/panes/workflows"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
	"github.com/copane/copane/ui/internal/transcript"
)

// A reader is an agent's transcript, which can be read but not added to.
type reader struct {
	*transcript.View
	row      row // as it was when opened
	commands []pane.Command
}

func (v *View) newReader(r row, s *session.Session) *reader {
	view := transcript.New(v.host, s, noWidgets{})
	// These would act on the user's own conversation.
	commands := slices.DeleteFunc(view.Commands(), func(c pane.Command) bool {
		return slices.Contains([]string{"transcript.point", "transcript.edit", "transcript.fork"}, c.ID)
	})
	end := pane.Command{ID: "transcript.end", Title: "To the end of the transcript", Keys: []string{"ctrl+end"}, Motion: true, Run: view.Follow}
	return &reader{view, r, append(commands, end)}
}

func (v *View) read(r row) {
	v.host.Go(func() func() {
		s, err := v.state.Transcript(*r.agent)
		return func() {
			v.host.Fail(err)
			if err == nil {
				v.reader = v.newReader(r, s)
				v.state.Watch(s)
			}
		}
	})
}

func (v *View) closeReader() {
	v.reader = nil
	v.state.Watch(nil)
}

// readerCommands pass each key to whichever transcript is open.
func (v *View) readerCommands() []pane.Command {
	commands := v.newReader(row{}, nil).commands
	for i := range commands {
		commands[i].Motion = true
		commands[i].Run = func() { v.reader.commands[i].Run() }
		commands[i].Enabled = func() bool { return v.reader != nil && v.reader.commands[i].Applies() }
	}
	return commands
}

func (v *View) readerHeading(width int) string {
	r := v.reader.row
	if i := slices.IndexFunc(v.rows, func(now row) bool { return now.id == r.id }); i >= 0 {
		r = v.rows[i]
	}
	asking := v.asking()
	v.reader.Waiting(asking[workflows.Caller(r.run.Name, r.agent.Key)])
	text, cost := r.label(width, asking)
	return termtext.Spread(theme.Muted.Paint(" ‹ "+termtext.Line(r.run.Name)+" ")+text, theme.Muted.Paint(" "+cost+" "), width)
}

// noWidgets is for an agent that has no canvas.
type noWidgets struct{}

func (noWidgets) Inline(string, int) []string              { return nil }
func (noWidgets) Click(string, int, int, int)              {}
func (noWidgets) Open(string)                              {}
func (noWidgets) Pointer(string) (reference.Pointer, bool) { return reference.Pointer{}, false }
