package appsview

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/copane/copane/internal/panes/apps"
	"github.com/copane/copane/internal/panes/canvas"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/canvasview"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
)

// A Pane is the Apps pane: the list, or in its place the form that a server waits for.
type Pane struct {
	host   pane.Host
	forms  *canvas.Forms
	list   *view
	form   *canvasview.View
	known  *canvas.Form
	inForm bool
}

// New returns the view of state. allow saves rules, and is called in the background.
func New(host pane.Host, state *apps.Pane, allow func(rules []string, project bool) error) *Pane {
	list := &view{host: host, state: state, allow: allow, opened: map[*apps.App]bool{}, runs: map[key]*run{}}
	return &Pane{host: host, forms: state.Forms, list: list, form: canvasview.NewForms(host, state.Forms)}
}

// front catches up with the forms, and returns the view that shows.
func (p *Pane) front() pane.View {
	if waiting := p.forms.Waiting(); waiting != p.known {
		p.known, p.inForm = waiting, waiting != nil && !waiting.Aside
	}
	if p.inForm {
		return p.form
	}
	return p.list
}

// aside reports whether a form waits behind the list.
func (p *Pane) aside() bool { return p.front() == p.list && p.known != nil }

// Title is empty while nothing is connected.
func (p *Pane) Title() string {
	if p.forms.Waiting() != nil {
		return p.list.title() + " ?"
	}
	return p.list.title()
}

// Draw heads the list with a line for a form that waits behind it.
func (p *Pane) Draw(width, height int, focused bool) pane.Frame {
	if p.list.banner = ""; p.aside() {
		p.list.banner = theme.Warn.Paint("? " + p.host.KeyOf("apps.form") + " opens a form from " + termtext.Line(p.known.Asker))
	}
	return p.front().Draw(width, height, focused)
}

// Commands has the list's keys, and those of the Canvas that a form needs.
func (p *Pane) Commands() []pane.Command {
	commands := []pane.Command{{
		ID: "apps.form", Title: "Open the form that waits", Keys: []string{"f"}, Hint: "form", Enabled: p.aside, Run: func() { p.inForm = true },
	}}
	commands = append(commands, pane.Only(func() bool { return p.front() == p.list }, p.list.Commands()...)...)
	needed := strings.Fields("press edit select next_control leave_field left right")
	for _, c := range p.form.Commands() {
		if name, own := strings.CutPrefix(c.ID, "canvas."); !own || slices.Contains(needed, name) {
			c.Motion = true
			commands = append(commands, c.When(func() bool { return p.front() == p.form }))
		}
	}
	return commands
}

// Key goes to the view that shows.
func (p *Pane) Key(key tea.KeyPressMsg) bool { return p.front().Key(key) }

// Paste goes to the view that shows.
func (p *Pane) Paste(text string) bool { return p.front().Paste(text) }

// Escape puts a form aside, unanswered.
func (p *Pane) Escape() bool {
	if p.front().Escape() {
		return true
	}
	was := p.inForm
	p.inForm = false
	return was
}

// Mouse opens a form from its line.
func (p *Pane) Mouse(m pane.Mouse) {
	if p.aside() && m.Kind == pane.Click && m.Y == 0 {
		p.inForm = true
		return
	}
	p.front().Mouse(m)
}
