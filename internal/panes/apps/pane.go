package apps

import (
	"context"
	"slices"

	"github.com/copane/copane/internal/panes/canvas"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
)

// A Pane is the Apps pane of one chat.
type Pane struct {
	*Registry
	Forms *canvas.Forms

	ws         *workspace.Workspace
	gate       *surfaces.Gate
	attachment func(ctx context.Context, id string) (surfaces.File, error)
	unmounts   map[*Remote]func() // under the registry's lock
}

// NewPane returns a pane that mounts nothing until Attach. attachment finds a
// file of the user's, so that a card can name it.
func (r *Registry) NewPane(ws *workspace.Workspace, gate *surfaces.Gate, attachment func(context.Context, string) (surfaces.File, error)) *Pane {
	return &Pane{Registry: r, Forms: canvas.NewForms(ws), ws: ws, gate: gate, attachment: attachment, unmounts: map[*Remote]func(){}}
}

// Attach mounts what is connected in the pane's gate, and follows it from then on.
// It comes after the system prompt is written, which must hold no peer's words.
func (p *Pane) Attach() {
	p.change(func() {
		p.panes = append(slices.Clip(p.panes), p)
		for _, a := range p.apps {
			for _, remote := range a.state.Surfaces {
				_ = p.mount(remote) // another gate with the same panes has taken it
			}
		}
	})
}

// Close stops following. What is mounted stays, so that work under way can end.
func (p *Pane) Close() {
	p.change(func() {
		p.panes = slices.DeleteFunc(slices.Clone(p.panes), func(other *Pane) bool { return other == p })
	})
}

func (p *Pane) mount(remote *Remote) error {
	unmount, err := p.gate.Mount(remote.guarded)
	if err == nil {
		p.unmounts[remote] = unmount
	}
	return err
}

// unmount takes a surface out of every gate. The caller holds the lock.
func (r *Registry) unmount(remote *Remote) {
	for _, p := range r.panes {
		if unmount := p.unmounts[remote]; unmount != nil {
			unmount()
			delete(p.unmounts, remote)
		}
	}
}

func (r *Registry) attached() []*Pane {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.panes
}
