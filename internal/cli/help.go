package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// helpCommand stands in for Cobra's, which ends with 0 on a name that it does not know.
func helpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "help [COMMAND]",
		Short: "Show a command's help",
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			about, _, _ := cmd.Root().Find(args) // it finds the root at least
			return printable(cobra.FixedCompletions(commandNames(about), cobra.ShellCompDirectiveNoFileComp))(cmd, args, typed)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			about, rest, _ := cmd.Root().Find(args) // likewise
			if len(rest) > 0 && about.HasSubCommands() {
				return onlyCommands(about, rest)
			}
			about.InitDefaultHelpFlag()
			about.InitDefaultVersionFlag()
			return about.Help()
		},
	}
}

func commandNames(cmd *cobra.Command) (names []string) {
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			names = append(names, sub.Name())
		}
	}
	return names
}

func printHelp(cmd *cobra.Command, _ []string) {
	const narrowest, usual = 50, 80
	width, _, err := term.GetSize(os.Stdout.Fd())
	if err != nil || width < narrowest {
		width = usual
	}
	if err := printText(helpText(cmd, width)); err != nil {
		warn(err.Error())
	}
}

// helpText wraps at words, where a terminal would break them.
func helpText(cmd *cobra.Command, width int) string {
	about := cmd.Long
	if about == "" {
		about = cmd.Short + "."
	}
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n\nUsage:\n  %s\n", wrapWords(about, width), cmd.UseLine())
	if cmd.HasAvailableSubCommands() {
		fmt.Fprintf(&b, "  %s COMMAND\n", cmd.CommandPath())
	}
	if len(cmd.Aliases) > 0 {
		fmt.Fprintf(&b, "\nAliases:\n  %s\n", cmd.NameAndAliases())
	}
	if cmd.HasExample() {
		fmt.Fprintf(&b, "\nExamples:\n%s\n", cmd.Example)
	}
	var commands, flags []helpEntry
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			commands = append(commands, helpEntry{sub.Name(), sub.Short})
		}
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			flags = append(flags, flagEntry(flag))
		}
	})
	b.WriteString(helpList("Commands (each has its own --help)", commands, width))
	b.WriteString(helpList("Flags", flags, width))
	return b.String()
}

type helpEntry struct{ name, about string }

func flagEntry(flag *pflag.Flag) helpEntry {
	takes, about := pflag.UnquoteUsage(flag)
	name := "    --" + flag.Name
	if flag.Shorthand != "" {
		name = "-" + flag.Shorthand + ", --" + flag.Name
	}
	switch {
	case takes == "":
		return helpEntry{name, about}
	case flag.NoOptDefVal != "":
		return helpEntry{name + "[=" + takes + "]", about}
	case flag.DefValue != "" && flag.DefValue != "[]":
		about += " (default " + flag.DefValue + ")"
	}
	return helpEntry{name + " " + takes, about}
}

func helpList(title string, entries []helpEntry, width int) string {
	if len(entries) == 0 {
		return ""
	}
	longest := 0
	for _, entry := range entries {
		longest = max(longest, len(entry.name))
	}
	indent := strings.Repeat(" ", longest+4)
	var b strings.Builder
	fmt.Fprintf(&b, "\n%s:\n", title)
	for _, entry := range entries {
		fmt.Fprintf(&b, "  %-*s  %s\n", longest, entry.name, strings.ReplaceAll(wrapWords(entry.about, width-len(indent)), "\n", "\n"+indent))
	}
	return b.String()
}

// wrapWords breaks only at spaces: a break at a hyphen would split a flag.
func wrapWords(text string, width int) string {
	var lines []string
	for paragraph := range strings.Lines(text) {
		line := ""
		for _, word := range strings.Fields(paragraph) {
			if line != "" && ansi.StringWidth(line+" "+word) > width {
				lines, line = append(lines, line), ""
			}
			line = strings.TrimPrefix(line+" "+word, " ")
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}
