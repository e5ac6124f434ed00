package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/agent/definition"
	"github.com/copane/copane/internal/panes"
	"github.com/copane/copane/internal/text/termtext"
)

func agentsCommand() *cobra.Command {
	var yes bool
	command := func(use, short string, work func(context.Context, *definition.Library, []*definition.Bundle) error) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, RunE: func(cmd *cobra.Command, refs []string) error {
			library, bundles, err := openDefinitions(refs)
			if err != nil {
				return err
			}
			if len(bundles) == 0 {
				warn("there are no definitions; write one as .copane/agents/NAME.yaml, with a name and a systemPrompt")
			}
			return work(cmd.Context(), library, bundles)
		}}
	}
	cmd := command("agents", "List, check, review and accept agent definitions", listAgents)
	cmd.Long = cmd.Short + ".\nThey are in .copane/agents of this folder, and in ~/.config/copane/agents. A NAME may be a file's path."
	cmd.Args = onlyCommands
	apply := command("apply [NAME...]", "Show the plan, and accept that exact content", func(ctx context.Context, _ *definition.Library, bundles []*definition.Bundle) error {
		return applyAgents(ctx, bundles, yes)
	})
	apply.Flags().BoolVarP(&yes, "yes", "y", false, "accept without asking")
	cmd.AddCommand(
		command("list [NAME...]", "List the definitions, and whether each is accepted", listAgents),
		command("validate [NAME...]", "Report every fault, with its file and line", validateAgents),
		command("plan [NAME...]", "Show what each may start, and what differs from what you accepted", planAgents),
		apply,
		command("refresh [NAME...]", "Copy a voice agent's procedures from their skills anew", refreshAgents),
		&cobra.Command{Use: "schema", Short: "Print the JSON Schema of a definition", Args: atMost(0, "no arguments"), RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Print(config.AgentSchema())
			return err
		}},
	)
	return cmd
}

// openDefinitions loads those that are named, or else all.
func openDefinitions(refs []string) (_ *definition.Library, bundles []*definition.Bundle, _ error) {
	s, err := loadSetup(flags{})
	if err != nil {
		return nil, nil, err
	}
	ws, err := s.Home.OpenWorkspace(".")
	if err != nil {
		return nil, nil, err
	}
	builtIn, err := panes.Surfaces(ws)
	if err != nil {
		return nil, nil, err
	}
	library := s.Library(ws, builtIn)
	if len(refs) == 0 {
		return library, library.List(), nil
	}
	for _, ref := range refs {
		b, err := library.Find(ref)
		if err != nil {
			return nil, nil, usage(err)
		}
		bundles = append(bundles, b)
	}
	return library, bundles, nil
}

func listAgents(_ context.Context, library *definition.Library, bundles []*definition.Bundle) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, b := range bundles {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", termtext.Line(b.Slug), b.Status(), termtext.Line(library.Name(b.Path)), termtext.Line(cmp.Or(b.Description, b.Name)))
	}
	return table.Flush()
}

func validateAgents(_ context.Context, library *definition.Library, bundles []*definition.Bundle) error {
	var faults []error
	for _, b := range bundles {
		faults = append(faults, b.Faults...)
		for _, d := range b.Dependencies() {
			if why := b.Missing[d]; why != "" && b.Requires(d) {
				faults = append(faults, b.FaultOf(d, fmt.Errorf("the required %s %s is unavailable (%s)", d.Kind, d.ID, why)))
			} else if why != "" {
				warn(b.FaultOf(d, fmt.Errorf("note: the optional %s %s is unavailable (%s)", d.Kind, d.ID, why)).Error())
			}
		}
	}
	if len(bundles) == len(library.List()) {
		faults = append(faults, library.Faults()...)
	}
	if len(faults) == 0 {
		_, err := fmt.Printf("No faults. Definitions checked: %d.\n", len(bundles))
		return err
	}
	lines := map[string]bool{}
	for line := range strings.SplitSeq(errors.Join(faults...).Error(), "\n") {
		lines[termtext.Clean(line)] = true
	}
	fmt.Println(strings.Join(slices.SortedFunc(maps.Keys(lines), byPlace), "\n"))
	return fmt.Errorf("faults found: %d", len(lines))
}

// byPlace orders faults by file, and then by the line's number.
func byPlace(a, b string) int {
	x, y := strings.SplitN(a+"::", ":", 3), strings.SplitN(b+"::", ":", 3)
	return cmp.Or(cmp.Compare(x[0], y[0]), len(x[1])-len(y[1]), cmp.Compare(a, b))
}

func planAgents(_ context.Context, _ *definition.Library, bundles []*definition.Bundle) error {
	var faults []error
	for _, b := range bundles {
		faults = append(faults, b.Fault)
		if b.Fault == nil {
			fmt.Println(b.Plan())
		}
	}
	return errors.Join(faults...)
}

func applyAgents(ctx context.Context, bundles []*definition.Bundle, yes bool) error {
	var faults []error
	for _, b := range bundles {
		name := termtext.Line(b.Slug)
		faults = append(faults, b.Fault)
		if b.Fault != nil {
			continue
		} else if b.Status().Usable() {
			fmt.Printf("%s is %s: nothing to do.\n", name, b.Status())
			faults = append(faults, b.FixMode())
			continue
		}
		fmt.Println(b.Plan())
		if !yes {
			if agreed, err := agree(ctx, "Accept "+name+"?"); err != nil {
				return err
			} else if !agreed {
				faults = append(faults, fmt.Errorf("%s was not accepted", name))
				continue
			}
		}
		if err := b.Accept(); err != nil {
			return err
		}
		fmt.Printf("Accepted %s.\n", name)
	}
	return errors.Join(faults...)
}

func agree(ctx context.Context, question string) (bool, error) {
	if !term.IsTerminal(os.Stdin.Fd()) {
		return false, usagef("there is no terminal to ask at; if you have read the plan, add --yes")
	}
	return confirm(ctx, question), ctx.Err()
}

func refreshAgents(_ context.Context, _ *definition.Library, bundles []*definition.Bundle) error {
	var faults []error
	for _, b := range bundles {
		switch changed, err := b.Refresh(); {
		case err != nil:
			faults = append(faults, err)
		case len(changed) == 0:
			fmt.Println(termtext.Line(b.Slug + " has no procedure that differs from its skill."))
		default:
			fmt.Println(termtext.Line(b.Slug + ": captured " + strings.Join(changed, ", ") + ". Review that with copane agents apply."))
		}
	}
	return errors.Join(faults...)
}
