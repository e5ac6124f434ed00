// Package panes lists the panes of a chat. Each subpackage holds one pane's state
// and declares its actions; none of them draws. All of it is safe for concurrent use.
package panes

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"github.com/copane/copane/internal/panes/agent"
	"github.com/copane/copane/internal/panes/apps"
	"github.com/copane/copane/internal/panes/canvas"
	"github.com/copane/copane/internal/panes/changes"
	"github.com/copane/copane/internal/panes/files"
	"github.com/copane/copane/internal/panes/run"
	"github.com/copane/copane/internal/panes/seen"
	"github.com/copane/copane/internal/panes/viewer"
	"github.com/copane/copane/internal/panes/workflows"
	"github.com/copane/copane/internal/safety/sandbox"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

// A Pane declares its actions, and its name is its surface's id. It takes part
// in more by having the methods of the interfaces below.
type Pane interface{ Surface() surfaces.Surface }

type (
	// A source has things to point at with @.
	source interface{ Source() reference.Source }
	// A starter has background work that only a screen needs.
	starter interface{ Start() }
	// A closer has work to end with the chat.
	closer interface{ Close() }
	// A saver has one value that is stored with the conversation, under the pane's name.
	saver interface {
		Save() json.RawMessage
		Load(json.RawMessage) error
	}
	// A recorder stores a record at a time, through Options.OnRecord.
	recorder interface {
		Restore(records map[string]json.RawMessage) error
	}
)

// Options are what the panes need from their chat.
type Options struct {
	Workspace *workspace.Workspace
	Gate      *surfaces.Gate
	// Session is asked for late, since its prompt names the panes' actions.
	Session    func() *session.Session
	Attachment func(ctx context.Context, id string) (surfaces.File, error)
	Sandboxes  *sandbox.Stack
	Index      *reference.Files

	// Apps and Workflows are the folder's, and outlive the chat.
	Apps      *apps.Registry
	Workflows *workflows.Workflows

	// OnRecord stores a record soon, and FlushRecords now. Journal is that of [changes.Options].
	OnRecord     func(key string, value json.RawMessage)
	FlushRecords func() error
	Journal      string
}

// A Set is the panes of one chat. A pane needs a field only if other code calls it; [Get] finds any.
type Set struct {
	Files   *files.Files
	Viewer  *viewer.Viewer
	Changes *changes.Changes
	Run     *run.Run
	Canvas  *canvas.Canvas
	Apps    *apps.Pane
	Agent   *agent.Panel

	options Options
	entries []entry

	fetching     sync.Mutex
	restoreFetch func() // set while fetch_url is withheld
}

type entry struct {
	Pane
	name workspace.Pane
	menu int // the place of its source in the @ menu
}

