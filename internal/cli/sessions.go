package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/copane/copane/internal/archive"
	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/internal/suggest"
	"github.com/copane/copane/internal/workspace"
)

// errNoStore is the absence of a database, which only an import has reason to create.
var errNoStore = fmt.Errorf("%w: none is saved yet", store.ErrNotFound)

func sessionsCommand() *cobra.Command {
	cmd := listSessionsCommand()
	cmd.Use, cmd.Aliases = "sessions", nil
	cmd.Short = "List, search, show, export, import, rename and delete conversations"
	cmd.Long = cmd.Short + ".\nAlone, it lists those of this folder. An ID may be cut short while it names only one."
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		var names []string
		for _, sub := range cmd.Commands() {
			names = append(names, sub.Name())
		}
		return usagef("%s has no command %q; %s", cmd.CommandPath(), args[0], suggest.Hint(args[0], names))
	}
	cmd.AddCommand(listSessionsCommand(), searchSessionsCommand(), showSessionCommand(), exportSessionCommand(),
		importSessionCommand(), renameSessionCommand(), deleteSessionsCommand())
	return cmd
}

// withStore runs work on the database, or fails with errNoStore.
func withStore(work func(*store.DB) error) error {
	h, err := findHome()
	if err != nil {
		return err
	}
	if _, err = os.Stat(h.database()); errors.Is(err, fs.ErrNotExist) {
		err = errNoStore
	} else {
		err = withStoreAt(h, work)
	}
	switch {
	case errors.Is(err, store.ErrNotFound):
		return usagef("%w; see copane sessions --all", err)
	case errors.Is(err, store.ErrAmbiguous):
		return usage(err)
	}
	return err
}

func withStoreAt(h home, work func(*store.DB) error) error {
	db, err := store.Open(h.database())
	if err != nil {
		return err
	}
	if notice := db.Notice(); notice != "" {
		warn(notice)
	}
	return errors.Join(work(db), db.Close())
}

// thisFolder is the working directory as conversations record it.
func thisFolder() (string, error) {
	ws, err := workspace.Open(".")
	if err != nil {
		return "", usage(err)
	}
	return ws.Dir, nil
}

// atLeast checks the number of arguments, as atMost does.
func atLeast(n int, takes string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < n {
			return usagef("%s takes %s", cmd.CommandPath(), takes)
		}
		return nil
	}
}

func exactlyOne(takes string) cobra.PositionalArgs {
	return cobra.MatchAll(atLeast(1, takes), atMost(1, takes))
}

// completeFirstID is completeIDs for a command whose other arguments are not ids.
func completeFirstID(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return completeIDs(cmd, args, typed)
}

// completeIDs offers this folder's conversations, and those of any once something is typed.
func completeIDs(_ *cobra.Command, args []string, typed string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	summaries, _ := scope{all: typed != ""}.list() // a shell has nowhere to show an error
	for _, s := range summaries {
		if strings.HasPrefix(s.ID, typed) && !slices.Contains(args, s.ID) {
			ids = append(ids, cobra.CompletionWithDesc(s.ID, archive.Title(s)))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

// printText takes text that is already safe. A reader that has had enough, such as head, is no error.
func printText(cmd *cobra.Command, text string) error {
	if _, err := io.WriteString(cmd.OutOrStdout(), text); err != nil && !errors.Is(err, syscall.EPIPE) {
		return fmt.Errorf("cannot write the output: %w", err)
	}
	return nil
}

func printJSON(cmd *cobra.Command, value any) error {
	data, err := archive.Encode(value)
	if err != nil {
		return err
	}
	return printText(cmd, string(data))
}
