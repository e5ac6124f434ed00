package persona

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/agent/definition"
	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

func (a *agent) delegates() []string {
	return slices.DeleteFunc(slices.Clone(a.Subagents), func(id string) bool {
		return a.lacks(config.Dependency{Kind: config.KindSubagent, ID: id}) != ""
	})
}

func (a *agent) delegateList() string {
	var b strings.Builder
	for i, id := range a.delegates() {
		if i == 0 {
			fmt.Fprintf(&b, "\nSub-agents (use %s):\n", definition.SubagentTool)
		}
		about, _ := truncate.Runes(cmp.Or(a.Delegates[id].Description, a.Delegates[id].Name), aboutChars)
		fmt.Fprintf(&b, "- %s: %s\n", id, about)
	}
	return b.String()
}

func (a *agent) delegateSurface() surfaces.Surface {
	ids := a.delegates()
	if len(ids) == 0 {
		return surfaces.Surface{}
	}
	choices, _ := json.Marshal(ids) // strings always encode
	return surfaces.Surface{ID: "subagents", Actions: []surfaces.Action{{
		// Each of its own calls is judged, so starting it changes nothing.
		ID: definition.SubagentTool, Effect: surfaces.EffectView, Tool: true, TakesMasks: true,
		Description: "Give a task to a sub-agent, and get its report. It sees nothing of this conversation, so say all that it needs.",
		Input: fmt.Appendf(nil, `{"type":"object","properties":{"agent":{"type":"string","enum":%s},"task":{"type":"string","minLength":1}},
			"required":["agent","task"],"additionalProperties":false}`, choices),
		Run: func(ctx context.Context, call *surfaces.Call) (any, error) {
			var params struct{ Agent, Task string }
			if err := call.Decode(&params); err != nil {
				return nil, err
			}
			call.Summarize(params.Agent)
			return a.delegate(params.Agent).work(ctx, call, params.Task)
		},
	}}}
}

// work runs a sub-agent's one turn, in a session of its own.
func (a *agent) work(ctx context.Context, call *surfaces.Call, task string) (report any, err error) {
	persona, err := a.persona()
	if err != nil {
		return nil, err
	}
	options := persona.Options(a.Session)
	if options.Runner, err = a.Runner(a.Model); err != nil {
		return nil, err
	}
	if a.Sandbox != nil {
		box := *a.Sandbox
		box.AutoApprove = a.autoApproves()
		release, err := a.Sandboxes.Confine(box)
		if err != nil {
			return nil, err
		}
		defer release()
	}
	watch := &progress{call: call, name: a.Slug}
	options.Caller, options.Identity, options.Unattended, options.OnEvent = a.cardName(), call.Identity, true, watch.onEvent
	watch.talk = session.New(options)
	reply, status, err := watch.talk.RunTurn(ctx, session.Message{Text: task})
	if err != nil {
		return nil, err
	}
	a.Parent().AddUsage(status.Total)
	call.Summarize(fmt.Sprintf("%s  calls: %d", a.Slug, watch.calls.Load()))
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case status.Last == session.Stopped:
		return nil, errors.New("the sub-agent ran out of steps, and may have done part of the task; give it less at a time")
	case status.Last == session.Failed:
		return nil, fmt.Errorf("the sub-agent failed: %s", status.Error)
	}
	return reply, nil
}

// cardName begins with that of the agent at the top, if it has one.
func (a *agent) cardName() string {
	if a.Session.Caller == "" {
		return a.Name
	}
	return a.Session.Caller + " › " + a.Name
}

// autoApproves holds only if every caller above has it too.
func (a *agent) autoApproves() bool {
	return a.Sandbox != nil && a.Sandbox.AutoApprove && (a.caller == nil || a.caller.autoApproves())
}

// progress shows what a sub-agent is doing on the row of the call that started it.
type progress struct {
	call    *surfaces.Call
	talk    *session.Session
	name    string
	calls   atomic.Int32
	subject atomic.Pointer[string]
	shown   atomic.Pointer[string]
}

func (p *progress) onEvent(event session.Event) {
	if event.Call != nil {
		var args struct{ Action, Command, Pattern, Path, URL, Agent string }
		_ = json.Unmarshal(event.Call.Args, &args) // whatever does not fit stays empty
		subject, _ := truncate.Runes(cmp.Or(args.Action, args.Command, args.Pattern, args.Path, args.URL, args.Agent), aboutChars)
		p.subject.Store(new(event.Call.Name + " " + subject))
		p.calls.Add(1)
	}
	doing := "thinking"
	switch status, subject := p.talk.Status(), p.subject.Load(); {
	case status.Phase == session.PhaseWriting:
		doing = "writing"
	case status.Phase == session.PhaseActing && subject != nil:
		doing = strings.TrimSpace(*subject + "  " + status.Progress.Message)
	}
	line := fmt.Sprintf("%s (calls: %d) %s", p.name, p.calls.Load(), doing)
	if last := p.shown.Swap(&line); last == nil || *last != line {
		p.call.Report(surfaces.Progress{Message: line})
	}
}
