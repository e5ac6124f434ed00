package policy

import (
	"strings"
	"unicode"

	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
)

// remote judges an action of an MCP server or an application. Nobody can check
// what it says of its effect, so that can spare it a card, and never plan mode.
func (j *judgement) remote(intent surfaces.Intent) {
	name := intent.Surface + "." + intent.Action
	// A deny rule may spell the action as its owner does: getSum, get-sum.
	own := normalize(intent.Surface + "." + strings.TrimPrefix(intent.Action, workspace.ActionPrefix(intent.Surface)))
	j.denyBy(j.rules.denying(verbAction, func(r *rule) bool { return r.action.mapped(normalize).match(own) }), name)

	// An allow rule must spell out the namespace, so that "*.send" is not for whoever connects.
	allowed := j.rules.allows(verbAction, func(r *rule) bool { return workspace.IsRemote(r.action[0]) && r.action.match(name) })
	switch {
	case intent.Effect.Writes() && j.denyInPlan():
	case j.mode == Plan:
		j.ask("plan mode is on, and copane cannot check that "+name+" only reads", "")
	case !allowed && (intent.Confirm || intent.Effect.Writes()):
		j.ask(noRuleAllows+name, verbAction+" "+name)
	}
}

// normalize drops case and the marks between words.
func normalize(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}
