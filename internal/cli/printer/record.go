package printer

import (
	"github.com/copane/copane/internal/app"
	"github.com/copane/copane/session"
)

// Output returns what the turn printed. Call it after Finish.
func (p *Printer) Output() app.JobOutput {
	return app.JobOutput{Answer: p.answer, Printed: p.plain.String()}
}

// Replay prints a recorded turn, in place of the calls from Start to Finish.
func (p *Printer) Replay(conversation, model string, r app.JobOutput) error {
	p.Start(conversation, model, session.Usage{})
	if p.json || r.Printed == "" {
		p.delta(session.Delta{Text: r.Answer})
	} else {
		p.write(r.Printed)
	}
	p.endLine()
	p.emit(event{Type: "done", Status: "done", Text: r.Answer, Recorded: true})
	return p.err
}
