package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/copane/copane/internal/app"
	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/internal/store/export"
	"github.com/copane/copane/internal/workspace"
)

// errNoStore is the absence of a database, which only an import has reason to create.
var errNoStore = fmt.Errorf("%w: none is saved yet", store.ErrNotFound)

func sessionsCommand() *cobra.Command {
	cmd := listSessionsCommand()
	cmd.Use, cmd.Aliases = "sessions", nil
	cmd.Short = "List, search, show, export, import, rename and delete conversations"
	cmd.Long = cmd.Short + ".\nAlone, it lists those of this folder. An ID may be cut short while it names only one."
	cmd.Args = onlyCommands
	cmd.AddCommand(listSessionsCommand(), searchSessionsCommand(), showSessionCommand(), exportSessionCommand(),
		importSessionCommand(), renameSessionCommand(), deleteSessionsCommand())
	return cmd
}

// withStore runs work on the database, or fails with errNoStore.
func withStore(work func(*store.DB) error) error {
	switch err := withStoreBy(openExisting, work); {
	case errors.Is(err, store.ErrNotFound):
		return usagef("%w; see copane sessions --all", err)
	case errors.Is(err, store.ErrAmbiguous):
		return usage(err)
	default:
		return err
	}
}

func openExisting(path string) (*store.DB, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, errNoStore
	}
	return store.Open(path)
}

func withStoreBy(open func(path string) (*store.DB, error), work func(*store.DB) error) error {
	h, err := app.FindHome()
	if err != nil {
		return err
	}
	db, err := open(h.Database())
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

// completeFirstID is completeIDs for a command whose other arguments are not ids.
func completeFirstID(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return completeIDs(cmd, args, typed)
}

// completeIDs offers this folder's conversations, and those of any once something is typed.
func completeIDs(_ *cobra.Command, args []string, typed string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	summaries, _ := look(scope{all: typed != "", peek: true}, (*store.DB).List) // a shell has nowhere to show an error
	for _, s := range summaries {
		if strings.HasPrefix(s.ID, typed) && !slices.Contains(args, s.ID) {
			ids = append(ids, cobra.CompletionWithDesc(s.ID, export.Title(s)))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
