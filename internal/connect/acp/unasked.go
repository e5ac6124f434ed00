package acp

import (
	"encoding/json"
	"fmt"

	wire "github.com/coder/acp-go-sdk"

	"github.com/copane/copane/internal/safety/policy"
	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

// A verdict is what the gate said of a change to a file.
type verdict struct {
	allowed bool
	text    string // of the file when the change was refused
}

func (t *turn) noteVerdict(abs string, allowed bool) {
	v := verdict{allowed: allowed}
	if !allowed {
		v.text = textAt(abs)
	}
	t.locked(func() { t.judged[abs] = v })
}

// noteRequest keeps what the agent did through copane from passing for unasked, whatever name it reports that under.
func (t *turn) noteRequest(request surfaces.Request, result surfaces.Result) {
	switch request.Surface {
	case string(workspace.Run):
		t.locked(func() { t.ranHere = t.ranHere || request.Action == "run_command" })
	case string(workspace.Changes):
		var params struct{ Path, To string }
		_ = json.Unmarshal(request.Params, &params) // the gate refuses any other shape
		for _, name := range []string{params.Path, params.To} {
			if path, err := t.chat.Workspace.Resolve(name); name != "" && err == nil {
				t.noteVerdict(path.Abs, result.Started)
			}
		}
	}
}

// noteUnasked looks at a finished call for an edit or a command that the gate
// did not allow, as the agent's own settings can allow. The caller holds the lock.
func (t *turn) noteUnasked(c *call) {
	if c.asked && !c.refused || t.link.offers.current().wanted(t.chat.Mode()) == "" {
		return
	}
	switch c.kind {
	case wire.ToolKindEdit, wire.ToolKindDelete, wire.ToolKindMove:
		t.noteUnaskedEdit(c)
	case wire.ToolKindExecute:
		if !c.asked {
			t.noteUnaskedCommand(c.report)
		}
	default:
	}
}

func (t *turn) noteUnaskedEdit(c *call) {
	for _, name := range c.paths() {
		path, err := t.chat.Workspace.Resolve(name)
		v, judged := t.judged[path.Abs]
		if err != nil || !path.Inside || v.allowed || c.asked && !judged {
			continue
		}
		how := "without asking"
		if judged {
			if textAt(path.Abs) == v.text { // an agent may call a refused edit completed
				continue
			}
			how = "although that was refused"
		}
		t.link.offers.edit(t.session, func(o *offer) { o.editedUnasked = true })
		t.emit(session.Delta{Warning: fmt.Sprintf("%s changed %s %s, so your mode does not hold for it. "+
			"Look for a rule that allows this in its own settings.", t.options.Name, path.Name, how)})
		if t.chat.Mode() == policy.Plan {
			t.link.abandon("it changed " + path.Name + " in plan mode")
		}
		return
	}
}

// noteUnaskedCommand warns once in a session, and ends no agent:
// Codex runs any command that fits its read-only sandbox.
func (t *turn) noteUnaskedCommand(r report) {
	command := r.command()
	if len(r.input) == 0 {
		command = r.title
	}
	if command == "" || t.ranHere || t.link.offers.current().ranUnasked {
		return
	}
	if t.chat.Gate.DryRun(t.intent(r, t.propose(r))).Outcome == surfaces.Allow {
		return
	}
	t.link.offers.edit(t.session, func(o *offer) { o.ranUnasked = true })
	t.emit(session.Delta{Warning: fmt.Sprintf("%s ran %q without asking. Its own settings and sandbox decide which "+
		"commands it asks about, and your mode and rules judge only those.",
		t.options.Name, truncate.Shorten(command, summaryChars))})
}
