package surfaces

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/copane/copane/surfaces/internal/oui"
)

// A mount is a surface for as long as it is in a gate.
type mount struct {
	Surface
	actions []*action
	jobs    *jobs

	alive context.Context
	end   context.CancelFunc
}

type action struct {
	Action
	schema func() (*schema, error)
	strict bool
}

func newMount(s Surface) *mount {
	s.Actions, s.Observations = slices.Clone(s.Actions), slices.Clone(s.Observations)
	m := &mount{Surface: s, jobs: &jobs{}}
	m.alive, m.end = context.WithCancel(context.Background())
	for _, a := range s.Actions {
		if len(a.Input) == 0 {
			a.Input = json.RawMessage(oui.NoParams)
		}
		compiled := sync.OnceValues(func() (*schema, error) { return compile(a) })
		m.actions = append(m.actions, &action{Action: a, schema: compiled, strict: s.Strict})
	}
	return m
}

func (m *mount) action(id string) *action {
	for _, a := range m.actions {
		if a.ID == id {
			return a
		}
	}
	return nil
}

// Mount adds a surface until unmount is called, which also ends its jobs.
//
// Ids are 2 to 64 lower-case letters and digits, starting with a letter, with
// "-" inside a surface's and "_" inside the others. They are unique within the
// surface, and the id of a tool is unique among all actions. A surface with
// the id of a mounted one stands in for it until it is unmounted itself.
func (g *Gate) Mount(s Surface) (unmount func(), err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := errors.Join(s.check(), g.checkTools(s)); err != nil {
		return nil, fmt.Errorf("cannot mount the surface %q: %w", s.ID, err)
	}
	m := newMount(s)
	g.mounts = append(g.mounts, m)
	g.Changed()
	return func() {
		g.mu.Lock()
		g.mounts = slices.DeleteFunc(g.mounts, func(other *mount) bool { return other == m })
		g.mu.Unlock()
		m.end()
		g.Changed()
	}, nil
}

// Surfaces returns what is mounted, in the order of mounting.
func (g *Gate) Surfaces() []Surface {
	var surfaces []Surface
	for _, m := range g.serving() {
		s := m.Surface
		s.Actions, s.Observations = slices.Clone(s.Actions), slices.Clone(s.Observations)
		surfaces = append(surfaces, s)
	}
	return surfaces
}

// serving returns the newest mount of each id, at the place of its oldest.
func (g *Gate) serving() []*mount {
	serving := g.inherited()
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, m := range g.mounts {
		if i := slices.IndexFunc(serving, func(older *mount) bool { return older.ID == m.ID }); i >= 0 {
			serving[i] = m
		} else {
			serving = append(serving, m)
		}
	}
	return serving
}

// listed keeps an error short where a surface has hundreds of actions.
const listed = 40

func listOf[T any](items []T, name func(T) string) string {
	if len(items) == 0 {
		return "none"
	}
	var names []string
	for _, item := range items[:min(len(items), listed)] {
		names = append(names, name(item))
	}
	if len(items) > listed {
		names = append(names, fmt.Sprintf("and %d more", len(items)-listed))
	}
	return strings.Join(names, ", ")
}

func (g *Gate) checkTools(s Surface) error {
	for _, a := range s.Actions {
		if a.Tool && (a.ID == callTool || g.runtime.action(a.ID) != nil) {
			return fmt.Errorf("the tool name %q is reserved", a.ID)
		}
		for _, m := range g.mounts {
			if other := m.action(a.ID); m.ID != s.ID && other != nil && (a.Tool || other.Tool) {
				return fmt.Errorf("the surface %q already has the action %q", m.ID, a.ID)
			}
		}
	}
	return nil
}

func (s Surface) check() error {
	if s.ID == runtimeID {
		return errors.New("that id is reserved")
	}
	problems := []error{checkID(s.ID, '-')}
	taken := map[string]bool{}
	member := func(id string, schema json.RawMessage) {
		problems = append(problems, checkID(id, '_'))
		if taken[id] {
			problems = append(problems, fmt.Errorf("the id %q is used twice", id))
		}
		if taken[id] = true; len(schema) > 0 && !json.Valid(schema) {
			problems = append(problems, fmt.Errorf("the schema of %q is not JSON", id))
		}
	}
	for _, a := range s.Actions {
		if member(a.ID, a.Input); (a.Run == nil) == (a.Plan == nil) {
			problems = append(problems, fmt.Errorf("the action %q needs exactly one of Run and Plan", a.ID))
		}
	}
	for _, o := range s.Observations {
		if member(o.ID, o.Schema); o.Value == nil {
			problems = append(problems, fmt.Errorf("the observation %q has no Value", o.ID))
		}
	}
	return errors.Join(problems...)
}

func checkID(id string, joiner rune) error {
	valid := 2 <= len(id) && len(id) <= 64
	for i, r := range id {
		valid = valid && ('a' <= r && r <= 'z' || i > 0 && ('0' <= r && r <= '9' || r == joiner && i < len(id)-1))
	}
	if !valid {
		return fmt.Errorf("the id %q is not 2 to 64 of a-z, 0-9 and %c, from a letter to a letter or digit", id, joiner)
	}
	return nil
}
