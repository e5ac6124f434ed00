package shell

import (
	"slices"
	"strings"
)

// spellings returns the groups of options that mean the same, for the commands that are most often denied.
func spellings(args []Word) []string {
	name := Program(args[0].Text)
	if at := verbIndex(args); at < len(args) {
		name += " " + args[at].Text
	}
	switch name {
	case "rm":
		return []string{"-r -R --recursive", "-f --force"}
	case "git push":
		return []string{"-f --force", "-d --delete"}
	case "git add", "git clean", "git rm":
		return []string{"-f --force"}
	}
	return nil
}

// respelled returns a command with every spelling of its options added, so that
// the deny rule "rm -rf" also meets "rm --recursive --force".
func respelled(c Command) (_ Command, differs bool) {
	args := slices.Clone(c.Args)
	for _, group := range spellings(c.Args) {
		options := strings.Fields(group)
		uses := func(arg Word) bool {
			return slices.ContainsFunc(options, func(option string) bool {
				inCluster := IsShortOptions(option) && IsShortOptions(arg.Text) &&
					strings.Contains(arg.Text, option[1:])
				return inCluster || arg.Text == option
			})
		}
		if slices.ContainsFunc(c.Args, uses) {
			for _, option := range options {
				args = append(args, Word{Text: option})
			}
		}
	}
	return Command{Env: c.Env, Args: args, Guess: true}, len(args) > len(c.Args)
}
