package ui

import (
	"slices"
	"strings"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/dialog"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
)

// palette lists every command that applies now, those of the focused view first.
func (v *chatView) palette() {
	var items []dialog.Item
	for _, s := range v.sectionsFromHere() {
		for _, c := range s.commands {
			if c.Motion || s.enter == nil || !c.Applies() {
				continue
			}
			item := dialog.Item{Text: c.Title, Detail: s.name, Key: v.keysOrSlash(c, 1), Pick: func() {
				s.enter()
				if c.Applies() {
					c.Run()
				}
			}}
			if s.view == nil {
				item.Detail = ""
			}
			items = append(items, item)
		}
	}
	picker := dialog.NewPicker("Commands", items)
	picker.Verb = "run"
	v.Open(picker)
}

// sectionsFromHere puts the focused pane's section first.
func (v *chatView) sectionsFromHere() []section {
	sections := v.sections()
	if i := slices.IndexFunc(sections, func(s section) bool { return s.view == v.focused() }); !v.composing() {
		here := sections[i]
		here.enter = func() {}
		sections = append([]section{here}, slices.Delete(sections, i, i+1)...)
	}
	return sections
}

// keysOrSlash names up to most ways to run a command.
func (v *chatView) keysOrSlash(c pane.Command, most int) string {
	ways := slices.Clone(v.keys.Keys(c))
	if i := slices.IndexFunc(v.commands, func(g command) bool { return g.ID == c.ID }); i >= 0 && len(v.commands[i].slash) > 0 {
		ways = append(ways, "/"+v.commands[i].slash[0])
	}
	return strings.Join(ways[:min(len(ways), most)], " ")
}

// help lists every key table. The last column is the name under which a command is rebound.
func (v *chatView) help() {
	const keyCells, wide = 26, 88
	sections := v.sectionsFromHere()
	v.Confirm("Help", "", func(width int) []string {
		var rows []string
		v.eachKey(sections, func(section string) { rows = append(rows, "", theme.Bold.Paint(section)) }, func(c pane.Command) {
			keys, id := theme.Accent.Paint(v.keysOrSlash(c, 3)), ""
			if keys == "" {
				keys = theme.Muted.Paint("in the palette")
			}
			if width >= wide {
				id = theme.Muted.Paint(c.ID)
			}
			rows = append(rows, termtext.Spread(termtext.Fit(termtext.Truncate(keys, keyCells-1), keyCells)+termtext.Line(c.Title), id, width))
		})
		return rows[1:]
	}, nil)
}

// eachKey walks the key tables. What several share, such as moving, comes once.
func (v *chatView) eachKey(sections []section, heading func(string), row func(pane.Command)) {
	seen := map[string]bool{}
	for _, s := range sections {
		heading(s.name)
		for _, c := range s.commands {
			if !seen[c.ID+c.Title] {
				row(c)
			}
			seen[c.ID+c.Title] = true
		}
	}
}

func (v *chatView) showTools() {
	v.Confirm("The agent's actions", "", func(width int) []string {
		var rows []string
		entry := func(name, text string) {
			rows = append(rows, theme.Accent.Paint(termtext.Line(name)))
			for _, row := range termtext.Wrap(termtext.Clean(text), width-2) {
				rows = append(rows, "  "+theme.Muted.Paint(row))
			}
		}
		for _, surface := range v.chat.Gate.Surfaces() {
			rows = append(rows, "", theme.Bold.Paint(termtext.Line(surface.Name)))
			for _, action := range surface.Actions {
				entry(action.ID, action.Description)
			}
			for _, observation := range surface.Observations {
				entry("sees "+observation.ID, observation.Description)
			}
		}
		return rows[1:]
	}, nil)
}
