package printer

import (
	"github.com/copane/copane/session"
)

// A Record is what it takes to print a finished turn again.
type Record struct {
	Answer string `json:"answer,omitempty"`
	// Printed is all that went to stdout, unless that was JSON.
	Printed string `json:"printed,omitempty"`
}

// Record returns the turn's output. Call it after Finish.
func (p *Printer) Record() Record { return Record{p.answer, p.plain.String()} }

// Replay prints a recorded turn, in place of the calls from Start to Finish.
func (p *Printer) Replay(conversation, model string, r Record) error {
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
