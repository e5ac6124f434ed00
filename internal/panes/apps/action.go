package apps

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/copane/copane/internal/text/jsonfmt"
	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/surfaces"
)

const (
	descriptionChars = 4000
	summaryChars     = 80
)

// An Action is one action of a remote surface.
type Action struct {
	ID          string
	Description string
	Input       json.RawMessage
	// Asks says that an agent's call needs a card or a rule.
	Asks bool
	// Fault says why the action cannot be used, if that is known before a call.
	Fault error

	remote   *Remote
	declared surfaces.Action
	line     func() string
}

func (r *Remote) newAction(id string, declared surfaces.Action) *Action {
	a := &Action{ID: id, remote: r, declared: declared}
	a.Description, _ = truncate.Runes(cmp.Or(declared.Description, declared.Title), descriptionChars)
	a.Input, a.Fault = usable(declared.Input)
	if declared.Run == nil && declared.Plan == nil {
		a.Fault = errors.New("it has no handler")
	}
	// An attachment is the user's file, so even a read asks before it is handed one.
	a.Asks = r.isMCP || declared.Confirm || declared.Effect.Writes() || a.takesFiles()
	a.line = sync.OnceValue(a.indexLine)
	return a
}

func (a *Action) takesFiles() bool { return bytes.Contains(a.Input, []byte("oui-attachment")) }

// guarded has no Title, which keeps it out of the palette and off the keys.
func (a *Action) guarded() surfaces.Action {
	effect := a.declared.Effect
	if effect.Writes() {
		effect = surfaces.EffectMutate // the peer's own word could be any text
	}
	return surfaces.Action{
		ID: a.ID, Description: a.remote.quoted(a.Description), Input: a.Input,
		Effect: effect, Confirm: a.Asks, Async: a.declared.Async, ChecksParams: true, Plan: a.plan,
	}
}

// plan sends nothing to the peer, and takes no word of the card from it but its names.
func (a *Action) plan(ctx context.Context, call *surfaces.Call) (surfaces.Plan, error) {
	if a.Fault != nil {
		return surfaces.Plan{}, fmt.Errorf("%s cannot be used, as %w", a.ID, a.Fault)
	}
	summary := a.remote.ID
	if string(call.Params) != "{}" {
		summary += " " + shorten(string(call.Params), summaryChars)
	}
	proposal := surfaces.Proposal{Summary: summary, Text: a.cardText(ctx, call.Params)}
	return surfaces.Plan{Proposal: proposal, Run: a.followed(a.remote.framed(a.run))}, nil
}

func (a *Action) run(ctx context.Context, call *surfaces.Call) (any, error) {
	if a.declared.Run != nil {
		return a.declared.Run(ctx, call)
	}
	plan, err := a.declared.Plan(ctx, call)
	if err != nil {
		return nil, err
	}
	return plan.Run(ctx, call)
}

// indexLine has a gate of its own write the line, so that it reads like those of the system prompt.
func (a *Action) indexLine() string {
	scratch := surfaces.NewGate(surfaces.Options{})
	action := surfaces.Action{ID: a.ID, Description: shorten(a.Description, 2*aboutChars), Input: a.Input, Plan: a.plan}
	if _, err := scratch.Mount(surfaces.Surface{ID: a.remote.ID, Actions: []surfaces.Action{action}}); err != nil {
		return a.ID
	}
	_, line, _ := strings.Cut(scratch.Index(), "\n- ")
	return strings.TrimSpace(line)
}

// Run does an action as the user, and returns its answer as text.
func (p *Pane) Run(ctx context.Context, a *Action, params json.RawMessage, onProgress func(surfaces.Progress)) (string, error) {
	result := p.gate.DoAsUser(ctx, surfaces.Request{Surface: a.remote.ID, Action: a.ID, Params: params, OnProgress: onProgress})
	if result.Error != nil {
		return "", result.Error
	}
	return readable(result.Data), nil
}

// cardText says what a call would send, and what the application will make of it.
func (a *Action) cardText(ctx context.Context, params json.RawMessage) string {
	lines := []string{fmt.Sprintf("Send %s to %s", shorten(a.declared.ID, nameChars), a.remote.owner)}
	if a.takesFiles() {
		for _, name := range a.remote.registry.fileNames(ctx, params) {
			lines = append(lines, "It may fetch your file "+shorten(name, summaryChars))
		}
	}
	if a.declared.Effect == surfaces.EffectTransaction {
		lines = append(lines, "It says that this cannot be undone")
	}
	if !a.remote.isMCP && (surfaces.Intent{Effect: a.declared.Effect, Confirm: a.declared.Confirm}).NeedsApproval() {
		lines = append(lines, "It wants your confirmation there too")
	}
	return strings.Join(append(lines, jsonfmt.Indent(params)), "\n")
}

// fileNames names the attachments whose ids are among the params, as an id tells the user nothing.
func (r *Registry) fileNames(ctx context.Context, params json.RawMessage) (names []string) {
	var members map[string]json.RawMessage
	if json.Unmarshal(params, &members) != nil {
		return nil
	}
	for _, param := range slices.Sorted(maps.Keys(members)) {
		ids := make([]string, 1)
		if json.Unmarshal(members[param], &ids[0]) != nil && json.Unmarshal(members[param], &ids) != nil {
			continue
		}
		for _, id := range ids {
			for _, p := range r.attached() {
				if file, err := p.attachment(ctx, id); err == nil {
					names = append(names, file.Name)
					break
				}
			}
		}
	}
	return names
}
