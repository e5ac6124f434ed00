package ui

import (
	"slices"
	"strings"

	"github.com/copane/copane/internal/app/backend"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/ui/internal/dialog"
	"github.com/copane/copane/ui/internal/theme"
)

const agentCells = 20

func (m *model) hasAgents() bool { return m.options.Agents != nil && m.options.Banner == nil }

func (m *model) currentAgent() backend.Agent {
	if !m.hasAgents() {
		return backend.Agent{}
	}
	return m.options.Agents.Current()
}

func (m *model) chooseAgent(ref string) error {
	if ref == "none" {
		return m.useAgent("")
	} else if ref != "" {
		m.reviewAgent(ref)
		return nil
	}
	m.Go(func() func() {
		current := m.currentAgent().Ref
		items := []dialog.Item{{Text: "none", Detail: "the usual agent; define others in .copane/agents", Held: current == "", Pick: func() { m.Fail(m.useAgent("")) }}}
		for _, agent := range m.options.Agents.List() {
			items = append(items, dialog.Item{Text: agent.Name, Detail: agent.Detail, Held: agent.Ref == current, Pick: func() { m.reviewAgent(agent.Ref) }})
		}
		return func() {
			picker := dialog.NewPicker("Start a conversation with", items)
			picker.Widen()
			m.Open(picker)
		}
	})
	return nil
}

// reviewAgent uses a definition, once the user has read and accepted what is new in it.
func (m *model) reviewAgent(ref string) {
	m.Go(func() func() {
		plan, accept, err := m.options.Agents.Review(ref)
		return func() {
			switch {
			case err != nil:
				m.Fail(err)
			case accept == nil:
				m.Fail(m.useAgent(ref))
			default:
				m.Open(dialog.NewConsent("Accept this agent?", func(width int) []string { return planRows(plan, width) }, armDelay, m.waker.at, func() {
					err := accept()
					if err == nil {
						err = m.useAgent(ref)
					}
					m.Fail(err)
				}))
			}
		}
	})
}

func planRows(plan string, width int) (rows []string) {
	styles := map[string]theme.Style{"+": theme.Good, "-": theme.Bad, "@@": theme.Muted, "New: ": theme.Bold, "Changed": theme.Bold, "  starts": theme.Warn, "  contacts": theme.Warn}
	for line := range strings.SplitSeq(strings.TrimRight(plan, "\n"), "\n") {
		line = termtext.ExpandTabs(line)
		for start, style := range styles {
			if strings.HasPrefix(line, start) {
				line = style.Paint(line)
				break
			}
		}
		rows = append(rows, termtext.Break(line, width)...)
	}
	return rows
}

func (m *model) useAgent(ref string) error {
	if err := m.switchTo(func() error { return m.options.Agents.Use(ref) }); err != nil {
		return err
	}
	agent := m.currentAgent()
	if agent.Detail != "" {
		m.message = message{text: agent.Detail, stays: theme.Warn}
	}
	return agent.Refusal
}

// agentLabel is the status line's word on the definition in force, or "".
func (m *model) agentLabel() string {
	agent := m.currentAgent()
	name := termtext.Truncate(termtext.Line(agent.Name), min(agentCells, m.screen.width/5))
	switch {
	case agent.Ref == "":
		return ""
	case agent.Refusal != nil:
		return theme.Bad.Paint("✗ " + name)
	}
	return theme.Agent.Paint(name)
}

// cards puts proposals behind all that holds the turn.
func (m *model) cards() []surfaces.Card {
	cards := m.session.Cards()
	if _, asked := m.session.Question(); m.hasAgents() && !asked {
		cards = append(cards, m.options.Agents.Cards()...)
	}
	return cards
}

func (m *model) isProposal(cardID string) bool {
	return m.hasAgents() && slices.ContainsFunc(m.options.Agents.Cards(), func(c surfaces.Card) bool { return c.ID == cardID })
}

// holds reports whether the card that waits holds up a turn.
func (m *model) holds() bool { return m.waits() && !m.approval.proposal }
