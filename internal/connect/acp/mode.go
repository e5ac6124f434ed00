package acp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	wire "github.com/coder/acp-go-sdk"

	"github.com/copane/copane/internal/safety/policy"
	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/session"
)

// maxModeResets is how often an agent is put back in its mode between two prompts, before it is ended.
const maxModeResets = 20

// ACP gives modes no meaning, so they are known by the ids that agents use. Codex's "read-only" asks before any
// write, and so serves for both.
var (
	askingModes = []string{"default", "ask", "approve", "read-only"}
	planModes   = []string{"plan", "read-only"}
)

// answersOnly reports whether a mode is "ask" in the sense of Cursor and Kilo: the
// user asks, and the agent may change nothing. Only its description tells it from the mode in which the agent asks.
func (c choice) answersOnly() bool {
	says := func(words string) bool { return strings.Contains(strings.ToLower(c.description), words) }
	return c.id == "ask" && slices.ContainsFunc([]string{"q&a", "answer", "no edits", "read-only"}, says)
}

// askingMode returns the agent's mode that asks before it acts, or "".
func (o offer) askingMode() string {
	return selector{choices: slices.DeleteFunc(slices.Clone(o.mode.choices), choice.answersOnly)}.first(askingModes...)
}

// wanted returns the agent's mode for the user's, or "" if it has none. In
// every mode but plan the agent is to ask, as the gate applies the rules.
func (o offer) wanted(mode policy.Mode) string {
	if mode == policy.Plan {
		return o.mode.first(planModes...)
	}
	if id := o.askingMode(); id != "" {
		return id
	}
	// An agent with no mode that asks goes back from its plan mode to its usual one, which for opencode is "build".
	switch {
	case o.mode.current != "plan":
		return ""
	case o.firstMode != "plan":
		return o.firstMode
	}
	return o.mode.first("build")
}

func (o offer) wantedCollaboration(mode policy.Mode) string {
	if mode == policy.Plan {
		return o.collaboration.first("plan")
	}
	return o.collaboration.first("default")
}

func (o offer) follows(mode policy.Mode) bool {
	id, collaboration := o.wanted(mode), o.wantedCollaboration(mode)
	if id == "" {
		return mode != policy.Plan
	}
	return id == o.mode.current && (collaboration == "" || collaboration == o.collaboration.current)
}

// State is what an agent has said of itself.
type State struct {
	Started bool
	Control Control
	// NoPlanMode is set once the agent is known to have none.
	NoPlanMode bool
	// Model is the name of the one in use, or "".
	Model string
}

// Control is how far the user's mode holds for an agent.
type Control int

// Only ControlGate means that edits and commands come to the gate.
const (
	ControlPending Control = iota // the agent has yet to take the mode
	ControlGate                   // it is in a mode that asks
	ControlEdits                  // it is in such a mode, but has run a command without asking
	ControlOwnPlan                // it is in its plan mode, but has no mode that asks
	ControlNone                   // it has no such mode, or has edited without asking
)

func (o offer) control(mode policy.Mode) Control {
	asks := o.askingMode() != ""
	switch {
	case o.session == "":
		return ControlPending
	case o.editedUnasked, o.wanted(mode) == "", !asks && mode != policy.Plan:
		return ControlNone
	case o.mode.current != o.wanted(mode):
		return ControlPending
	case !asks:
		return ControlOwnPlan
	case o.ranUnasked:
		return ControlEdits
	}
	return ControlGate
}

// State is what the status line shows of the agent.
func (a *Agent) State() State {
	_, o := a.offer()
	return State{
		Started: o.session != "", Control: o.control(a.mode()),
		NoPlanMode: o.session != "" && o.wanted(policy.Plan) == "", Model: o.model.nameOf(o.model.current),
	}
}

// offer returns that of the running agent's session. With none, its session is empty.
func (a *Agent) offer() (*link, offer) {
	l := a.currentLink()
	if l == nil || l.ended() {
		return nil, offer{}
	}
	return l, l.offers.current()
}

