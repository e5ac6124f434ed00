package policy

import (
	"slices"

	"github.com/copane/copane/internal/safety/shell"
	"github.com/copane/copane/internal/workspace"
)

// printers are the programs that do nothing with a file but show it. Whoever
// approves another program with a secret file lets it use the file, not show it.
var printers = []string{
	"awk", "bat", "cat", "cut", "diff", "echo", "egrep", "grep", "head", "jq", "nl", "rg", "sed", "sort", "tac", "tail",
	"type", "uniq",
}

func onlyPrints(line shell.Line) bool {
	return len(line.Doubts) == 0 && !slices.ContainsFunc(line.Commands, func(c shell.Command) bool {
		return !c.Guess && (len(c.Args) == 0 || !slices.Contains(printers, shell.Program(c.Args[0].Text)))
	})
}

// Reveals reports whether an allow rule names the file at a resolved path, so
// that its secrets go unmasked. A rule for an ordinary file outside the
// workspace does not count, as it is there to allow the reading itself.
func (p *Policy) Reveals(abs string) bool { return p.current.Load().reveals(p.ws.At(abs)) }

func (s *ruleSet) reveals(p workspace.Path) bool {
	return (p.Inside || p.Secret) && s.allowPath(p, false, true) && s.denyPath(p.Abs, false) == nil
}
