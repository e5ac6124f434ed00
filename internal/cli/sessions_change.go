package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/charmbracelet/x/term"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/internal/store/export"
	"github.com/copane/copane/internal/text/termtext"
)

func renameSessionCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "rename ID TITLE...",
		Short:             "Give a conversation a title",
		Args:              atLeast(2, "a conversation's ID and its new title"),
		ValidArgsFunction: completeFirstID,
		RunE: func(_ *cobra.Command, args []string) error {
			title := strings.Join(args[1:], " ")
			if strings.TrimSpace(title) == "" {
				return usagef("the title is empty: give a word or more")
			}
			return withStore(func(db *store.DB) error { return db.Rename(args[0], title) })
		},
	}
}

func deleteSessionsCommand() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:               "delete ID...",
		Aliases:           []string{"rm"},
		Short:             "Delete conversations, and erase their content from the database",
		Args:              atLeast(1, "the IDs of the conversations to delete; copane sessions lists them"),
		ValidArgsFunction: completeIDs,
		RunE: func(cmd *cobra.Command, ids []string) error {
			return withStore(func(db *store.DB) error { return deleteSessions(cmd.Context(), db, ids, yes) })
		},
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask first")
	return cmd
}

// deleteSessions deletes nothing unless every id names a conversation.
func deleteSessions(ctx context.Context, db *store.DB, ids []string, yes bool) error {
	var targets []store.Summary
	for _, id := range ids {
		found, err := db.Find(id)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(targets, func(s store.Summary) bool { return s.ID == found.ID }) {
			targets = append(targets, found)
		}
	}
	var listing strings.Builder
	for _, s := range targets {
		line := fmt.Sprintf("%s  %s  (%s, in %s)", s.ID, export.Title(s), english.Plural(s.Messages, "message", ""), s.Dir)
		listing.WriteString(termtext.Line(line) + "\n")
	}
	if err := confirmDeletion(ctx, yes, listing.String(), english.Plural(len(targets), "conversation", "")); err != nil {
		return err
	}
	var faults []error
	for _, s := range targets {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err := db.Delete(s.ID); err != nil {
			faults = append(faults, err)
		} else {
			warn("deleted " + s.ID + "  " + export.Title(s))
		}
	}
	return errors.Join(faults...)
}

// confirmDeletion lists what would go, and asks unless --yes was given.
func confirmDeletion(ctx context.Context, yes bool, listing, count string) error {
	switch {
	case yes:
	case !term.IsTerminal(os.Stdin.Fd()):
		return usagef("deleting cannot be undone, and there is no terminal to ask on; add --yes")
	case !confirm(ctx, listing+"Delete "+count+" for good?"):
		return exit{exitStopped, errors.New("nothing was deleted")}
	}
	return nil
}
