package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/copane/copane/internal/panes/workflows"
	"github.com/copane/copane/internal/safety/shell"
	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/text/units"
	"github.com/copane/copane/internal/workflow"
	"github.com/copane/copane/session"
)

func (s scope) runs() ([]workflow.Snapshot, error) {
	return look(s, func(db *store.DB, dir string) ([]workflow.Snapshot, error) {
		return workflow.Engine{DB: db}.List(dir)
	})
}

func listWorkflowsCommand() *cobra.Command {
	var s scope
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List this folder's runs, the latest first, and its workflows",
		Args:    atMost(0, "no arguments; for another folder's runs, use --all"),
		RunE: func(*cobra.Command, []string) error {
			runs, err := s.runs()
			if err != nil {
				return err
			}
			if s.json {
				return printJSON(append([]workflow.Snapshot{}, runs...))
			}
			rows := [][]string{{"ID", "STARTED", "STATUS", "ATTEMPT", "FOLDER", "WORKFLOW"}}
			for _, run := range runs {
				rows = append(rows, []string{run.ID, run.Started.Local().Format("2006-01-02 15:04"), string(run.Status), strconv.Itoa(run.Attempt), run.Dir, run.Workflow})
			}
			if err := s.printRows(rows, "there are no runs"); err != nil {
				return err
			}
			return listScripts(len(runs) > 0)
		},
	}
	s.declare(cmd)
	return cmd
}

func listScripts(below bool) error {
	rows := [][]string{{"WORKFLOW", "DESCRIPTION"}}
	for _, name := range workflow.Names(".") {
		about := "cannot be run; see: copane workflow validate " + shell.Quote(name)
		if script, err := workflow.Find(".", name); err == nil {
			about = cmp.Or(script.Meta.Description, "not written out; see: copane workflow validate "+shell.Quote(name))
		}
		rows = append(rows, []string{name, about})
	}
	switch {
	case len(rows) == 1:
		return nil
	case below:
		return printText("\n" + columns(rows))
	}
	return printText(columns(rows))
}

func showWorkflowCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:               "show ID",
		Short:             "Show a run: its stages, its agents, and its result or what it waits for",
		Args:              exactlyOne("a run's id; see copane workflow list"),
		ValidArgsFunction: completeRuns,
		RunE: func(_ *cobra.Command, args []string) error {
			return withRun(args[0], func(_ workflow.Engine, run workflow.Snapshot) error {
				if asJSON {
					return printJSON(run)
				}
				return printText(termtext.Clean(describeRun(run)))
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with each stage's result")
	return cmd
}

func describeRun(run workflow.Snapshot) string {
	parts := []string{columns([][]string{
		{"Run", fmt.Sprintf("%s of %s, attempt %d", run.ID, run.Workflow, run.Attempt)},
		{"Status", string(run.Status)},
		{"File", run.File},
		{"Folder", run.Dir},
		{"Args", cmp.Or(string(run.Args), "{}")},
		{"Started", run.Started.Local().Format(time.DateTime)},
		{"Time", took(run.Status, run.Started, run.Ended)},
		{"Tokens", tokensOf(run.Usage)},
	})}
	stages := [][]string{{"STAGE", "STATUS", "TIME", "TOKENS", "SUMMARY"}}
	for _, s := range run.Stages {
		status := string(s.Status)
		if s.Reused {
			status += ", reused"
		}
		stages = append(stages, []string{s.Name, status, took(s.Status, s.Started, s.Ended), tokensOf(s.Usage), cmp.Or(s.Summary, s.Reason)})
	}
	agents := [][]string{{"AGENT", "STAGE", "STATUS", "TOKENS", "CONVERSATION"}}
	for _, a := range run.Agents {
		agents = append(agents, []string{a.Key, a.Stage, string(a.Status), tokensOf(a.Usage), a.Conversation})
	}
	for _, table := range [][][]string{stages, agents} {
		if len(table) > 1 {
			parts = append(parts, columns(table))
		}
	}
	for _, m := range run.Messages {
		parts = append(parts, fmt.Sprintf("From %s: %s\n", m.From, m.Text))
	}
	for _, awaited := range run.Awaited {
		parts = append(parts, strings.TrimSpace(awaited.Prompt+"\nIt takes: "+run.SignalCommand(awaited.Name)+" VALUE")+"\n")
	}
	if outcome := (workflows.Run{Snapshot: run}).Outcome(); outcome != "" {
		parts = append(parts, outcome+"\n")
	}
	if command := run.ContinueCommand(); command != "" {
		parts = append(parts, "Continue it with: "+command+"\n")
	}
	return strings.Join(parts, "\n")
}

// took has no time for what was killed, as that has no end.
func took(status workflow.Status, start, end time.Time) string {
	if end.IsZero() && status != workflow.Running {
		return "-"
	}
	return workflows.Took(start, end).String()
}

func tokensOf(usage session.Usage) string {
	text := strconv.Itoa(usage.Input + usage.Output)
	if usage.Cost != nil {
		text += " (" + units.Dollars(*usage.Cost, usage.CostEstimated) + ")"
	}
	return text
}
