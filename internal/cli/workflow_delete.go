package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/internal/workflow"
)

func deleteWorkflowsCommand() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:               "delete ID...",
		Aliases:           []string{"rm"},
		Short:             "Delete runs, with their agents' conversations",
		Args:              atLeast(1, "the ids of the runs to delete; see copane workflow list"),
		ValidArgsFunction: completeRuns,
		RunE: func(cmd *cobra.Command, ids []string) error {
			runs, err := scope{all: true}.runs()
			if err != nil {
				return err
			}
			var targets []workflow.Snapshot
			for _, id := range ids {
				named := func(run workflow.Snapshot) bool { return strings.EqualFold(run.ID, id) }
				if i := slices.IndexFunc(runs, named); i < 0 {
					return usagef("there is no run %q; see copane workflow list --all", id)
				} else if !slices.ContainsFunc(targets, named) {
					targets = append(targets, runs[i])
				}
			}
			return deleteRuns(cmd.Context(), targets, yes)
		},
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask first")
	return cmd
}

func pruneWorkflowsCommand() *cobra.Command {
	var yes bool
	var keep uint16
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Delete this folder's runs but for the latest, and any under way",
		Args:  atMost(0, "no arguments"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			runs, err := scope{}.runs()
			if err != nil {
				return err
			}
			older := slices.DeleteFunc(runs[min(int(keep), len(runs)):], func(run workflow.Snapshot) bool { return run.Status == workflow.Running })
			if len(older) == 0 {
				warn("there is nothing to prune")
				return nil
			}
			return deleteRuns(cmd.Context(), older, yes)
		},
	}
	cmd.Flags().Uint16Var(&keep, "keep", 20, "keep the latest `N` runs")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask first")
	return cmd
}

func deleteRuns(ctx context.Context, runs []workflow.Snapshot, yes bool) error {
	var ids []string
	var rows [][]string
	for _, run := range runs {
		ids, rows = append(ids, run.ID), append(rows, []string{run.ID, string(run.Status), run.Workflow, run.Dir})
	}
	count := english.Plural(len(ids), "run", "")
	if err := confirmDeletion(ctx, yes, columns(rows), count); err != nil {
		return err
	}
	err := withStore(func(db *store.DB) error { return workflow.Engine{DB: db}.Delete(ids...) })
	if err == nil {
		warn("deleted " + count)
	}
	return err
}
