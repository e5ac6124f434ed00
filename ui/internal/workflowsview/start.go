package workflowsview

import (
	"strings"

	"github.com/copane/copane/internal/panes/workflows"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/ui/internal/dialog"
	"github.com/copane/copane/ui/internal/theme"
)

// Start starts the workflow that a line names. With an empty line it offers the project's.
func (v *View) Start(line string) {
	if strings.TrimSpace(line) != "" {
		v.prepare(func() (workflows.Plan, error) { return v.state.Prepare(line) }, func(err error) { v.askLine(line, err) })
		return
	}
	v.host.Go(func() func() {
		names := v.state.Names()
		return func() { v.offer(names) }
	})
}

func (v *View) offer(names []string) {
	var items []dialog.Item
	for _, name := range names {
		word := name
		if strings.ContainsRune(name, ' ') {
			word = `"` + name + `"`
		}
		items = append(items, dialog.Item{Text: name, Pick: func() { v.askLine(word+" ", nil) }})
	}
	earlier := dialog.Item{Text: "Earlier runs", Detail: "look at them, or continue one", Pick: v.recall}
	title := "Start a workflow"
	if len(names) == 0 {
		title = "There is no workflow in .copane/workflows"
	}
	v.host.Open(dialog.NewPicker(title, append(items, earlier)))
}

// askLine lets the user add arguments to a line, or mend one that was refused.
func (v *View) askLine(line string, refusal error) {
	prompt := dialog.NewPrompt("Start a workflow", line, func(line string) error {
		v.Start(line)
		return nil
	})
	prompt.Help = "NAME [KEY=VALUE ...] [--timeout 2h] [--id ID]"
	if refusal != nil {
		prompt.Help = "Not started: " + refusal.Error()
	}
	v.host.Open(prompt)
}

func (v *View) resume(r row, stage string) {
	v.prepare(func() (workflows.Plan, error) { return v.state.PrepareContinue(*r.run, stage) }, v.host.Fail)
}

// prepare shows a script that the user has not accepted as it is now, and runs it once they have.
func (v *View) prepare(check func() (workflows.Plan, error), refused func(error)) {
	v.host.Go(func() func() {
		plan, err := check()
		launch := func() { v.launch(plan, refused) }
		switch {
		case err != nil:
			return func() { refused(err) }
		case plan.Accepted:
			return launch
		}
		return func() {
			v.host.Consent("Accept and run the workflow "+plan.Name()+"?", listing(plan.Sources), launch)
		}
	})
}

func listing(sources workflows.Sources) func(width int) []string {
	return func(width int) []string {
		rows := termtext.Wrap("It is new, or has changed. It directs agents and asks for commands, under your mode and rules.", width)
		for _, source := range sources {
			rows = append(rows, "", theme.Bold.Paint(termtext.Line(source.Path)))
			for line := range strings.Lines(source.Text) {
				rows = append(rows, termtext.Break(termtext.ExpandTabs(termtext.Reveal(strings.TrimRight(line, "\n"))), width)...)
			}
		}
		return rows
	}
}

func (v *View) launch(plan workflows.Plan, refused func(error)) {
	v.host.Go(func() func() {
		id, err := v.state.Launch(plan)
		if err != nil {
			return func() { refused(err) }
		}
		return func() {
			v.closeReader()
			v.opened[id] = true
			v.rebuild()
			v.moveTo(id)
			v.host.Say("Started " + plan.Name() + ". " + v.host.KeyOf("pane.workflows") + " goes to its pane.")
		}
	})
}

func (v *View) recall() {
	v.host.Go(func() func() {
		count, err := v.state.Recall()
		return func() {
			if count > 0 {
				v.host.Focus(workspace.Workflows)
			} else {
				v.host.Say("No workflow has run in this folder.")
			}
			v.host.Fail(err)
		}
	})
}
