package appsview

import (
	"cmp"
	"slices"
	"strings"

	"github.com/copane/copane/internal/panes/apps"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
)

// A paragraph is untrusted text, and how to paint it.
type paragraph struct {
	style theme.Style
	text  string
}

// details wraps its paragraphs once, and scrolls through them.
type details struct {
	of    key
	text  []paragraph
	width int
	rows  []string
	list  pane.List
}

func (d *details) draw(of key, text []paragraph, width, height int) (rows []string, below int) {
	if of != d.of {
		d.of, d.list = of, pane.List{}
	}
	if width != d.width || !slices.Equal(text, d.text) {
		d.text, d.width, d.rows = text, width, nil
		for _, p := range text {
			d.rows = append(d.rows, termtext.Wrap(p.style.Paint(termtext.Clean(p.text)), width)...)
		}
	}
	d.list.Cursor = d.list.Top // so that a resize keeps the place
	from, to := d.list.Window(len(d.rows), height)
	return d.rows[from:to], len(d.rows) - to
}

func (v *view) describe(r row) (text []paragraph) {
	add := func(style theme.Style, lines ...string) {
		if len(text) > 0 {
			text = append(text, paragraph{})
		}
		for i, line := range lines {
			if i > 0 {
				style = theme.Plain
			}
			line = strings.TrimSpace(line)
			if line != "" {
				text = append(text, paragraph{style, line})
			}
		}
	}
	if outcome := v.runs[r.key()]; outcome != nil {
		add(outcome.heading())
	}
	switch {
	case r.action != nil:
		add(theme.Bold, r.id, r.about)
		if params := paramsOf(r.action.Input); len(params) > 0 {
			add(theme.Muted, "Params", paramLines(params))
		}
		add(permission(r))
	case r.thing != nil:
		add(theme.Bold, r.name, r.about)
	case r.prompt != nil:
		add(theme.Bold, r.name+" "+r.prompt.Usage(), r.about)
	default:
		v.describeConnection(r, add)
	}
	return text
}

func permission(r row) (theme.Style, string) {
	switch {
	case r.action.Fault != nil:
		return theme.Bad, "It cannot be used, as " + r.action.Fault.Error() + "."
	case r.action.Asks:
		return theme.Muted, "The agent asks first, unless a rule allows it: action " + r.id
	}
	return theme.Muted, "It says that it only reads, so the agent asks only in plan mode."
}

func (v *view) describeConnection(r row, add func(theme.Style, ...string)) {
	if kind := strings.ReplaceAll(r.Kind, apps.KindMCP, "MCP server"); r.Failed {
		add(theme.Bad, r.Name+" · "+kind, r.Status)
	} else {
		add(theme.Bold, r.Name+" · "+kind, r.Status)
	}
	if r.Failed && r.Reconnect != nil {
		add(theme.Muted, v.host.KeyOf("apps.reconnect")+" connects again.")
	}
	if r.Private != "" {
		add(theme.Muted, "For you only; "+v.host.KeyOf("apps.copy")+" copies it", r.Private)
	}
	for _, surface := range r.Surfaces {
		add(theme.Muted, surface.ID, surface.About)
	}
	if r.Log != "" {
		add(theme.Muted, "The last that it printed", r.Log)
	}
}

// copyable is the answer if there is one, and else what one would paste elsewhere.
func (v *view) copyable(r row) string {
	switch outcome := v.runs[r.key()]; {
	case outcome != nil && outcome.stop == nil:
		return outcome.text
	case r.action != nil:
		return "action " + r.id
	case r.isHeading():
		return cmp.Or(r.Private, strings.TrimSpace(r.Status+"\n"+r.Log))
	}
	return r.name
}
