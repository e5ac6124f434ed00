package apps

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
)

const (
	maxSurfaces = 64
	maxMembers  = 2000
	aboutChars  = 160
)

// A Remote is a mounted surface of an app. It never changes.
type Remote struct {
	ID           string
	About        string
	Actions      []*Action
	Observations []surfaces.Observation

	own     string // the id that the peer gave
	owner   string // the peer, as a card names it
	isMCP   bool
	guarded surfaces.Surface // as a gate gets it

	registry *Registry
}

// Mount offers a surface of the peer to agents, until unmount or Leave. Its ids
// may be any text, and its handlers are called as they were given. A surface
// takes the place of this app's own of the same id, and never of another's.
func (a *App) Mount(surface surfaces.Surface) (unmount func(), err error) {
	if n := len(surface.Actions) + len(surface.Observations); n > maxMembers {
		return nil, fmt.Errorf("it offers %d actions and observations, and the limit is %d", n, maxMembers)
	}
	r := a.registry
	remote := a.adopt(surface)
	r.change(func() {
		if err = a.admit(remote); err != nil {
			return
		}
		for _, p := range r.panes {
			if err = p.mount(remote); err != nil {
				r.unmount(remote)
				return
			}
		}
		a.drop(func(old *Remote) bool { return old.ID == remote.ID })
		a.state.Surfaces = append(a.state.Surfaces, remote)
	})
	if err != nil {
		return nil, err
	}
	return func() { r.change(func() { a.drop(func(old *Remote) bool { return old == remote }) }) }, nil
}

func (a *App) admit(remote *Remote) error {
	if a.left {
		return errors.New("the connection has ended")
	}
	for _, holder := range a.registry.apps {
		for _, held := range holder.state.Surfaces {
			switch {
			case held.ID != remote.ID:
			case holder == a && held.own == remote.own:
				return nil
			default:
				return fmt.Errorf("the id %s is in use by %s; give this one another name", remote.ID, held.owner)
			}
		}
	}
	if len(a.state.Surfaces) >= maxSurfaces {
		return fmt.Errorf("one connection may offer at most %d surfaces", maxSurfaces)
	}
	return nil
}

func (a *App) drop(which func(*Remote) bool) {
	a.state.Surfaces = slices.Clone(a.state.Surfaces)
	if i := slices.IndexFunc(a.state.Surfaces, which); i >= 0 {
		a.registry.unmount(a.state.Surfaces[i])
		a.state.Surfaces = slices.Delete(a.state.Surfaces, i, i+1)
	}
}

// adopt gives a peer's surface ids of copane's own, and marks its words as data.
func (a *App) adopt(s surfaces.Surface) *Remote {
	remote := &Remote{
		ID: surfaceID(a.state.Kind, s.ID), About: shorten(cmp.Or(s.Description, s.Name), aboutChars),
		own: s.ID, owner: "the application " + a.state.Name, isMCP: a.state.Kind == KindMCP, registry: a.registry,
	}
	if remote.isMCP {
		remote.owner = "the MCP server " + a.state.Name
	}
	var names []string
	for _, action := range s.Actions {
		names = append(names, action.ID)
	}
	for _, o := range s.Observations {
		names = append(names, o.ID)
	}
	ids := memberIDs(remote.ID, names, a.registry.builtIn())
	guarded := surfaces.Surface{ID: remote.ID, Name: a.state.Name, Description: remote.quoted(remote.About)}
	for i, declared := range s.Actions {
		action := remote.newAction(ids[i], declared)
		remote.Actions, guarded.Actions = append(remote.Actions, action), append(guarded.Actions, action.guarded())
	}
	for i, o := range s.Observations {
		if o.Value == nil {
			continue
		}
		o.ID, o.Description, o.Schema = ids[len(s.Actions)+i], shorten(o.Description, aboutChars), nil
		remote.Observations = append(remote.Observations, o)
		// However many there are, they reach a model unasked only through the pane's one "state".
		o.Description, o.OnRequest = remote.quoted(o.Description), true
		o.Note = fmt.Sprintf("From %s: %s.", remote.ID, dataNote)
		guarded.Observations = append(guarded.Observations, o)
	}
	remote.guarded = guarded
	return remote
}

// builtIn returns the names that a model may call without naming a surface.
func (r *Registry) builtIn() map[string]bool {
	ids := map[string]bool{"call": true, "describe": true, "read": true}
	for _, p := range r.attached() {
		for _, s := range slices.DeleteFunc(p.gate.Surfaces(), func(s surfaces.Surface) bool { return workspace.IsRemote(s.ID) }) {
			for _, action := range s.Actions {
				ids[action.ID] = true
			}
		}
	}
	return ids
}
