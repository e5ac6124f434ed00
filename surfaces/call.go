package surfaces

import (
	"context"
	"encoding/json"
)

// A Call is a request that has passed the gate, as its handler sees it.
type Call struct {
	Params json.RawMessage // valid against the action's schema
	TurnID string          // from the [Request]
	Caller string          // from the [Request]
	// Identity is the request's. Work that the handler passes on to another agent keeps it.
	Identity Identity
	// ByUser says that the user asked, by key or palette, and not an agent.
	ByUser bool
	// Revised says that the user changed the params when approving.
	Revised bool

	files map[string][]File
	flow  *flow // nil in a call that no gate made
	hear  func(Progress)
}

// Decode reads the params into v.
func (c *Call) Decode(v any) error { return json.Unmarshal(c.Params, v) }

// Summarize sets the line that the user sees for this call, in place of the proposal's.
func (c *Call) Summarize(line string) {
	if c.flow != nil {
		c.flow.summarize(line)
	}
}

// Files returns the attachments that a param named. They are there for a
// Handler only: a Plan runs before approval, when they are still unresolved.
// For an input declared "as": "text", Data is UTF-8.
func (c *Call) Files(param string) []File { return c.files[param] }

// Report tells the user how far the work has come.
func (c *Call) Report(p Progress) {
	if c.flow != nil {
		c.flow.report(p)
	}
	if c.hear != nil {
		c.hear(p)
	}
}

// WithProgress returns a copy of the call whose reports also go to hear, even after the request is answered.
func (c *Call) WithProgress(hear func(Progress)) *Call {
	heard := *c
	heard.hear = func(p Progress) {
		if c.hear != nil {
			c.hear(p)
		}
		hear(p)
	}
	return &heard
}

// Require asks for something more that the handler has found it needs. It is
// judged like a call of its own, and an error means that it was not granted.
func (c *Call) Require(ctx context.Context, p Proposal) error {
	if c.flow == nil {
		return failure(CodeApprovalRequired, "this call did not pass a gate, so nobody can be asked")
	}
	return c.flow.require(ctx, c, p)
}
