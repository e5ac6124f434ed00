package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/copane/copane/internal/safety/sandbox"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
)

const (
	reasonsShown = 3
	// A longer rule could not be read on a card, and would hardly match again.
	maxSuggestionBytes = 200
	maxSuggestions     = 6

	noRuleAllows = "no rule allows "
	planReason   = "plan mode is on, so nothing may be changed or run. " +
		"Read what you need, then propose a plan for the user to accept"
)

// Judge gives the verdict on an intent: a denial if any part is denied, and
// else a question if any part needs one.
func (p *Policy) Judge(intent surfaces.Intent) surfaces.Verdict {
	box, err := p.boxes.For(intent.Identity)
	if err != nil {
		return surfaces.Verdict{Outcome: surfaces.Deny, Reason: err.Error()}
	}
	verdict := p.judge(intent, box)
	if !intent.Guessed || verdict.Outcome == surfaces.Deny {
		return verdict
	}
	// Guessed needs never allow a call. They make it ask for a guarded file, or for what no rule can allow.
	guarded := slices.ContainsFunc(intent.Needs, p.guards)
	intent.Needs = nil
	unchecked := p.judge(intent, box)
	if verdict.Outcome == surfaces.Ask && (guarded || len(verdict.Rules) == 0 && unchecked.Outcome == surfaces.Allow) {
		return verdict
	}
	unchecked.Unchecked = true
	return unchecked
}

func (p *Policy) guards(need surfaces.Need) bool {
	isFile := need.Access == surfaces.AccessRead || need.Access == surfaces.AccessWrite
	return isFile && p.ws.Guarded(p.ws.At(need.Target))
}

func (p *Policy) judge(intent surfaces.Intent, box *sandbox.Sandbox) surfaces.Verdict {
	j := &judgement{ws: p.ws, mode: p.Mode(), rules: p.reloadedRules(), box: box}
	name := intent.Surface + "." + intent.Action
	names := func(r *rule) bool { return r.action.match(name) }
	j.denyBy(j.rules.denying(verbAction, names), name)
	for _, need := range intent.Needs {
		j.need(need, intent.Proposal)
	}
	j.confine(intent.Needs)
	if workspace.IsRemote(intent.Surface) {
		j.remote(intent)
	} else if len(intent.Needs) == 0 {
		if intent.Effect.Writes() {
			j.denyInPlan()
		}
		if intent.NeedsApproval() && !j.rules.allows(verbAction, names) {
			j.ask(name+" makes a change that must be confirmed", actionSuggestion(intent))
		}
	}
	j.granted(intent.Granted)
	return j.verdict()
}

// actionSuggestion offers nothing for what an external agent may change. Its actions
// are whole kinds, so the rule from one command's card would allow any command.
func actionSuggestion(intent surfaces.Intent) string {
	if intent.Surface == "acp" && !slices.Contains([]string{"read", "search", "think"}, intent.Action) {
		return ""
	}
	return verbAction + " " + intent.Surface + "." + intent.Action
}

// A judgement gathers what is found about the parts of one intent.
type judgement struct {
	ws    *workspace.Workspace
	mode  Mode
	rules *ruleSet
	box   *sandbox.Sandbox
	// secretsAsk is set while a line is judged that the sandbox lets run unasked.
	secretsAsk bool
	// onlyUses is set for a line that is not meant to show the files that it names.
	onlyUses bool

	// reveals holds the files whose secrets may go unmasked.
	reveals []string

	denial      string
	reasons     []string
	suggestions []string
	// noRule says that some part would still ask, whatever rules were added.
	noRule bool
}

func (j *judgement) need(need surfaces.Need, of surfaces.Proposal) {
	switch need.Access {
	case surfaces.AccessRead:
		j.open(j.ws.At(need.Target), false)
	case surfaces.AccessWrite:
		if !j.denyInPlan() {
			j.open(j.ws.At(need.Target), true)
		}
	case surfaces.AccessRun:
		switch {
		case j.denyInPlan():
		case of.Sandbox != "" && j.box.AutoApproves():
			j.confinedLine(need.Target, of.Dir)
		default:
			j.line(need.Target, of.Dir)
		}
	case surfaces.AccessFetch:
		j.fetch(need.Target)
	default:
		j.denyInPlan()
		j.ask(fmt.Sprintf("it needs the unknown permission %q", need.Access), "")
	}
}

// granted holds needs to the deny rules, the mode and the sandbox. Their grant stands in for an allow rule.
func (j *judgement) granted(needs []surfaces.Need) {
	apart := &judgement{ws: j.ws, mode: j.mode, rules: j.rules, box: j.box, denial: j.denial}
	for _, need := range needs {
		apart.need(need, surfaces.Proposal{})
	}
	apart.confine(needs)
	j.denial = apart.denial
}

func (j *judgement) denyInPlan() bool {
	if j.mode == Plan && j.denial == "" {
		j.denial = planReason
	}
	return j.mode == Plan
}

// denyBy reports whether there is a rule, and if so records the denial.
func (j *judgement) denyBy(r *rule, part string) bool {
	if r != nil && j.denial == "" {
		j.denial = fmt.Sprintf("the user's deny rule %q covers %s. Do not try another way to the same end",
			r.Text, part)
	}
	return r != nil
}

// ask records a question, and the rule that would settle it, if there is one.
func (j *judgement) ask(reason, suggestion string) {
	if j.mode != All {
		j.askAlways(reason, suggestion)
	}
}

// askAlways is ask in every mode.
func (j *judgement) askAlways(reason, suggestion string) {
	if len(j.reasons) <= reasonsShown && !slices.Contains(j.reasons, reason) {
		j.reasons = append(j.reasons, reason)
	}
	switch {
	case j.noRule || slices.Contains(j.suggestions, suggestion):
	case len(j.suggestions) == maxSuggestions || len(suggestion) > maxSuggestionBytes,
		suggestion != strings.TrimSpace(suggestion) || Check(suggestion) != nil:
		j.noRule, j.suggestions = true, nil
	default:
		j.suggestions = append(j.suggestions, suggestion)
	}
}

func (j *judgement) verdict() surfaces.Verdict {
	switch {
	case j.denial != "":
		return surfaces.Verdict{Outcome: surfaces.Deny, Reason: j.denial}
	case len(j.reasons) == 0:
		return surfaces.Verdict{Outcome: surfaces.Allow, Reveals: j.reveals}
	case len(j.reasons) > reasonsShown:
		j.reasons[reasonsShown] = "and more"
	}
	return surfaces.Verdict{Outcome: surfaces.Ask, Reason: joinReasons(j.reasons), Rules: j.suggestions, Reveals: j.reveals}
}

// joinReasons makes one list of the commands that follow each other.
func joinReasons(reasons []string) string {
	text := reasons[0]
	for i, reason := range reasons[1:] {
		if command, ok := strings.CutPrefix(reason, noRuleAllows); ok && strings.HasPrefix(reasons[i], noRuleAllows) {
			text += ", " + command
		} else {
			text += "; " + reason
		}
	}
	return text
}
