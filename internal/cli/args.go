package cli

import (
	"math"

	"github.com/spf13/cobra"

	"github.com/copane/copane/internal/text/suggest"
)

// onlyCommands checks the arguments of a command that takes none but its subcommands.
func onlyCommands(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	return usagef("%s has no command %q; %s", cmd.CommandPath(), args[0], suggest.Hint(args[0], commandNames(cmd)))
}

// between checks the number of arguments. takes completes "copane takes ...".
func between(least, most int, takes string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return usagef("%s takes %s", cmd.CommandPath(), takes)
		}
		return nil
	}
}

func atLeast(n int, takes string) cobra.PositionalArgs { return between(n, math.MaxInt, takes) }
func atMost(n int, takes string) cobra.PositionalArgs  { return between(0, n, takes) }
func exactlyOne(takes string) cobra.PositionalArgs     { return between(1, 1, takes) }
