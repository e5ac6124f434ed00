// Package runview draws the Run pane: a short list of jobs, and the output of one.
package runview

import (
	"strconv"
	"strings"
	"time"

	"github.com/copane/copane/internal/panes/run"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
)

const maxJobRows = 5

// A View is the Run pane.
type View struct {
	pane.NoText
	host  pane.Host
	state *run.Run
	// isEveryday says which lines are run again without a question. It may be nil.
	isEveryday func(line string) bool

	jobs     []run.Job
	list     pane.List
	listRows int // as last drawn
	output   output
	pressed  *place // where the mouse button went down in the output
	ticker   pane.Ticker
}

// New returns the view of state.
func New(host pane.Host, state *run.Run, isEveryday func(line string) bool) *View {
	return &View{host: host, state: state, isEveryday: isEveryday, output: output{width: 1, height: 1}}
}

// Title counts the jobs that are running.
func (v *View) Title() string {
	jobs, _ := v.state.Jobs()
	alive := 0
	for _, j := range jobs {
		if j.Alive() {
			alive++
		}
	}
	if alive == 0 {
		return "Run"
	}
	return "Run " + strconv.Itoa(alive)
}

// sync catches up with the state, and returns the job that shows.
func (v *View) sync() (job run.Job, ok bool) {
	jobs, shown := v.state.Jobs()
	v.jobs = jobs
	if shown < 0 {
		v.output.show(run.Job{}, run.Output{})
		return run.Job{}, false
	}
	v.list.Resize(len(jobs))
	v.list.Select(shown)
	v.output.show(jobs[shown], v.state.Output(jobs[shown].ID))
	return jobs[shown], true
}

// Draw lays out the list, a rule and the output.
func (v *View) Draw(width, height int, focused bool) pane.Frame {
	job, ok := v.sync()
	if !ok {
		rows := termtext.Wrap(theme.Muted.Paint("No commands yet.\n\nType !command in the composer, or press "+
			v.host.KeyOf("run.new")+" here. The agent's commands show here too."), width)
		return pane.Frame{Rows: rows[:min(len(rows), height)]}
	}
	v.listRows = min(len(v.jobs), maxJobRows, max(height/4, 1))
	var rows []string
	from, to := v.list.Window(len(v.jobs), v.listRows)
	for i := from; i < to; i++ {
		rows = append(rows, v.jobRow(v.jobs[i], width, i == v.list.Cursor, focused))
	}
	body := v.output.draw(width, max(height-len(rows)-1, 1), focused)
	if v.output.End == 0 && job.Alive() {
		body = []string{theme.Muted.Paint("No output yet.")}
	} else if v.output.End == 0 {
		body = []string{theme.Muted.Paint("No output.")}
	}
	rows = append(append(rows, v.rule(job, width)), body...)
	return pane.Frame{Rows: rows[:min(len(rows), height)]}
}

func (v *View) jobRow(j run.Job, width int, shown, focused bool) string {
	sign, status := theme.Bad.Paint("✗"), j.Status()+" "
	switch {
	case j.State == run.Running:
		sign, status = theme.Warn.Paint("●"), ""
		v.ticker.After(time.Second-time.Since(j.Started)%time.Second, v.host)
	case j.Succeeded():
		sign, status = theme.Good.Paint("✓"), ""
	case j.State == run.Stopped:
		sign = theme.Muted.Paint("■")
	}
	prompt := theme.Agent.Paint("$")
	if j.ByUser {
		prompt = theme.Accent.Paint("!")
	}
	// Only the start of a long script can show, so only that is cleaned.
	command := strings.TrimSpace(j.Command)
	command = termtext.Line(strings.ToValidUTF8(command[:min(len(command), 8*width)], ""))
	row := termtext.Spread(sign+" "+prompt+" "+command, theme.Muted.Paint(status+j.Duration()), width)
	if shown && len(v.jobs) > 1 {
		return theme.Row(row, width, focused && v.output.following)
	}
	return row
}

// rule parts the list from the output, and says where in each the user is.
func (v *View) rule(j run.Job, width int) string {
	notes := []string{termtext.Line(j.ID)}
	if len(v.jobs) > v.listRows {
		notes = append(notes, strconv.Itoa(v.list.Cursor+1)+" of "+strconv.Itoa(len(v.jobs)))
	}
	o := &v.output
	if from, to, ok := o.selection(); ok {
		notes = append(notes, "lines "+strconv.Itoa(from+1)+"-"+strconv.Itoa(to)+" selected")
	} else if !o.following {
		notes = append(notes, "line "+strconv.Itoa(o.cursor.line+1)+"/"+strconv.Itoa(o.End), v.host.KeyOf("move.bottom")+" follows")
	}
	if j.Lingering {
		notes = append(notes, "left a process running")
	}
	if o.First > 0 && o.top.line == o.First {
		notes = append(notes, strconv.Itoa(o.First)+" earlier lines not kept")
	}
	return pane.Rule(notes, width)
}
