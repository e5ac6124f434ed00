package cli

import (
	"github.com/spf13/cobra"

	"github.com/copane/copane/internal/text/suggest"
)

// onlyCommands checks the arguments of a command that takes none but its subcommands.
func onlyCommands(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, sub := range cmd.Commands() {
		names = append(names, sub.Name())
	}
	return usagef("%s has no command %q; %s", cmd.CommandPath(), args[0], suggest.Hint(args[0], names))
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
