package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/workflow"
)

func workflowCommand() *cobra.Command {
	cmd := listWorkflowsCommand()
	cmd.Use, cmd.Aliases = "workflow", []string{"workflows"}
	cmd.Short = "Run scripts that direct several agents, and continue them after a failure"
	cmd.Long = cmd.Short + ".\nAlone, it lists this folder's workflows and runs."
	cmd.Args = onlyCommands
	cmd.AddCommand(runWorkflowCommand(), continueWorkflowCommand(), signalWorkflowCommand(), listWorkflowsCommand(), showWorkflowCommand(), validateWorkflowsCommand(),
		deleteWorkflowsCommand(), pruneWorkflowsCommand())
	return cmd
}

// withRun gives work a run's record.
func withRun(id string, work func(workflow.Engine, workflow.Snapshot) error) error {
	err := withStore(func(db *store.DB) error {
		engine := workflow.Engine{DB: db}
		run, err := engine.Show(id)
		if err != nil {
			return usagef("%s", err.Error()) // not wrapped, or it would pass for a missing conversation
		}
		return work(engine, run)
	})
	if errors.Is(err, errNoStore) {
		return usagef("there is no run %q: none is recorded yet", id)
	}
	return err
}

func signalWorkflowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "signal ID NAME [VALUE]",
		Short:             "Send a run a signal, or the reply to an agent's question",
		Long:              "Send a run a signal, or the reply to an agent's question.\nVALUE is text, or JSON if the signal has a schema. One sent early is kept until the run awaits it.",
		Args:              cobra.MatchAll(atLeast(2, "a run's id and a signal's name"), atMost(3, "one value; put quotes around it")),
		ValidArgsFunction: completeRuns,
		RunE: func(_ *cobra.Command, args []string) error {
			return withRun(args[0], func(engine workflow.Engine, run workflow.Snapshot) error {
				if err := engine.Signal(run.ID, args[1], strings.Join(args[2:], "")); err != nil {
					return usage(err)
				}
				if command := run.ContinueCommand(); command != "" {
					warn("the run is not under way, so the signal is kept for: " + command)
				} else if !slices.ContainsFunc(run.Awaited, func(a workflow.Awaited) bool { return a.Name == args[1] }) {
					warn(fmt.Sprintf("the run does not await %q now, so it is kept until it does", args[1]))
				}
				return nil
			})
		},
	}
	cmd.Flags().SetInterspersed(false) // a value may be a negative number
	return cmd
}

func validateWorkflowsCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "validate [FILE|NAME]...",
		Short:             "Check workflows without running them; with none named, all of this folder's",
		ValidArgsFunction: completeWorkflows,
		RunE: func(cmd *cobra.Command, names []string) error {
			dir, err := thisFolder()
			if err != nil {
				return err
			}
			if len(names) == 0 {
				names = workflow.Names(dir)
			}
			if len(names) == 0 {
				return usagef("there is no workflow in .copane/workflows; name a file")
			}
			var faults []error
			for _, name := range names {
				var meta workflow.Meta
				script, err := workflow.Find(dir, name)
				if err == nil {
					meta, err = script.Check(cmd.Context())
				}
				if err == nil {
					err = printText(termtext.Line(fmt.Sprintf("✓ %s: %s", meta.Name, meta.Description)) + "\n")
				}
				faults = append(faults, err)
			}
			if err := errors.Join(faults...); err != nil {
				return usage(err)
			}
			return nil
		},
	}
}

func completeWorkflows(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return workflow.Names("."), cobra.ShellCompDirectiveDefault
}

func completeRuns(_ *cobra.Command, args []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		runs, _ := scope{peek: true}.runs() // a shell has nowhere to show an error
		for _, run := range runs {
			ids = append(ids, cobra.CompletionWithDesc(run.ID, run.Workflow+", "+string(run.Status)))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
