// Package printer writes a turn that has no screen, as text or as JSON events.
package printer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/copane/copane/internal/app"
	"github.com/copane/copane/internal/panes/canvas"
	"github.com/copane/copane/internal/text/jsonfmt"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

// An event is one line of --json. Scripts rely on these names.
type event struct {
	Type string `json:"type"`

	Conversation string `json:"conversation,omitempty"`
	Model        string `json:"model,omitempty"`
	Delta        string `json:"delta,omitempty"`

	ID     string          `json:"id,omitempty"`
	Name   string          `json:"name,omitempty"`
	Args   json.RawMessage `json:"args,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  string          `json:"error,omitempty"`
	Code   string          `json:"code,omitempty"`
	// Running marks the result of a call whose work goes on.
	Running bool `json:"running,omitempty"`
	// Masked marks a result that secrets were taken out of.
	Masked bool `json:"masked,omitempty"`

	Message string         `json:"message,omitempty"`
	Status  string         `json:"status,omitempty"`
	Text    string         `json:"text,omitempty"`
	Usage   *session.Usage `json:"usage,omitempty"`
	// Recorded marks the result of a job that ran before.
	Recorded bool `json:"recorded,omitempty"`
}

// A Printer writes one turn: the answer or its events to stdout, and notes to stderr.
type Printer struct {
	stdout, stderr io.Writer

	json   bool
	stop   func() // called when stdout is closed
	canvas *canvas.Canvas

	mu      sync.Mutex
	err     error
	answer  string
	plain   strings.Builder // what was written, unless that is JSON
	before  session.Usage   // the conversation's total when the turn began
	midLine bool
	gap     bool              // a reply has ended, so more text starts a paragraph
	printed map[string]string // each widget of this turn, as it was last printed
	heldCR  bool              // it may be the first half of a CRLF
}

// New returns a printer for a turn whose widgets are on a canvas.
func New(stdout, stderr io.Writer, asJSON bool, stop func(), widgets *canvas.Canvas) *Printer {
	return &Printer{stdout: stdout, stderr: stderr, json: asJSON, stop: stop, canvas: widgets, printed: map[string]string{}}
}

// Start comes before the first event. total is the conversation's usage so far.
func (p *Printer) Start(conversation, model string, total session.Usage) {
	p.before = total
	p.emit(event{Type: "start", Conversation: conversation, Model: model})
}

// Event may be called from any goroutine.
func (p *Printer) Event(e session.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case e.Delta != nil:
		p.delta(*e.Delta)
	case e.Reply != nil:
		p.endLine()
		p.answer, p.gap = e.Reply.Text, p.gap || e.Reply.Text != ""
	case e.Compacted:
		p.note("compacted", "the history was compacted")
	case e.Call != nil:
		p.emit(event{Type: "toolCall", ID: e.Call.ID, Name: e.Call.Name, Args: e.Call.Args})
	case e.Result != nil:
		p.result(*e.Result)
		if id, ok := canvas.IDOf(*e.Result); ok {
			p.widget(id)
		}
	}
}

func (p *Printer) delta(d session.Delta) {
	if d.Warning != "" {
		p.note("warning", d.Warning)
	}
	if r := d.Retry; r != nil {
		p.note("retry", fmt.Sprintf("%s Trying again in %s (%d of %d).", r.Cause, time.Until(r.At).Round(time.Second), r.Attempt, r.Of))
	}
	if d.Reasoning != "" {
		p.emit(event{Type: "reasoning", Delta: d.Reasoning})
	}
	if d.Text == "" {
		return
	}
	p.emit(event{Type: "text", Delta: d.Text})
	if p.json {
		return
	}
	text := d.Text
	if p.heldCR {
		text = "\r" + text
	}
	if p.gap {
		text = "\n" + text
	}
	text, p.heldCR = strings.CutSuffix(text, "\r")
	p.gap, p.midLine = false, !strings.HasSuffix(text, "\n")
	p.write(termtext.Clean(text)) // even a pipe may end at a terminal
}

func (p *Printer) note(kind, message string) {
	p.emit(event{Type: kind, Message: message})
	if !p.json {
		p.endLine()
		fmt.Fprintln(p.stderr, "copane: "+termtext.Clean(message))
	}
}

func (p *Printer) endLine() {
	if p.midLine {
		p.write("\n")
	}
	p.midLine, p.heldCR = false, false
}

func (p *Printer) result(r session.ToolResult) {
	running := r.Background == session.BackgroundRunning
	p.emit(event{
		Type: "toolResult", ID: r.ID, Name: r.Name, Result: r.Result, Error: r.Error, Code: r.Code, Running: running,
		Masked: r.Masked,
	})
	row := strings.TrimSpace(r.Name + " " + r.Summary)
	if r.Masked {
		row += " (secrets masked)"
	}
	cause, _, _ := strings.Cut(r.Error, "\n")
	switch {
	// An application's own refusal begins with its surface's id, and no flag of ours would help.
	case r.Code == surfaces.CodeApprovalRequired && !workspace.IsRemote(cause):
		row = "✗ " + row + ": declined, as -p cannot ask for approval; see --approve, or add an allow rule"
	case p.json:
		return
	case r.Error != "":
		row = "✗ " + row + ": " + cause
	case running:
		row = "◌ " + row + ": not finished"
	default:
		row = "✓ " + row
	}
	fmt.Fprintln(p.stderr, termtext.Line(row))
}

// widget prints a widget as plain text, unless it is as it was last time.
func (p *Printer) widget(id string) {
	const width = 80
	text := p.canvas.Plain(id, width)
	if text == p.printed[id] {
		return
	}
	p.printed[id] = text
	p.emit(event{Type: "widget", ID: id, Text: text})
	if !p.json {
		p.delta(session.Delta{Text: strings.TrimRight(text, "\n") + "\n"})
		p.gap = true
	}
}

// Finish writes the end, and returns the first error in writing to stdout.
// declined says that a call was declined because nobody could be asked.
func (p *Printer) Finish(status session.Status, declined bool) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.endLine()
	for _, id := range slices.Sorted(maps.Keys(p.printed)) {
		p.widget(id)
	}
	if status.Error != "" {
		p.emit(event{Type: "error", Message: status.Error})
	}
	done := event{Type: "done", Status: [...]string{session.Done: "done", session.Failed: "failed", session.Stopped: "stopped"}[status.Last]}
	if status.Last == session.Done {
		done.Text = p.answer
		if declined {
			done.Status = "declined"
		}
	}
	if total := status.Total; total.Input+total.Output > p.before.Input+p.before.Output {
		done.Usage = &session.Usage{Input: total.Input - p.before.Input, Output: total.Output - p.before.Output,
			Cached: total.Cached - p.before.Cached}
		if total.Cost != p.before.Cost {
			done.Usage.Cost = new(*total.Cost - *cmp.Or(p.before.Cost, new(0.0)))
			done.Usage.CostEstimated = total.CostEstimated
		}
	}
	p.emit(done)
	return p.err
}

func (p *Printer) emit(e event) {
	if p.json {
		p.write(string(jsonfmt.ForTerminal(jsonfmt.Raw(e))) + "\n")
	}
}

func (p *Printer) write(text string) {
	if p.err != nil {
		return
	}
	if !p.json {
		p.plain.WriteString(text)
	}
	if _, p.err = io.WriteString(p.stdout, text); p.err != nil {
		p.stop()
	}
}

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
