package dialog

import (
	tea "charm.land/bubbletea/v2"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/field"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
)

// A Prompt asks for one line of text.
type Prompt struct {
	Base
	// Help shows under the line.
	Help string

	line    *field.Field
	done    func(string) error
	failure error
}

// NewPrompt returns a prompt that stays open, with the error, for as long as done refuses the answer.
func NewPrompt(title, initial string, done func(answer string) error) *Prompt {
	return &Prompt{Base: Base{Title: title, width: 72}, line: field.New(initial), done: done}
}

// Draw shows the line and what there is to say about it.
func (p *Prompt) Draw(width, _ int, _ bool) pane.Frame {
	line, caret := p.line.Draw(theme.Accent.Paint("› "), width)
	rows := []string{line}
	if p.failure != nil {
		rows = append(rows, termtext.Wrap(theme.Bad.Paint(termtext.Clean(p.failure.Error())), width)...)
	} else if p.Help != "" {
		rows = append(rows, termtext.Wrap(theme.Muted.Paint(termtext.Clean(p.Help)), width)...)
	}
	return pane.Frame{Rows: rows, Cursor: &pane.Point{X: caret}}
}

// Commands returns the prompt's key.
func (p *Prompt) Commands() []pane.Command {
	return []pane.Command{accept("ok", nil, func() {
		p.failure = p.done(p.line.Text())
		if p.failure == nil {
			p.Close()
		}
	})}
}

// Key edits the line.
func (p *Prompt) Key(key tea.KeyPressMsg) bool { return p.line.Key(key) }

// Paste adds to the line.
func (p *Prompt) Paste(text string) bool {
	p.line.Paste(text)
	return true
}

// Mouse does nothing.
func (p *Prompt) Mouse(pane.Mouse) {}
