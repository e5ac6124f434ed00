package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/charmbracelet/x/term"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/internal/store/export"
	"github.com/copane/copane/internal/text/suggest"
	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/session"
)

const oneID = "one conversation's ID; copane sessions lists them"

// exportSession writes a conversation as "text", "markdown" or "json", to a file or with "-" to standard output.
func exportSession(id, format, path string, replace bool) error {
	var text string
	err := withStore(func(db *store.DB) error {
		summary, messages, err := db.Read(id)
		switch {
		case err != nil:
		case format == "text":
			text = export.Text(summary, messages)
		case format == "markdown":
			text = export.Markdown(summary, messages)
		default:
			var data []byte
			data, err = export.JSON(summary, messages)
			text = string(data)
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case path == "-":
		return printText(text)
	}
	return writeExport(path, text, replace)
}

func showSessionCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:               "show ID",
		Short:             "Print a conversation",
		Args:              exactlyOne(oneID),
		ValidArgsFunction: completeFirstID,
		RunE: func(_ *cobra.Command, args []string) error {
			if asJSON {
				return exportSession(args[0], "json", "-", false)
			}
			return exportSession(args[0], "text", "-", false)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print all of it as JSON, as export does")
	return cmd
}

func exportSessionCommand() *cobra.Command {
	formats := []string{"markdown", "json"}
	var format, path string
	var force bool
	cmd := &cobra.Command{
		Use:               "export ID",
		Short:             "Write a conversation as Markdown to read, or as JSON to import",
		Args:              exactlyOne(oneID),
		ValidArgsFunction: completeFirstID,
		RunE: func(cmd *cobra.Command, args []string) error {
			if !cmd.Flags().Changed("format") && strings.EqualFold(filepath.Ext(path), ".json") {
				format = "json"
			}
			if !slices.Contains(formats, format) {
				return usagef("%q is not a format; %s", format, suggest.Hint(format, formats))
			}
			return exportSession(args[0], format, cmp.Or(path, "-"), force)
		},
	}
	cmd.Flags().StringVar(&format, "format", formats[0], "the `FORMAT`: markdown or json; a FILE that ends in .json implies that")
	cmd.Flags().StringVarP(&path, "output", "o", "", "write to `FILE`, and not to standard output")
	cmd.Flags().BoolVarP(&force, "force", "f", false, "replace FILE if it exists")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp)) // the flag is declared above
	return cmd
}

// writeExport leaves a whole, private file at path, or else what was there.
func writeExport(path, text string, replace bool) error {
	var err error
	switch info, absent := os.Stat(path); {
	case absent != nil:
		err = textfile.Create(path, []byte(text))
	case !info.Mode().IsRegular():
		return usagef("%s is not a file; name one, or leave -o out to write to standard output", path)
	case !replace:
		return usagef("%s exists; name another file, or add --force to replace it", path)
	default:
		if target, err := filepath.EvalSymlinks(path); err == nil {
			path = target
		}
		err = textfile.Replace(path, []byte(text))
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w; check the folder, or name another file", path, workspace.Cause(err))
	}
	return nil
}

func importSessionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "import FILE",
		Short: "Add a JSON export to this folder's conversations, and print its new ID",
		Args:  exactlyOne("one JSON export, or - for standard input"),
		RunE:  func(cmd *cobra.Command, args []string) error { return importSession(cmd.Context(), args[0]) },
	}
}

func importSession(ctx context.Context, path string) error {
	read, err := readExport(ctx, path)
	if path == "-" {
		path = "standard input"
	}
	if err != nil {
		return usagef("cannot import %s: %w", path, err)
	}
	dir, err := thisFolder()
	if err != nil {
		return err
	}
	var id string
	err = withStoreBy(store.Open, func(db *store.DB) (err error) {
		id, err = db.Import(dir, read.summary, read.messages)
		return err
	})
	if err != nil {
		return err
	}
	warn("imported " + english.Plural(len(read.messages), "message", "") + "; continue with: copane --resume " + id)
	return printText(id + "\n")
}

type exported struct {
	summary  store.Summary
	messages []session.Message
}

func readExport(ctx context.Context, path string) (none exported, _ error) {
	input := os.Stdin
	if path != "-" {
		file, info, err := textfile.Open(path)
		if errors.Is(err, fs.ErrNotExist) {
			return none, errors.New("there is no such file; check the name")
		} else if err != nil {
			return none, err
		}
		defer file.Close()
		if info.Size() > export.MaxBytes {
			return none, fmt.Errorf("it is larger than the limit of %d MiB", export.MaxBytes>>20)
		}
		input = file
	} else if term.IsTerminal(input.Fd()) {
		return none, errors.New("it is a terminal; pipe an export in, or name a file")
	}
	return awaitInput(ctx, func() (e exported, err error) {
		e.summary, e.messages, err = export.Read(input)
		return e, err
	})
}
