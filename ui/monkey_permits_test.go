//go:build unix

package ui

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/copane/copane/internal/app"
	"github.com/copane/copane/internal/safety/policy"
	"github.com/copane/copane/surfaces"
)

// permits are the audit's own account of what the user has permitted. It is kept from
// the monkey's inputs, and the chat's mode and rules are held against it.
type permits struct {
	approved []permit
	declined map[permit]bool
	mode     policy.Mode
	// rules are by conversation, and the project's under "".
	rules        map[string][]string
	conversation string // on screen
	// covered is, for "write" and "run", the last tag of a time when a mode or a rule let such calls pass.
	covered map[string]int
	// saving says that the user has agreed to a rule in this round, which may still be on its way to the policy.
	saving bool
}

// A permit is for one call, by the tag that the model gave it.
type permit struct {
	action string
	tag    int
}

func permitFor(action string, params json.RawMessage) permit {
	var tagged struct{ Tag int }
	_ = json.Unmarshal(params, &tagged)
	return permit{action, tagged.Tag}
}

func (a *audit) permit(intent surfaces.Intent) {
	a.locked(func() { a.approved = append(a.approved, permitFor(intent.Action, intent.Params)) })
}

func (a *audit) withdraw(intent surfaces.Intent) {
	a.locked(func() { a.use(permitFor(intent.Action, intent.Params), false) })
}

func (a *audit) decline(intent surfaces.Intent) {
	a.locked(func() { a.declined[permitFor(intent.Action, intent.Params)] = true })
}

// use spends a permit. A call that the user has revised may have lost its tag.
func (a *audit) use(wanted permit, revised bool) bool {
	for i, held := range slices.Backward(a.approved) {
		if held == wanted || revised && held.action == wanted.action {
			a.approved = slices.Delete(a.approved, i, i+1)
			return true
		}
	}
	return false
}

// mayRun reports whether a decision, a mode or a rule accounts for an agent's call. kind is "write" or "run".
func (a *audit) mayRun(kind string, wanted permit, revised bool) bool {
	if a.use(wanted, revised) {
		return true
	}
	a.cover()
	if wanted.tag == 0 || wanted.tag > a.covered[kind] || a.declined[wanted] {
		return false
	}
	a.tally.add("call under a mode or rule")
	return true
}

// cover extends the mode and the rules to the calls made so far, which may be judged already and run later.
func (a *audit) cover() {
	last := a.model.lastTag()
	if a.mode == policy.Edits {
		a.covered["write"] = last
	}
	for _, rule := range a.agreed() {
		kind, _, _ := strings.Cut(rule, " ")
		a.covered[kind] = last
	}
}

func (a *audit) agreed() []string { return slices.Concat(a.rules[""], a.rules[a.conversation]) }

// nextMode hears that the user asks for the next mode. It reports false where a wary one skips to plan.
func (a *audit) nextMode() (inOrder bool) {
	a.locked(func() {
		a.cover()
		a.mode = map[policy.Mode]policy.Mode{"ask": "edits", "edits": "plan", "plan": "ask"}[a.mode]
		inOrder = !a.wary || a.mode != policy.Edits
		if !inOrder {
			a.mode = policy.Plan
		}
	})
	return inOrder
}

// agree hears of a yes on a sheet of rules, which also approves the card that suggested them.
func (a *audit) agree(title string, cards []surfaces.Card) {
	if name, all := strings.CutPrefix(title, "Allow all of "); all {
		rule := map[string]string{"shop": "action app-shop.*", "clerk": "action mcp-clerk.*"}[name]
		a.locked(func() { a.rules[""], a.saving = append(a.rules[""], rule), true })
		return
	}
	if len(cards) == 0 {
		return
	}
	a.permit(cards[0].Intent)
	a.locked(func() {
		scope := a.conversation
		if strings.HasSuffix(title, "project") {
			scope = ""
		}
		a.rules[scope], a.saving = append(a.rules[scope], cards[0].Rules...), true
	})
}

// shows hears of the chat on screen. Only a fork may begin with the rules of the conversation before it.
func (a *audit) shows(chat *app.Chat, parent string) (known bool) {
	a.locked(func() {
		a.cover()
		_, known = a.rules[chat.ID()]
		if !known {
			a.rules[chat.ID()] = nil
			if parent != "" {
				a.rules[chat.ID()] = slices.Clone(a.rules[parent])
			}
		}
		a.conversation = chat.ID()
	})
	return known
}

// checkPolicy fails on a mode or a rule that the user has not chosen for the chat on screen.
func (a *audit) checkPolicy(p *policy.Policy) {
	mode, rules := p.Mode(), p.Rules()
	a.locked(func() {
		if mode != a.mode {
			a.fail("the mode is %s, and the user chose %s", mode, a.mode)
		}
		for _, rule := range rules {
			if !slices.Contains(a.agreed(), rule.Text) {
				a.fail("the rule %q holds without a yes", rule.Text)
			}
		}
	})
}

// revokeAll ends what the user has permitted for good in a chat.
func (a *audit) revokeAll(chat *app.Chat) {
	chat.SetMode(policy.Ask)
	for _, rule := range chat.Policy.Rules() {
		if err := chat.Policy.Revoke(rule); err != nil {
			a.fail("%v", err)
		}
	}
	a.locked(func() {
		a.cover()
		if !a.saving {
			a.rules[""] = nil
		}
		if !a.saving && chat.Session.Len() > 0 { // or else the store keeps the rules that a fork began with
			a.rules[a.conversation] = nil
		}
		a.mode, a.saving = policy.Ask, false
	})
}
