package ui

import (
	"cmp"
	"strings"

	"github.com/copane/copane/internal/app"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/dialog"
	"github.com/copane/copane/ui/internal/theme"
)

const agentCells = 20

func (v *chatView) chooseAgent(ref string) error {
	if ref == "none" {
		v.useAgent("", nil)
		return nil
	} else if ref != "" {
		v.reviewAgent(ref)
		return nil
	}
	v.Go(func() func() {
		current := v.chat.Agent.Ref
		items := []dialog.Item{{Text: "none", Detail: "the usual agent; define others in .copane/agents", Held: current == "", Pick: func() { v.useAgent("", nil) }}}
		for _, b := range v.chat.Definitions() {
			detail := strings.TrimSuffix(string(b.Status())+" · "+b.Description, " · ")
			items = append(items, dialog.Item{Text: b.Slug, Detail: detail, Held: b.Slug == current, Pick: func() { v.reviewAgent(b.Slug) }})
		}
		return func() {
			picker := dialog.NewPicker("Start a conversation with", items)
			picker.Widen()
			v.Open(picker)
		}
	})
	return nil
}

// reviewAgent uses a definition, once the user has read and accepted what is new in it.
func (v *chatView) reviewAgent(ref string) {
	v.Go(func() func() {
		plan, accept, err := v.chat.ReviewAgent(ref)
		return func() {
			switch {
			case err != nil:
				v.Fail(err)
			case accept == nil:
				v.useAgent(ref, nil)
			default:
				rows := func(width int) []string { return planRows(plan, width) }
				v.Consent("Accept this agent?", rows, func() { v.useAgent(ref, accept) })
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

// useAgent calls accept, unless that is nil, in the background: what is typed meanwhile waits for the new chat.
func (v *chatView) useAgent(ref string, accept func() error) {
	open := func() (*app.Chat, error) {
		if accept != nil {
			if err := accept(); err != nil {
				return nil, err
			}
		}
		return v.chat.NewWith(ref)
	}
	v.switchTo(open, func(next *chatView, err error) {
		next.warn(next.chat.Agent.Notes)
		next.Fail(cmp.Or(err, next.chat.Agent.Refusal))
	})
}

// agentLabel is the status line's word on the definition in force, or "".
func (v *chatView) agentLabel() string {
	agent := v.chat.Agent
	name := termtext.Truncate(termtext.Line(agent.Name), min(agentCells, v.screen.width/5))
	switch {
	case agent.Ref == "":
		return ""
	case agent.Refusal != nil:
		return theme.Bad.Paint("✗ " + name)
	}
	return theme.Agent.Paint(name)
}
