package acp

import (
	"fmt"

	wire "github.com/coder/acp-go-sdk"

	"github.com/copane/copane/internal/policy"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

// noteUnasked looks at a finished call for an edit or a command that never
// came to the gate, as the agent's own settings can allow. The caller holds the lock.
func (t *turn) noteUnasked(c *call) {
	if c.asked || t.link.offers.current().wanted(t.options.Mode()) == "" {
		return
	}
	switch c.kind {
	case wire.ToolKindEdit, wire.ToolKindDelete, wire.ToolKindMove:
		t.noteUnaskedEdit(c.report)
	case wire.ToolKindExecute:
		t.noteUnaskedCommand(c.report)
	default:
	}
}

func (t *turn) noteUnaskedEdit(r report) {
	for _, name := range r.paths() {
		path, err := t.options.Desk.Workspace.Resolve(name)
		if err != nil || !path.Inside || t.judged[path.Abs] {
			continue
		}
		t.link.offers.edit(t.session, func(o *offer) { o.editedUnasked = true })
		t.emit(session.Delta{Warning: fmt.Sprintf("%s changed %s without asking, so your mode does not hold for it. "+
			"Look for a rule that allows this in its own settings.", t.options.Name, path.Name)})
		if t.options.Mode() == policy.Plan {
			t.link.abandon("it changed " + path.Name + " in plan mode")
		}
		return
	}
}

// noteUnaskedCommand speaks once in a session, and ends no agent:
// Codex runs any command that fits its read-only sandbox.
func (t *turn) noteUnaskedCommand(r report) {
	command := r.command()
	if len(r.input) == 0 {
		command = r.title
	}
	if command == "" || t.inTerminal || t.link.offers.current().ranUnasked {
		return
	}
	if t.options.Judge(t.intent(r, t.propose(r))).Outcome == surfaces.Allow {
		return
	}
	t.link.offers.edit(t.session, func(o *offer) { o.ranUnasked = true })
	t.emit(session.Delta{Warning: fmt.Sprintf("%s ran %q without asking. Its own settings and sandbox decide which "+
		"commands it asks about, and your mode and rules judge only those.",
		t.options.Name, shorten(command, summaryChars))})
}
