package runview

import (
	"slices"

	"github.com/copane/copane/internal/panes/run"
	"github.com/copane/copane/ui/internal/pane"
)

// Commands is the pane's key table.
func (v *View) Commands() []pane.Command {
	job := pane.Subject[run.Job](v.sync)
	several := job.Is(func(run.Job) bool { return len(v.jobs) > 1 })
	hasOutput := job.Is(func(run.Job) bool { return v.output.End > 0 })
	return slices.Concat([]pane.Command{
		{ID: "run.new", Title: "Run a new command", Keys: []string{"n", "!"}, Hint: "new", Run: func() { v.host.Act("run_command", nil) }},
		{ID: "run.stop", Title: "Stop this command", Keys: []string{"s"}, Hint: "stop", Enabled: job.Is(run.Job.Alive), Run: job.Do(v.stop)},
		{ID: "run.again", Title: "Run this command again", Keys: []string{"r"}, Hint: "again", Enabled: job.Exists, Run: job.Do(v.runAgain)},
		{ID: "run.previous", Title: "Show the previous command", Keys: []string{"left", "h", "["}, Hint: "older", Enabled: several, Run: func() { v.showNeighbour(-1) }},
		{ID: "run.next", Title: "Show the next command", Keys: []string{"right", "l", "]"}, Hint: "newer", Enabled: several, Run: func() { v.showNeighbour(1) }},
		{ID: "run.point", Title: "Point at this output", Keys: []string{"@"}, Hint: "point", Enabled: job.Exists, Run: job.Do(v.point)},
		{ID: "run.select", Title: "Select lines of output", Keys: []string{"v"}, Hint: "select", Enabled: hasOutput, Run: v.toggleSelection},
		{ID: "run.select_up", Title: "Select upwards", Keys: []string{"shift+up", "K"}, Motion: true, Run: func() { v.extend(-1) }},
		{ID: "run.select_down", Title: "Select downwards", Keys: []string{"shift+down", "J"}, Motion: true, Run: func() { v.extend(1) }},
		{ID: "run.copy", Title: "Copy the selection, or all the output", Keys: []string{"y"}, Hint: "copy", Enabled: hasOutput, Run: v.copyOutput},
		{ID: "run.copy_command", Title: "Copy the command", Keys: []string{"Y"}, Enabled: job.Exists, Run: job.Do(func(j run.Job) { v.host.Copy(j.Command) })},
	}, pane.Motions(v.move, func() int { return max(v.output.height-1, 2) }))
}

func (v *View) stop(j run.Job) { v.host.Act("stop_command", map[string]string{"id": j.ID}) }

// runAgain asks first, unless the line is known to delete and overwrite nothing.
func (v *View) runAgain(j run.Job) {
	again := func() { v.host.Act("run_command", map[string]string{"command": j.Command}) }
	v.host.Go(func() func() {
		if v.isEveryday != nil && v.isEveryday(j.Command) {
			return again
		}
		return func() { v.host.Confirm("Run this command again?", "run", pane.Paragraph(j.Command), again) }
	})
}

func (v *View) showNeighbour(by int) { v.showJob(v.list.Cursor + by) }

func (v *View) showJob(index int) {
	if index >= 0 && index < len(v.jobs) {
		v.state.Show(v.jobs[index].ID)
		v.sync()
	}
}

func (v *View) move(rows int) {
	v.sync()
	v.output.move(rows)
}

func (v *View) extend(rows int) {
	v.sync()
	v.output.startSelecting()
	v.output.move(rows)
}

func (v *View) toggleSelection() {
	if v.output.selecting {
		v.output.selecting = false
	} else {
		v.output.startSelecting()
	}
}

func (v *View) point(j run.Job) {
	from, to, selected := v.output.selection()
	if !selected {
		v.host.Point(j.Pointer(0, 0))
		return
	}
	v.output.selecting = false
	v.host.Point(j.Pointer(from+1, to))
}

func (v *View) copyOutput() {
	from, to, selected := v.output.selection()
	if !selected {
		from, to = v.output.First, v.output.End
	}
	v.output.selecting = false
	v.host.Copy(v.output.Text(from, to))
}

// Escape drops the selection.
func (v *View) Escape() bool {
	was := v.output.selecting
	v.output.selecting = false
	return was
}

// Drags says that dragging selects lines, which copy without the wrapping.
func (*View) Drags() {}

// Mouse picks a job, or scrolls and selects in its output.
func (v *View) Mouse(m pane.Mouse) {
	o := &v.output
	y := m.Y - v.listRows - 1
	switch m.Kind {
	case pane.WheelUp, pane.WheelDown:
		if m.Y < v.listRows {
			v.showNeighbour(m.Wheel() / pane.WheelRows)
		} else {
			o.scroll(m.Wheel())
		}
	case pane.Click:
		v.pressed = nil
		if m.Y < v.listRows {
			v.showJob(v.list.Top + m.Y)
		} else if y >= 0 {
			v.press(o.step(o.top, y), m.Shift)
		}
	case pane.Drag, pane.DoubleClick:
		if v.pressed == nil {
			return
		}
		if !o.selecting {
			o.moveTo(*v.pressed)
			o.startSelecting()
		}
		o.moveTo(o.step(o.top, y))
	}
}

// press leaves live output running: a click may be meant only to focus the pane.
func (v *View) press(at place, extend bool) {
	o := &v.output
	v.pressed = &at
	if extend {
		o.startSelecting()
	} else {
		o.selecting = false
	}
	if !o.following {
		o.moveTo(at)
	}
}
