package ui

import (
	"github.com/copane/copane/internal/connect/acp"
	"github.com/copane/copane/ui/internal/dialog"
	"github.com/copane/copane/ui/internal/theme"
)

// modes says how each mode looks and reads, and which one the key switches to.
// No key leads to "all": that takes a flag or a setting.
var modes = map[string]struct {
	style         theme.Style
	meaning, next string
}{
	"ask":   {theme.Accent, "Ask: edits and commands wait for you.", "edits"},
	"edits": {theme.Warn, "Edits: files here change without asking; commands wait.", "plan"},
	"plan":  {theme.Good, "Plan: the agent only reads.", "ask"},
	"all":   {theme.Bad, "", "plan"},
}

func (m *model) nextMode() {
	next := modes[m.options.Permissions.Mode()].next
	state, external := m.externalState()
	name := m.options.Models.Current().Name
	meaning := modes[next].meaning
	switch {
	case next == "plan" && state.NoPlanMode:
		next = modes[next].next
		meaning = name + " has no plan mode, so the mode is " + next + "."
	case external && state.Control == acp.ControlGate:
		meaning += " What " + name + " takes for reading runs unasked."
	case external:
		meaning = "The mode is " + next + ". It holds only for what " + name + " asks."
	}
	m.options.Permissions.SetMode(next)
	m.Say(meaning)
}

func (m *model) permissions() {
	picker := dialog.NewPicker("Permissions", nil)
	picker.Verb, picker.Stay = "revoke", true
	picker.Empty = "No rules. Review an approval with " + m.KeyOf("approval.review") +
		" to allow its kind, or list rules under allow and deny in the settings."
	var list func()
	list = func() {
		var items []dialog.Item
		for _, rule := range m.options.Permissions.Rules() {
			items = append(items, dialog.Item{Text: rule.Text, Key: rule.Scope, Pick: func() {
				err := rule.Revoke()
				list()
				if picker.Fail(err); err == nil {
					m.Say("Revoked: " + rule.Text)
				}
			}})
		}
		picker.SetItems(items)
	}
	list()
	m.Open(picker)
}
