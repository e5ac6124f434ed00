package ui

import (
	"github.com/copane/copane/internal/connect/acp"
	"github.com/copane/copane/internal/safety/policy"
	"github.com/copane/copane/ui/internal/dialog"
	"github.com/copane/copane/ui/internal/theme"
)

// modes says how each mode looks and reads, and which one the key switches to.
// No key leads to "all": that takes a flag or a setting.
var modes = map[policy.Mode]struct {
	style   theme.Style
	meaning string
	next    policy.Mode
}{
	"ask":   {theme.Accent, "Ask: edits and commands wait for you.", "edits"},
	"edits": {theme.Warn, "Edits: files here change without asking; commands wait.", "plan"},
	"plan":  {theme.Good, "Plan: the agent only reads.", "ask"},
	"all":   {theme.Bad, "", "plan"},
}

func (v *chatView) externalState() (state acp.State, inUse bool) {
	if agent := v.chat.Models.External(); agent != nil {
		return agent.State(), true
	}
	return state, false
}

// modeLabel is the mode, and for an external agent how far that holds.
func (v *chatView) modeLabel() string {
	mode := v.chat.Policy.Mode()
	label := (theme.Bold + modes[mode].style).Paint(string(mode))
	switch state, inUse := v.externalState(); {
	case !inUse, state.Control == acp.ControlGate, mode == "all" && state.Control == acp.ControlPending:
		return label
	case state.Control == acp.ControlPending:
		return label + theme.Muted.Paint(" (not set yet)")
	case state.Control == acp.ControlEdits:
		return label + theme.Warn.Paint(" (not every command)")
	case state.Control == acp.ControlOwnPlan:
		return label + theme.Warn.Paint(" (the agent's own)")
	}
	return (theme.Bold + theme.Bad).Paint(string(mode) + " (not enforced)")
}

func (v *chatView) nextMode() {
	next := modes[v.chat.Policy.Mode()].next
	state, external := v.externalState()
	name := v.chat.Models.Current().Name
	meaning := modes[next].meaning
	switch {
	case next == "plan" && state.NoPlanMode:
		next = modes[next].next
		meaning = name + " has no plan mode, so the mode is " + string(next) + "."
	case external && state.Control == acp.ControlGate:
		meaning += " What " + name + " takes for reading runs unasked."
	case external:
		meaning = "The mode is " + string(next) + ". It holds only for what " + name + " asks."
	}
	v.chat.SetMode(next)
	v.Say(meaning)
}

func (v *chatView) permissions() {
	picker := dialog.NewPicker("Permissions", nil)
	picker.Verb, picker.Stay = "revoke", true
	picker.Empty = "No rules. Review an approval with " + v.KeyOf("approval.review") +
		" to allow its kind, or list rules under allow and deny in the settings."
	var list func()
	list = func() {
		var items []dialog.Item
		for _, rule := range v.chat.Policy.Rules() {
			text := "allow " + rule.Text
			if rule.Deny {
				text = "deny " + rule.Text
			}
			items = append(items, dialog.Item{Text: text, Key: string(rule.Scope), Pick: func() {
				v.Go(func() func() {
					err := v.chat.Policy.Revoke(rule)
					return func() {
						list()
						picker.Fail(err)
						if err == nil {
							v.Say("Revoked: " + text)
						}
					}
				})
			}})
		}
		picker.SetItems(items)
	}
	list()
	v.Open(picker)
}
