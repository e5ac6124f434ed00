package viewer

import (
	"context"
	"errors"
	"fmt"

	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
)

// An offer is what the agent would have shown, had the user not been in the pane.
type offer struct {
	label string
	doc   *Document
	lines Span
}

type showParams struct {
	Path  string
	Start int `json:"start_line"`
	End   int `json:"end_line"`
}

func (v *Viewer) planShow(_ context.Context, _ *surfaces.Call, params showParams) (surfaces.Plan, error) {
	if params.Start < 0 || params.End < 0 || params.End != 0 && params.End < params.Start {
		return surfaces.Plan{}, errors.New("lines count from 1, and end_line cannot come before start_line")
	}
	var lines Span
	if params.Start > 0 || params.End > 0 {
		lines = Span{min(max(params.Start, 1), End), min(max(params.Start, params.End), End)}
	}
	p, err := v.resolve(params.Path)
	return surfaces.Plan{Proposal: reading(p), Run: func(ctx context.Context, call *surfaces.Call) (any, error) {
		return v.show(ctx, call, p, lines)
	}}, err
}

func (v *Viewer) show(ctx context.Context, call *surfaces.Call, p workspace.Path, lines Span) (any, error) {
	doc, err := v.openJudged(call, p)
	if err != nil {
		return nil, err
	}
	if err := doc.countTo(ctx, lines.Last); err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", p.Name, workspace.Cause(err))
	}
	o := offer{label: p.Name, doc: doc}
	if total, _ := doc.Count(); lines.First > 0 && total > 0 {
		if lines.First > total {
			return nil, pastTheEnd(p.Name, lines.First, total)
		}
		o.lines = Span{lines.First, min(lines.Last, total)}
		o.label += ":" + o.lines.String()
	}
	call.Summarize(o.label)
	outcome := v.present(o, call.ByUser)
	if doc.Note != "" {
		outcome += " It is not text, so it is only described: " + doc.Note + "."
	}
	return o.label + " " + outcome, v.awaitSeek(ctx)
}

// present shows a document or leaves it on offer, and says which for the model.
func (v *Viewer) present(o offer, byUser bool) string {
	if !byUser && v.ws.InUse(workspace.Viewer) {
		v.update(func() { v.offer = &o })
		return "was not opened, as the user is working in the viewer. It is offered there, and one key opens it."
	}
	v.update(func() { v.take(o) })
	if byUser {
		v.ws.Front(workspace.Viewer)
	} else if !v.ws.Reveal(workspace.Viewer) {
		return "is open in the viewer, behind another pane that the user is working in."
	}
	if v.ws.Covered() {
		return "is open in the viewer, which the user's window has no room for just now; its tab is marked."
	}
	return "is showing in the viewer."
}

func (v *Viewer) take(o offer) {
	v.enter(o.doc, o.lines.First)
	v.offer, v.mark = nil, o.lines
}

// AcceptOffer shows what State.Offer names.
func (v *Viewer) AcceptOffer() {
	v.mu.Lock()
	pending := v.offer
	v.mu.Unlock()
	if pending == nil {
		return
	}
	o := *pending
	if !o.doc.IsPage() {
		o.doc = v.reopen(o.doc.Path, o.doc)
	}
	v.update(func() { v.take(o) })
}

func (v *Viewer) awaitSeek(ctx context.Context) error {
	for {
		v.mu.Lock()
		done, seeking := v.fillDone, v.goal != nil && v.stopFill != nil
		v.mu.Unlock()
		if !seeking {
			return nil
		}
		if !channel.Wait(ctx, done) {
			return ctx.Err()
		}
	}
}
