// Package cli reads the command line, and prints. The work is done by package app.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/copane/copane/internal/app"
	"github.com/copane/copane/internal/safety/shell"
	"github.com/copane/copane/internal/text/suggest"
	"github.com/copane/copane/internal/text/termtext"
)

// The exit codes. A signal gives 128 plus its number.
const (
	exitFailed   = 1
	exitUsage    = 2
	exitStopped  = 3
	exitDeclined = 4
	exitSignal   = 128
)

// An exit is an error with a code other than exitFailed.
type exit struct {
	code int
	error
}

func (e exit) Unwrap() error { return e.error }

func usage(err error) error { return app.InputError{Err: err} }

func usagef(format string, args ...any) error { return usage(fmt.Errorf(format, args...)) }

// Main runs the program and returns its exit code.
func Main() int {
	runHidden()
	releaseBallastLater()
	ctx := untilSignal()
	err := rootCommand().ExecuteContext(ctx)
	if err != nil && !errors.Is(err, context.Canceled) {
		warn(err.Error())
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if coded, ok := errors.AsType[exit](err); ok {
		return coded.code
	} else if _, ok := errors.AsType[app.InputError](err); ok {
		return exitUsage
	} else if err != nil {
		return exitFailed
	}
	return 0
}

// warn writes a note for the user to stderr.
func warn(text string) { fmt.Fprintln(os.Stderr, "copane: "+termtext.Clean(text)) }

// flags are the root command's. Those of the model and --approve also have a variable and a key.
type flags struct {
	profile, provider, baseURL, model, acp, approve, sandbox string

	prompt   string
	headless bool
	json     bool
	attach   []string
	latest   bool
	resume   string
	fork     bool
	debug    string
	agent    string
	as, job  string
	wire     wireFlags
}

func rootCommand() *cobra.Command {
	var f flags
	root := &cobra.Command{
		Use:   "copane [DIR]",
		Short: "A terminal chat in which the agent works in the same panes as you",
		Example: `  copane                               open this folder
  copane tour                          learn it in two minutes, without a model
  copane -c                            continue the last conversation here
  git diff | copane -p "review this"   one turn, no interface
  copane --base-url http://localhost:11434/v1 --model qwen3`,
		Version:       versionLine(),
		SilenceErrors: true,
		SilenceUsage:  true,
		Args:          atMost(1, `one folder; to ask something, quote it: copane -p "your question"`),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := ""
			if len(args) > 0 {
				dir = args[0]
			}
			if _, err := os.Stat(dir); dir != "" && errors.Is(err, fs.ErrNotExist) {
				return notAFolder(cmd, dir)
			}
			f.headless = cmd.Flags().Changed("print")
			switch {
			case f.latest && f.resume != "":
				return usagef("use either -c or --resume, not both")
			case strings.HasPrefix(f.prompt, "--") && cmd.Flags().Lookup(f.prompt[2:]) != nil:
				return usagef(`the text goes straight after -p: copane -p "your question" %s`, f.prompt)
			case f.fork && !f.latest && f.resume == "":
				return usagef("--fork goes with -c or --resume")
			case f.json && !f.headless:
				return usagef(`--json goes with -p: copane -p "your question" --json`)
			}
			switch s, err := loadSetup(f); {
			case err != nil:
				return err
			case f.headless:
				return runHeadless(cmd.Context(), s, dir, f)
			default:
				return runInterface(cmd.Context(), s, dir, f)
			}
		},
		SuggestionsMinimumDistance: 2,
	}
	f.declareModel(root.Flags())
	set := root.Flags()
	set.StringVar(&f.approve, "approve", "", "the `MODE` of approval: ask (the default), edits, all, or plan (read only)")
	set.StringVar(&f.agent, "agent", "", "use the agent definition of this `NAME`, or in this file; see copane agents")
	set.StringVar(&f.as, "as", "", "with -p, call functions on the grants of the identity `NAME`; you are \"me\"")
	set.StringVar(&f.job, "job", "", "with -p, run once under this `ID`; the same request again gets the recorded result")
	f.declareSandbox(set)
	set.StringVarP(&f.prompt, "print", "p", "", "run one turn on `TEXT` without the interface; piped input is attached")
	set.BoolVar(&f.json, "json", false, "with -p, print one JSON event a line")
	set.StringArrayVar(&f.attach, "attach", nil, "attach a `FILE` (repeatable)")
	set.BoolVarP(&f.latest, "continue", "c", false, "continue this folder's latest conversation")
	set.StringVar(&f.resume, "resume", "", "continue the conversation with this `ID`")
	set.BoolVar(&f.fork, "fork", false, "with -c or --resume, go on with a copy")
	set.StringVar(&f.debug, "debug", "", "log the model's traffic to `FILE`, without keys")
	f.wire.declare(set)
	set.SortFlags = false
	root.SetFlagErrorFunc(flagError)
	root.AddCommand(sessionsCommand(), agentsCommand(), workflowCommand(), mcpCommand(), doctorCommand(), tourCommand(), completionCommand())
	root.SetHelpCommand(helpCommand())
	root.SetHelpFunc(printHelp)
	addCompletions(root)
	return root
}

// notAFolder says what was probably meant by an argument that names nothing.
func notAFolder(cmd *cobra.Command, word string) error {
	meant := cmd.SuggestionsFor(word)
	switch {
	case cmd.Flags().Changed("sandbox") && slices.Contains(sandboxWords(), strings.Split(word, ",")[0]):
		return usagef("the value of --sandbox follows an equals sign: --sandbox=%s", word)
	case len(meant) > 0:
		return usagef("%q is neither a folder nor a command; did you mean %q?", word, meant[0])
	case cmd.Flags().Lookup(word) != nil:
		return usagef("%q is neither a folder nor a command; did you mean --%s?", word, word)
	case strings.ContainsAny(word, `/\`):
		return usagef("there is no folder %q", word)
	}
	return usagef("%q is neither a folder nor a command; to ask something: copane -p %s", word, shell.Quote(word))
}

func (f *flags) declareModel(set *pflag.FlagSet) {
	set.StringVar(&f.baseURL, "base-url", "", "the model server's `URL`, such as http://localhost:11434/v1")
	set.StringVar(&f.model, "model", "", "the model's `NAME`")
	set.StringVar(&f.provider, "provider", "", "the wire `FORMAT`: openai, responses, anthropic or runner")
	set.StringVar(&f.acp, "acp", "", "chat with the external agent that this `COMMAND` starts, such as \"gemini --acp\"")
	set.StringVar(&f.profile, "profile", "", "use the profile `NAME` of the settings file")
}

func flagError(cmd *cobra.Command, err error) error {
	if name, ok := strings.CutPrefix(err.Error(), "unknown flag: "); ok {
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
		if closest := suggest.Closest(name, names); closest != "" {
			return usagef("%w; did you mean %s?", err, closest)
		}
	}
	return usagef("%w; see %s --help", err, cmd.CommandPath())
}
