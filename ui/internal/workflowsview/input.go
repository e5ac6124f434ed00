package workflowsview

import (
	"github.com/copane/copane/internal/panes/workflows"
	"github.com/copane/copane/internal/workflow"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/ui/internal/dialog"
	"github.com/copane/copane/ui/internal/pane"
)

// Commands returns the list's keys, and those of a transcript.
func (v *View) Commands() []pane.Command {
	chosen := pane.Subject[row](v.chosen)
	on := func(id, title, hint string, applies func(row) bool, run func(row), keys ...string) pane.Command {
		return pane.Command{
			ID: "workflows." + id, Title: title, Hint: hint, Keys: keys,
			Enabled: chosen.Is(applies), Run: chosen.Do(run),
		}
	}
	always := func(row) bool { return true }
	over := func(r row) bool { return r.run.Status != workflow.Running }
	commands := []pane.Command{
		on("answer", "Answer what the run waits for", "answer", func(r row) bool { return r.question() != nil }, v.activate, "enter"),
		on("transcript", "Open the agent's transcript", "transcript", func(r row) bool { return r.agent != nil }, v.read, "enter"),
		on("view", "Show the result in full", "view", always, v.view, "v", "enter"),
		on("fold", "Fold or unfold a run or stage", "", func(r row) bool { return r.folds }, v.fold, "space", "left", "right"),
		on("signal", "Send the run a signal", "signal", func(r row) bool { return !over(r) }, v.signal, "s"),
		on("stop", "Stop the run", "stop", func(r row) bool { return r.run.Here }, v.stop, "x"),
		on("continue", "Continue the run", "continue", func(r row) bool { return r.run.ContinueCommand() != "" }, func(r row) { v.resume(r, "") }, "c"),
		on("redo", "Continue the run from this stage", "redo", func(r row) bool { return r.stage != nil && over(r) }, v.redo, "R"),
		on("point", "Point at the result", "point", always, v.point, "@"),
		on("copy", "Copy the result", "", always, func(r row) { v.host.Copy(r.describe()) }, "y"),
		{ID: "workflows.recall", Title: "List this folder's earlier workflow runs", Keys: []string{"r"}, Run: v.recall},
	}
	commands = append(commands, pane.Motions(v.list.Move, v.list.Page)...)
	return append(pane.Only(func() bool { return v.reader == nil }, commands...), v.readerCommands()...)
}

// question is what Enter answers on a row, or nil.
func (r row) question() *workflow.Awaited {
	for i, awaited := range r.run.Awaited {
		if r.message != nil && r.message.Reply == awaited.Name || r.isRun() && !awaited.Optional {
			return &r.run.Awaited[i]
		}
	}
	return r.awaited
}

func (v *View) activate(r row) {
	switch {
	case r.question() != nil:
		v.answer(r.run.ID, *r.question(), "", nil)
	case r.agent != nil:
		v.read(r)
	default:
		v.view(r)
	}
}

func (v *View) view(r row) {
	title := r.run.Workflow
	if r.stage != nil {
		title += ": " + r.stage.Name
	}
	v.host.Open(dialog.Text(title, r.describe()))
}

func (v *View) fold(r row) {
	v.opened[r.id] = !r.open
	v.rebuild()
}

func (v *View) point(r row) {
	switch {
	case r.agent != nil:
		v.host.Point(reference.Pointer{Kind: "conversation", ID: r.agent.Conversation, Label: workflows.Caller(r.run.Name, r.agent.Key)})
	case r.stage != nil:
		v.host.Point(r.run.Pointer(r.stage.Name))
	default:
		v.host.Point(r.run.Pointer(""))
	}
}

func (v *View) signal(r row) {
	if question := r.question(); question != nil {
		v.answer(r.run.ID, *question, "", nil)
		return
	}
	var items []dialog.Item
	item := func(awaited workflow.Awaited) dialog.Item {
		return dialog.Item{Text: awaited.Name, Detail: awaited.Prompt, Pick: func() { v.answer(r.run.ID, awaited, "", nil) }}
	}
	for _, awaited := range r.run.Awaited {
		items = append(items, item(awaited))
	}
	picker := dialog.NewPicker("Send a signal", items)
	picker.Empty = "None is awaited yet. Type a name to send one ahead."
	picker.Typed = func(name string) dialog.Item { return item(workflow.Awaited{Name: name}) }
	v.host.Open(picker)
}

// answer asks for a signal's value. One that is refused comes back with the reason, to be mended.
func (v *View) answer(id string, awaited workflow.Awaited, typed string, refusal error) {
	prompt := dialog.NewPrompt("Signal "+awaited.Name, typed, func(text string) error {
		v.host.Go(func() func() {
			if err := v.state.Signal(id, awaited.Name, text); err != nil {
				return func() { v.answer(id, awaited, text, err) }
			}
			return func() { v.host.Say("Sent.") }
		})
		return nil
	})
	prompt.Help = lines(awaited.Prompt, string(awaited.Schema))
	if refusal != nil {
		prompt.Help = lines(prompt.Help, "Not sent: "+refusal.Error())
	}
	v.host.Open(prompt)
}

func (v *View) stop(r row) {
	v.host.Confirm("Stop "+r.run.Workflow+"?", "stop", pane.Paragraph("Its finished stages are kept. A continue starts the open stage again."),
		func() { v.state.Stop(r.run.ID) })
}

func (v *View) redo(r row) {
	v.host.Confirm("Continue from "+r.stage.Name+"?", "continue", pane.Paragraph("This stage and all later ones run again, and replace their results."),
		func() { v.resume(r, r.stage.Name) })
}

// Escape leaves a transcript for the list.
func (v *View) Escape() bool {
	was := v.reader != nil
	v.closeReader()
	return was
}

// Mouse chooses a row, folds it by its arrow, and opens it on a double click.
func (v *View) Mouse(m pane.Mouse) {
	switch at := v.list.Top + m.Y; {
	case v.reader != nil && m.Y == 0 && m.Kind == pane.Click:
		v.closeReader()
	case v.reader != nil:
		m.Y--
		v.reader.Mouse(m)
	case m.Wheel() != 0:
		v.list.Scroll(m.Wheel())
	case m.Y < 0 || m.Y >= v.shown || at >= len(v.rows):
	case m.Kind == pane.Click:
		v.list.Select(at)
		if v.rows[at].folds && m.X/2 == v.rows[at].depth {
			v.fold(v.rows[at])
		}
	case m.Kind == pane.DoubleClick && m.X/2 != v.rows[at].depth:
		v.activate(v.rows[at])
	}
}
