package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/copane/copane/internal/app"
	"github.com/copane/copane/internal/panes/workflows"
	"github.com/copane/copane/internal/safety/shell"
	"github.com/copane/copane/internal/text/jsonfmt"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/workflow"
)

// attemptFlags are what run and continue have in common.
type attemptFlags struct {
	flags
	timeout string
	common  *pflag.FlagSet
}

func (f *attemptFlags) declare(cmd *cobra.Command) {
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	set.StringVar(&f.timeout, "timeout", "30m", "the `TIME` that this attempt may take")
	f.declareModel(set)
	set.StringVar(&f.approve, "approve", "", "the `MODE` of approval: ask (the default; what would ask is declined), edits, all, or plan")
	f.declareSandbox(set)
	set.StringVar(&f.as, "as", "", "let agents call the functions that are granted to `NAME`")
	set.StringVar(&f.debug, "debug", "", "log the models' traffic to `FILE`, without keys")
	set.BoolVar(&f.json, "json", false, "print the whole record of the run, however it ends")
	set.Lookup("acp").Hidden, set.SortFlags = true, false
	f.common, f.headless = set, true
	cmd.Flags().AddFlagSet(set)
	cmd.Flags().SortFlags = false
}

// again repeats the flags that were given, so that a continue has the same model and limits.
func (f *attemptFlags) again() string {
	var b strings.Builder
	f.common.VisitAll(func(flag *pflag.Flag) {
		value := flag.Value.String()
		if strings.ContainsFunc(value, func(r rune) bool { return !strings.ContainsRune(plainInShell, r) }) {
			value = shell.Quote(value)
		}
		switch {
		case !flag.Changed:
		case flag.NoOptDefVal == "":
			fmt.Fprintf(&b, " --%s %s", flag.Name, value)
		case flag.NoOptDefVal == value:
			b.WriteString(" --" + flag.Name)
		default:
			fmt.Fprintf(&b, " --%s=%s", flag.Name, value)
		}
	})
	return b.String()
}

const plainInShell = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.,:/@"

func runWorkflowCommand() *cobra.Command {
	var f attemptFlags
	var request workflow.Request
	var pairs []string
	cmd := &cobra.Command{
		Use:   "run FILE|NAME",
		Short: "Run a workflow: its result goes to stdout as JSON, and progress to stderr",
		Example: `  copane workflow run review --arg base=main
  copane workflow run ./ship.star --id ticket-12 --timeout 3h --approve edits`,
		Args:              exactlyOne("one workflow: a file, or the name of one in .copane/workflows; arguments go in --arg KEY=VALUE"),
		ValidArgsFunction: completeWorkflows,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if request.Dir, err = thisFolder(); err != nil {
				return err
			}
			if request.Args, err = workflows.ParseArgs(pairs); err != nil {
				return usage(err)
			}
			if request.Script, err = workflow.Find(request.Dir, args[0]); err != nil {
				return usage(err)
			}
			start := func(engine workflow.Engine, options workflow.Options) (*workflow.Run, error) {
				return engine.Start(cmd.Context(), request, options)
			}
			return f.attempt(cmd.Context(), request.Dir, request.Script.Meta.Name, start)
		},
	}
	cmd.Flags().StringVar(&request.ID, "id", "", "name the run `ID`")
	cmd.Flags().StringArrayVar(&pairs, "arg", nil, "give the script `KEY=VALUE`, as a string (repeatable)")
	f.declare(cmd)
	return cmd
}

func continueWorkflowCommand() *cobra.Command {
	var f attemptFlags
	var resumption workflow.Resumption
	cmd := &cobra.Command{
		Use:               "continue ID",
		Short:             "Continue a run: the script is read again, and finished stages are reused",
		Args:              exactlyOne("a run's id; see copane workflow list"),
		ValidArgsFunction: completeRuns,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var name string
			err = withRun(args[0], func(_ workflow.Engine, run workflow.Snapshot) (err error) {
				resumption.ID, name = run.ID, run.Workflow
				resumption.Dir, err = thisFolder()
				return err
			})
			if err != nil {
				return err
			}
			resume := func(engine workflow.Engine, options workflow.Options) (*workflow.Run, error) {
				return engine.Continue(cmd.Context(), resumption, options)
			}
			return f.attempt(cmd.Context(), resumption.Dir, name, resume)
		},
	}
	cmd.Flags().StringVar(&resumption.FromStage, "from-stage", "", "run this `STAGE` and all later ones again")
	cmd.Flags().StringVar(&resumption.File, "file", "", "the script's `FILE`, if it has moved")
	f.declare(cmd)
	return cmd
}

// attempt runs one attempt to its end, with nobody to ask.
func (f *attemptFlags) attempt(
	ctx context.Context, dir, name string, begin func(workflow.Engine, workflow.Options) (*workflow.Run, error),
) error {
	timeout, err := workflows.ParseTimeout(f.timeout)
	if err != nil {
		return usage(err)
	}
	s, err := loadSetup(f.flags)
	if err != nil {
		return err
	}
	// The records of the agents' edits need a conversation, and it must not become the latest.
	options := app.ChatOptions{Dir: dir, Aside: "Changes by the workflow " + name}
	return s.withChat(f.flags, options, func(chat *app.Chat) error {
		warnAll(chat.Remarks)
		awaitServers(ctx, chat)
		host := chat.WorkflowHost(name, func() {})
		defer host.Close()
		run, err := begin(chat.Project.Engine(), workflow.Options{Host: host, Timeout: timeout, Notify: progressLine})
		if err != nil {
			return usage(err)
		}
		ended := run.Wait()
		warnOfJobs(chat)
		return f.finish(ended)
	})
}

func progressLine(text string) {
	if text != "" {
		fmt.Fprintln(os.Stderr, termtext.Clean(text))
	}
}

// finish prints the result, or else returns why there is none and how to go on.
func (f *attemptFlags) finish(run workflow.Snapshot) (err error) {
	if f.json {
		err = printJSON(run)
	} else if run.Status == workflow.Completed {
		err = printResult(run.Value)
	}
	if run.Status == workflow.Completed {
		return err
	}
	headline := fmt.Sprintf("the run %s ended as %s", run.ID, run.Status)
	if run.Stage != "" {
		headline += " in the stage " + run.Stage
	}
	if outcome := (workflows.Run{Snapshot: run}).Outcome(); outcome != "" {
		headline += ": " + outcome
	}
	warn(headline + "\nContinue it with: " + run.ContinueCommand() + f.again())
	return cmp.Or(err, error(exit{run.Status.ExitCode(), context.Canceled})) // which is not printed
}

func printResult(value json.RawMessage) error {
	line, err := jsonfmt.Marshal(value)
	if err != nil {
		return err
	}
	return printText(string(jsonfmt.ForTerminal(line)) + "\n")
}