// ModeChanged has a running agent follow the user's mode again, after either has changed. It does not block.
func (a *Agent) ModeChanged() {
	l, o := a.offer()
	if o.session == "" {
		return
	}
	a.currentChat.Load().Workspace.Changed()
	if o.follows(a.mode()) {
		return
	}
	crash.Go(func() {
		err := l.follow(context.Background(), false)
		// With no plan mode, an agent that is idle does no harm: its next prompt is refused.
		if err == nil || l.ended() || errors.Is(err, errNoPlanMode) && l.turn.Load() == nil {
			return
		}
		idle := l.turn.Load() == nil
		l.close(err.Error())
		if idle {
			a.currentChat.Load().Session.Note(l.exitReason())
		}
	})
}

var errNoPlanMode = errors.New("it has no plan mode")

// follow puts the active session in the mode for the user's. With always, that
// is set although it seems to hold, as an agent may leave a mode without a word.
func (l *link) follow(ctx context.Context, always bool) error {
	if !channel.Send(ctx, l.settingMode, struct{}{}) {
		return context.Cause(ctx)
	}
	defer func() { <-l.settingMode }()
	defer l.agent.currentChat.Load().Workspace.Changed()
	for ; ; always = false {
		mode := l.agent.mode()
		l.offers.edit(l.offers.current().session, func(o *offer) {
			if o.userMode != mode { // the user may change it as often as they like
				o.userMode, o.modeResets = mode, 0
			}
		})
		o := l.offers.current()
		id := o.wanted(mode)
		switch {
		case id == "" && mode == policy.Plan:
			return errNoPlanMode
		case id == "", o.follows(mode) && !always:
			return nil
		case o.modeResets >= maxModeResets:
			return fmt.Errorf("it does not stay in its mode %q", o.mode.nameOf(id))
		}
		if err := l.setMode(ctx, o, id, o.wantedCollaboration(mode)); err != nil {
			if refusal, ok := errors.AsType[*wire.RequestError](err); ok && !l.ended() {
				return fmt.Errorf("it did not take its mode %q (%s)", o.mode.nameOf(id), l.detail(refusal))
			}
			return err
		}
	}
}

func (l *link) setMode(ctx context.Context, before offer, id, collaboration string) error {
	err := l.set(ctx, before.session, before.mode, wire.AgentMethodSessionSetMode, "modeId", id, func(o *offer) {
		// An agent that says which mode it is in knows better: it may have taken another.
		if o.modeReports == before.modeReports {
			o.mode.current = id
		}
		o.modeResets++
	})
	if err != nil || collaboration == "" || collaboration == before.collaboration.current {
		return err
	}
	return l.set(ctx, before.session, before.collaboration, "", "", collaboration, func(o *offer) {
		o.collaboration.current = collaboration
	})
}

// set gives a selector a value, as a config option or else by its own method and param.
// If the agent takes it, the offer gets the change, and then whatever the answer says.
func (l *link) set(
	ctx context.Context, id wire.SessionId, s selector, method, param, value string, change func(*offer),
) error {
	params := object{"sessionId": id, param: value}
	if s.configID != "" {
		method = wire.AgentMethodSessionSetConfigOption
		params = object{"sessionId": id, "configId": s.configID, "value": value}
	}
	answer, err := ask[sessionSettings](ctx, l, method, params)
	if err == nil {
		l.offers.edit(id, func(o *offer) {
			change(o)
			o.take(answer)
		})
	}
	return err
}

// enterMode readies the active session for a prompt, or says why it must not get one.
func (l *link) enterMode(ctx context.Context, emit func(session.Delta)) error {
	name := l.agent.options.Name
	l.offers.edit(l.current, func(o *offer) { o.modeResets = 0 })
	switch err := l.follow(ctx, true); {
	case errors.Is(err, errNoPlanMode):
		return refused{fmt.Errorf("%s has no plan mode, so nothing would keep it from changing files. "+
			"The message was not sent; leave plan mode, or choose another agent or model", name)}
	case err != nil && ctx.Err() == nil && !l.ended():
		return fmt.Errorf("%s was not sent the message, as %w", name, err)
	case err != nil:
		return err
	}
	asks := l.offers.current().askingMode() != ""
	if l.agent.options.Headless && !asks && l.agent.mode() != policy.All {
		emit(session.Delta{Warning: name + " has no mode that is known to ask. " +
			"Its own settings decide what it does unasked, and your mode and rules judge only what it asks."})
	}
	return nil
}

// A refused error turns a message away from an agent that is in good order.
type refused struct{ error }
