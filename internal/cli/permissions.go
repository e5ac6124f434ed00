package cli

import (
	"github.com/copane/copane/internal/app/backend"
	"github.com/copane/copane/internal/safety/policy"
)

// permissions is the policy as the interface sees it.
type permissions struct {
	policy *policy.Policy
	agents *agents
}

func (p permissions) Mode() string { return string(p.policy.Mode()) }

func (p permissions) SetMode(mode string) {
	p.policy.SetMode(policy.Mode(mode))
	p.agents.modeChanged()
}

func (p permissions) Rules() []backend.Rule {
	var rules []backend.Rule
	for _, rule := range p.policy.Rules() {
		verb := "allow "
		if rule.Deny {
			verb = "deny "
		}
		rules = append(rules, backend.Rule{Text: verb + rule.Text, Scope: string(rule.Scope), Revoke: func() error { return p.policy.Revoke(rule) }})
	}
	return rules
}

func (p permissions) Allow(rules []string, project bool) error {
	scope := policy.Conversation
	if project {
		scope = policy.Project
	}
	for _, text := range rules {
		if err := p.policy.Add(policy.Rule{Text: text, Scope: scope}); err != nil {
			return err
		}
	}
	return nil
}
