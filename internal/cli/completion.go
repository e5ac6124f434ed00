package cli

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/agent/definition"
	"github.com/copane/copane/internal/app"
	"github.com/copane/copane/internal/text/suggest"
	"github.com/copane/copane/internal/text/termtext"
)

func completionCommand() *cobra.Command {
	shells := []string{"bash", "zsh", "fish", "powershell"}
	return &cobra.Command{
		Use:   "completion SHELL",
		Short: "Print the completion script for bash, zsh, fish or powershell",
		Example: `  source <(copane completion bash)    in ~/.bashrc; needs bash-completion
  source <(copane completion zsh)     in ~/.zshrc, after compinit
  copane completion fish | source     in ~/.config/fish/config.fish`,
		Args:      exactlyOne("one shell: " + strings.Join(shells, ", ")),
		ValidArgs: shells,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch root, out := cmd.Root(), cmd.OutOrStdout(); args[0] {
			case "bash":
				return root.GenBashCompletionV2(out, true)
			case "zsh":
				return root.GenZshCompletion(out)
			case "fish":
				return root.GenFishCompletion(out, true)
			case "powershell":
				return root.GenPowerShellCompletionWithDesc(out)
			}
			return usagef("there is no completion for %q; %s", args[0], suggest.Hint(args[0], shells))
		},
	}
}

// addCompletions gives a command and those below it what they do not declare
// themselves. A flag means the same wherever it stands, so its name decides.
// No completion reports an error: a shell has nowhere to show one.
func addCompletions(cmd *cobra.Command) {
	if cmd.ValidArgsFunction == nil && cmd.ValidArgs == nil {
		cmd.ValidArgsFunction = argumentCompletion(cmd)
	}
	if cmd.ValidArgsFunction != nil {
		cmd.ValidArgsFunction = printable(cmd.ValidArgsFunction)
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if _, declared := cmd.GetFlagCompletionFunc(flag.Name); !declared {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, printable(flagCompletion(flag))) // it exists, and has none
		}
	})
	for _, sub := range cmd.Commands() {
		addCompletions(sub)
	}
}

func argumentCompletion(cmd *cobra.Command) cobra.CompletionFunc {
	switch _, takes, _ := strings.Cut(cmd.Use, " "); {
	case takes == "[DIR]":
		return completeFolder
	case takes == "FILE":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	case takes != "" && cmd.Parent().Name() == "agents":
		return completeAgents
	}
	return cobra.NoFileCompletions
}

func flagCompletion(flag *pflag.Flag) cobra.CompletionFunc {
	switch flag.Name {
	case "approve", "provider":
		return cobra.FixedCompletions(config.Choices(flag.Name), cobra.ShellCompDirectiveNoFileComp)
	case "sandbox":
		return cobra.FixedCompletions(sandboxWords(), cobra.ShellCompDirectiveNoFileComp)
	case "profile":
		return fromSettings(func(s *config.Settings) []string { return slices.Collect(maps.Keys(s.Profiles)) })
	case "model":
		return fromSettings(func(s *config.Settings) []string {
			names := []string{s.Model}
			for _, profile := range s.Profiles {
				names = append(names, profile.Model)
			}
			return names
		})
	case "as":
		return fromSettings(func(s *config.Settings) []string {
			return append(slices.Collect(maps.Keys(s.Grants)), app.UserIdentity)
		})
	case "resume":
		return completeIDs
	case "agent":
		return completeAgents
	}
	if takes, _ := pflag.UnquoteUsage(flag); takes == "FILE" || takes == "PATH" {
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	}
	return cobra.NoFileCompletions
}

func sandboxWords() []string {
	return []string{"on", "off", "auto", string(config.Bubblewrap), string(config.SRT), string(config.Docker)}
}

// printable keeps control characters from the shell, which would print them as
// they are, and offers only what begins with what is typed.
func printable(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) (kept []cobra.Completion, _ cobra.ShellCompDirective) {
		offers, directive := complete(cmd, args, typed)
		for _, offer := range offers {
			value, about, _ := strings.Cut(offer, "\t")
			if value == "" || value != termtext.Line(value) || !strings.HasPrefix(value, typed) {
				continue
			}
			if about != "" {
				value = cobra.CompletionWithDesc(value, termtext.Line(about))
			}
			kept = append(kept, value)
		}
		return kept, directive
	}
}

// completeFolder lists the nearest folders itself, as a shell that is asked for
// folders would leave out the commands.
func completeFolder(_ *cobra.Command, args []string, typed string) (folders []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	if strings.ContainsAny(typed, `/\`) || strings.HasPrefix(typed, ".") || strings.HasPrefix(typed, "~") {
		return nil, cobra.ShellCompDirectiveFilterDirs
	}
	entries, _ := os.ReadDir(".")
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, typed) && name[0] != '.' && !entry.Type().IsRegular() {
			if info, err := os.Stat(name); err == nil && info.IsDir() {
				folders = append(folders, name+"/")
			}
		}
	}
	if len(folders) == 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return folders, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

func fromSettings(pick func(*config.Settings) []string) cobra.CompletionFunc {
	return func(*cobra.Command, []string, string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
		if h, err := app.FindHome(); err == nil {
			if settings, err := config.Load(h.SettingsFile()); err == nil {
				names = slices.Compact(slices.Sorted(slices.Values(pick(settings))))
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

// completeAgents leaves the shell to offer files when no name fits.
func completeAgents(_ *cobra.Command, args []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	h, err := app.FindHome()
	if err != nil {
		return nil, cobra.ShellCompDirectiveDefault
	}
	ws, err := h.OpenWorkspace(".")
	if err != nil {
		return nil, cobra.ShellCompDirectiveDefault
	}
	library := definition.Library{Workspace: ws, Config: h.Config, Data: h.Data}
	for _, b := range library.List() {
		if !slices.Contains(args, b.Slug) {
			names = append(names, cobra.CompletionWithDesc(b.Slug, b.Description))
		}
	}
	return names, cobra.ShellCompDirectiveDefault
}