// New makes the panes and mounts them in the gate. It reads no folder until Start.
func New(o Options) (*Set, error) {
	s, ws := &Set{options: o}, o.Workspace

	// This is the one list of panes, in the order of the tabs and of the system prompt.
	s.Files = add(s, 0, files.New(ws, files.Options{Open: s.open}))
	s.Viewer = add(s, 4, viewer.New(ws))
	s.Changes = add(s, 1, changes.New(ws, changes.Options{
		Notice: func(text string) { o.Session().Notice(text) }, Seen: s.seen,
		OnRecord: o.OnRecord, Flush: o.FlushRecords, Journal: o.Journal,
	}))
	s.Run = add(s, 2, run.New(ws, o.Sandboxes))
	s.Canvas = add(s, 3, canvas.New(ws, canvas.Options{OnRecord: o.OnRecord}))
	agentMayShow := s.Names()
	s.Apps = add(s, 5, o.Apps.NewPane(ws, o.Gate, o.Attachment))
	add(s, 6, o.Workflows)
	s.Agent = add(s, 7, agent.New(ws, o.Session, agentMayShow))

	for _, e := range s.entries {
		if _, err := o.Gate.Mount(strict(e.Surface())); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func add[P Pane](s *Set, menu int, pane P) P {
	s.entries = append(s.entries, entry{pane, workspace.Pane(pane.Surface().ID), menu})
	return pane
}

func strict(surface surfaces.Surface) surfaces.Surface {
	surface.Strict = true
	return surface
}

// Surfaces returns what the panes offer in a folder, without opening a chat.
func Surfaces(ws *workspace.Workspace) ([]surfaces.Surface, error) {
	gate := surfaces.NewGate(surfaces.Options{})
	s, err := New(Options{Workspace: ws, Gate: gate, Apps: &apps.Registry{}, Workflows: &workflows.Workflows{}})
	if err != nil {
		return nil, err
	}
	s.Close()
	return gate.Surfaces(), nil
}

// Get returns the pane of a type.
func Get[P Pane](s *Set) P {
	for _, e := range s.entries {
		if pane, ok := e.Pane.(P); ok {
			return pane
		}
	}
	panic("panes.New does not list that pane")
}

// Names lists the panes, in order.
func (s *Set) Names() (names []workspace.Pane) {
	for _, e := range s.entries {
		names = append(names, e.name)
	}
	return names
}

// Tabs lists the panes that share the middle of the screen, in order.
func (s *Set) Tabs() []workspace.Pane {
	return slices.DeleteFunc(s.Names(), func(name workspace.Pane) bool { return !name.IsTab() })
}

// Sources returns what the panes have to point at, in the menu's order.
func (s *Set) Sources() (sources []reference.Source) {
	byMenu := func(a, b entry) int { return cmp.Compare(a.menu, b.menu) }
	for _, e := range slices.SortedStableFunc(slices.Values(s.entries), byMenu) {
		if pane, ok := e.Pane.(source); ok {
			sources = append(sources, pane.Source())
		}
	}
	return sources
}

// Start begins the background work that only a screen needs.
func (s *Set) Start() {
	for _, e := range s.entries {
		if pane, ok := e.Pane.(starter); ok {
			pane.Start()
		}
	}
}

// Close ends every job, and the work in the background.
func (s *Set) Close() {
	for _, e := range s.entries {
		if pane, ok := e.Pane.(closer); ok {
			pane.Close()
		}
	}
}

// frontKey is the state's key for the tab in front.
const frontKey = "front"

// Save returns the state of the panes, by key.
func (s *Set) Save() map[string]json.RawMessage {
	state := map[string]json.RawMessage{}
	state[frontKey], _ = json.Marshal(s.options.Workspace.Arrangement().Front) // a string always encodes
	for _, e := range s.entries {
		if pane, ok := e.Pane.(saver); ok {
			state[string(e.name)] = pane.Save()
		}
	}
	return state
}

// Load gives new panes what Save returned and what OnRecord was given. A pane
// that cannot load its part does not hold up the others.
func (s *Set) Load(state, records map[string]json.RawMessage, history []session.Message) error {
	var faults []error
	for _, e := range s.entries {
		if pane, ok := e.Pane.(recorder); ok {
			faults = append(faults, pane.Restore(records))
		}
		if pane, ok := e.Pane.(saver); ok && len(state[string(e.name)]) > 0 {
			faults = append(faults, pane.Load(state[string(e.name)]))
		}
	}
	s.Canvas.Recover(history)
	var front workspace.Pane
	if json.Unmarshal(state[frontKey], &front) == nil && slices.Contains(s.Tabs(), front) && front != workspace.Workflows {
		s.options.Workspace.Front(front)
	}
	return errors.Join(faults...)
}

func (s *Set) open(path string, line int) error {
	s.options.Index.MarkUsed(path)
	return s.Viewer.Open(path, line)
}

func (s *Set) seen(ctx context.Context) *seen.Files {
	messages := session.Transcript(ctx)
	if messages == nil {
		return nil
	}
	return seen.In(messages, s.options.Gate, s.options.Workspace)
}
