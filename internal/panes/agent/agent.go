// Package agent is the agent panel as a surface. The agent can look over the
// transcript, arrange the panes and offer a draft. The user's own draft,
// sending, and deciding are not here, so no agent can reach them.
package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/copane/copane/internal/panes/panekit"
	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

const outlineChars = 80

var errInUse = errors.New("the user is working there, so it stays as it is; tell them where to look instead")

// A Panel holds what the agent asked of the panel until the screen takes it.
type Panel struct {
	ws      *workspace.Workspace
	session func() *session.Session
	shown   []workspace.Pane

	mu       sync.Mutex
	requests Requests
	reading  bool
}

// Requests are what the agent has asked of the screen. The zero value asks nothing.
type Requests struct {
	Message int // to scroll to, counted from 1
	Draft   string
}

// New returns the panel, which can show itself and the other panes named. The
// session is asked for later, since its prompt names these actions.
func New(ws *workspace.Workspace, s func() *session.Session, others []workspace.Pane) *Panel {
	return &Panel{ws: ws, session: s, shown: append(slices.Clip(others), workspace.Agent)}
}

// Take returns what was asked since the last call. reading says that the user
// is away from the end of the transcript, which then must not move.
func (p *Panel) Take(reading bool) Requests {
	p.mu.Lock()
	defer p.mu.Unlock()
	requests := p.requests
	p.requests, p.reading = Requests{}, reading
	return requests
}

// Surface declares the panel's actions.
func (p *Panel) Surface() surfaces.Surface {
	shown, _ := json.Marshal(p.shown) // strings always encode
	return surfaces.Surface{
		ID: string(workspace.Agent), Name: "Agent", Description: "The chat panel and the arrangement of the panes.",
		Actions: []surfaces.Action{{
			ID: "ask_user", Effect: surfaces.EffectSelection, Run: panekit.Typed(p.ask),
			Tool: true, TakesMasks: true, ReturnsTypedText: true,
			Description: "Ask the user what only they can decide, and wait. " +
				"They pick from the choices or type their own answer.",
			Input: json.RawMessage(`{"type":"object","properties":{"question":{"type":"string","maxLength":2000},
				"choices":{"type":"array","items":{"type":"string","maxLength":300},"maxItems":50},
				"multiple":{"type":"boolean"}},"required":["question"],"additionalProperties":false}`),
		}, {
			ID: "show_pane", Effect: surfaces.EffectNavigate, Run: panekit.Typed(p.showPane),
			Description: "Bring a pane forward, or zoom it.",
			Input: fmt.Appendf(nil, `{"type":"object","properties":{"pane":{"enum":%s},
				"zoom":{"type":"boolean"}},"required":["pane"],"additionalProperties":false}`, shown),
		}, {
			ID: "show_message", Title: "Scroll to a message by number", Effect: surfaces.EffectNavigate,
			Description: "Scroll the transcript to a message of the outline.", Run: panekit.Typed(p.showMessage),
			Input: json.RawMessage(`{"type":"object","properties":{"message":{"type":"integer","minimum":1}},
				"required":["message"],"additionalProperties":false}`),
		}, {
			ID: "offer_draft", Effect: surfaces.EffectSelection, Run: panekit.Typed(p.offerDraft),
			Description: "Suggest the user's next message, which they may take or dismiss.",
			Input: json.RawMessage(`{"type":"object","properties":{"text":{"type":"string","minLength":1,"maxLength":4000}},
				"required":["text"],"additionalProperties":false}`),
		}},
		Observations: []surfaces.Observation{
			{ID: "panes", Description: "Which pane is in front, focused and zoomed.", Value: func() any { return p.ws.Arrangement() }},
			{ID: "outline", Description: "The messages of the transcript, a line each.", Value: func() any { return p.outline() }, OnRequest: true},
		},
	}
}

type paneParams struct {
	Pane workspace.Pane
	Zoom bool
}

func (p *Panel) showPane(_ context.Context, call *surfaces.Call, params paneParams) (any, error) {
	switch zoom := p.ws.Arrangement().Zoom; {
	case call.ByUser:
		p.ws.Focus(params.Pane)
	case params.Zoom && !p.ws.Enlarge(params.Pane),
		!params.Zoom && zoom != "" && !p.ws.Enlarge(""),
		!p.ws.Reveal(params.Pane):
		return nil, errInUse
	}
	return "Shown.", nil
}

func (p *Panel) showMessage(_ context.Context, call *surfaces.Call, params struct{ Message int }) (any, error) {
	if count := p.session().Len(); params.Message > count {
		return nil, fmt.Errorf("there are only %d messages; read the outline for their numbers", count)
	}
	call.Summarize(fmt.Sprint("message ", params.Message))
	defer p.ws.Changed()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.reading && !call.ByUser {
		return nil, errInUse
	}
	p.requests.Message = params.Message
	return "Shown.", nil
}

func (p *Panel) offerDraft(_ context.Context, _ *surfaces.Call, params struct{ Text string }) (any, error) {
	defer p.ws.Changed()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests.Draft = params.Text
	return "Offered. Whether to send it is the user's choice.", nil
}

type heading struct {
	Message int          `json:"message"`
	Role    session.Role `json:"role"`
	Start   string       `json:"start,omitempty"`
	Calls   []string     `json:"calls,omitempty"`
}

// outline leaves out local messages: one that was never sent is the user's draft again.
func (p *Panel) outline() []heading {
	headings := []heading{}
	for i := range p.session().Len() {
		m := p.session().At(i)
		if m.Local || m.Text == "" && len(m.ToolCalls) == 0 {
			continue
		}
		h := heading{Message: i + 1, Role: m.Role, Start: start(reference.Display(m.Text))}
		for _, call := range m.ToolCalls {
			h.Calls = append(h.Calls, call.Name)
		}
		headings = append(headings, h)
	}
	return headings
}

func start(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	line, _ = truncate.Runes(line, outlineChars)
	return line
}

type askParams struct {
	Question string
	Choices  []string
	Multiple bool
}

func (p *Panel) ask(ctx context.Context, call *surfaces.Call, params askParams) (any, error) {
	call.Summarize(start(params.Question))
	answers, err := p.session().AskQuestion(ctx, session.Question{
		Caller: call.Caller, Text: params.Question, Choices: params.Choices, Multiple: params.Multiple,
	})
	switch {
	case err != nil:
		return nil, err
	case params.Multiple:
		return answers, nil
	}
	return strings.Join(answers, ", "), nil
}
