// Package desk sets the panes, the gate and a session side by side. The
// interface and a headless run work at the same desk.
package desk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/copane/copane/internal/agent/acceptance"
	"github.com/copane/copane/internal/panes/agent"
	"github.com/copane/copane/internal/panes/apps"
	"github.com/copane/copane/internal/panes/canvas"
	"github.com/copane/copane/internal/panes/changes"
	"github.com/copane/copane/internal/panes/files"
	"github.com/copane/copane/internal/panes/run"
	"github.com/copane/copane/internal/panes/seen"
	"github.com/copane/copane/internal/panes/viewer"
	"github.com/copane/copane/internal/panes/workflows"
	"github.com/copane/copane/internal/safety/secrets"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

// Options are what a desk needs from outside.
type Options struct {
	Judge func(surfaces.Intent) surfaces.Verdict
	// Private says which files' content stays out of references.
	Private func(abs string) bool
	// Revealed says which secret files the user's rules let go unmasked.
	Revealed func(abs string) bool
	// Instructions returns the system prompt, given the index of the actions that are not tools.
	Instructions func(index string) string
	// Sources join the panes' own in the @ menu.
	Sources []reference.Source
	// Session is passed on, with its Gate, Instructions and OnEvent filled in.
	Session session.Options
	// Workflows runs what the user starts, and Acceptances has the scripts that they have agreed to.
	Workflows   workflows.Backend
	Acceptances *acceptance.Store
	// OnRecord keeps a record of Changes or Canvas, and OnChange hears that Save would differ.
	OnRecord func(key string, value json.RawMessage)
	OnChange func()
	// FlushRecords and Journal are those of [changes.Options].
	FlushRecords func() error
	Journal      string
}

// A Desk is the parts of a running copane that do not draw.
type Desk struct {
	Workspace *workspace.Workspace
	Gate      *surfaces.Gate
	Session   *session.Session
	Index     *reference.Files
	Files     *files.Files
	Viewer    *viewer.Viewer
	Changes   *changes.Changes
	Run       *run.Run
	Canvas    *canvas.Canvas
	Apps      *apps.Registry
	Agent     *agent.Panel
	Workflows *workflows.Workflows

	options Options

	fetching     sync.Mutex
	restoreFetch func() // set while fetch_url is withheld

	mu       sync.Mutex
	onChange func()
	onEvent  func(session.Event)
}

// New sets up a desk. It reads no folder until Start.
func New(ws *workspace.Workspace, options Options) (*Desk, error) {
	d := &Desk{Workspace: ws, options: options}
	gate := surfaces.Options{Judge: options.Judge, Attachment: d.attachment, Filter: ws.Secrets}
	if !options.Session.Unattended {
		gate.Ask = func(ctx context.Context, card surfaces.Card) surfaces.Decision { return d.Session.Ask(ctx, card) }
	}
	d.Gate = surfaces.NewGate(gate)
	d.Index = reference.NewFiles(ws.Dir, reference.FilesOptions{
		Private: options.Private, Mask: d.Gate.Mask, Revealed: options.Revealed,
	})
	d.Viewer = viewer.New(ws)
	d.Files = files.New(ws, files.Options{Open: d.open})
	d.Changes = changes.New(ws, changes.Options{
		Notice: func(text string) { d.Session.Notice(text) }, OnRecord: options.OnRecord, Seen: d.seen,
		Flush: options.FlushRecords, Journal: options.Journal,
	})
	d.Run = run.New(ws)
	d.Canvas = canvas.New(ws, canvas.Options{OnRecord: options.OnRecord})
	d.Apps = apps.New(ws, d.Gate)
	d.Apps.Attachment = d.attachment
	d.Workflows = workflows.New(ws, options.Workflows, options.Acceptances)
	d.Agent = agent.New(ws, func() *session.Session { return d.Session })
	for _, surface := range []surfaces.Surface{d.Files.Surface(), d.Viewer.Surface(), d.Changes.Surface(), d.Run.Surface(), d.Canvas.Surface(), d.Apps.Surface(), d.Workflows.Surface(), d.Agent.Surface()} {
		surface.Strict = true
		if _, err := d.Gate.Mount(surface); err != nil {
			return nil, err
		}
	}
	talk := options.Session
	talk.Gate, talk.Instructions, talk.OnEvent = d.Gate, options.Instructions(d.Gate.Index()+"\n"+d.Canvas.Index()), d.happened
	talk.Refresh = d.Apps.Refresh
	d.Session = session.New(talk)
	ws.Secrets.Configure(secrets.Options{Allowed: options.Revealed, MaskedEarlier: d.hasMasks})
	ws.OnChange(d.changed)
	return d, nil
}

// Start begins the background work that only a screen needs.
func (d *Desk) Start() {
	d.Files.Start()
	d.Index.Start()
}

// Close stops the turn and ends every job.
func (d *Desk) Close() {
	d.Session.Stop()
	d.Session.Wait()
	d.Run.Close()
	d.Index.Close()
	d.Files.Close()
	d.Viewer.Close()
}

// Sources returns what @ can point at, in the menu's order.
func (d *Desk) Sources() []reference.Source {
	others := append([]reference.Source{
		d.Changes.Source(), d.Run.Source(), d.Canvas.Source(), d.Viewer.Source(), d.Apps.Source(),
		d.Workflows.Source(), d.Agent.Source(),
	}, d.options.Sources...)
	sources := []reference.Source{d.Index}
	for _, source := range others {
		sources = append(sources, maskedSource{source, d.Gate})
	}
	return sources
}

// A maskedSource has the gate's filter applied to what it reads.
type maskedSource struct {
	reference.Source
	gate *surfaces.Gate
}

func (s maskedSource) Mask(text string) string { return s.gate.Mask(text) }

// Listen sets who hears of changes to the panes and the session. Either may be nil.
func (d *Desk) Listen(onChange func(), onEvent func(session.Event)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.onChange, d.onEvent = onChange, onEvent
}

func (d *Desk) listeners() (onChange func(), onEvent func(session.Event)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.onChange, d.onEvent
}

func (d *Desk) changed() {
	d.options.OnChange()
	if onChange, _ := d.listeners(); onChange != nil {
		onChange()
	}
}

func (d *Desk) happened(event session.Event) {
	if event.Result != nil {
		d.Files.Refresh()
	}
	if _, onEvent := d.listeners(); onEvent != nil {
		onEvent(event)
	}
}

func (d *Desk) open(path string, line int) error {
	d.Index.MarkUsed(path)
	return d.Viewer.Open(path, line)
}

func (d *Desk) seen(ctx context.Context) *seen.Files {
	messages := session.Transcript(ctx)
	if messages == nil {
		return nil
	}
	return seen.In(messages, d.Gate, d.Workspace)
}

// attachment finds a file among those that the user has sent in this conversation.
func (d *Desk) attachment(_ context.Context, id string) (surfaces.File, error) {
	for i := range d.Session.Len() {
		message := d.Session.At(i)
		for _, file := range message.Attachments {
			if file.ID != id || message.Local {
				continue
			}
			if file.Masked {
				return surfaces.File{}, errors.New("secrets in it were masked, so it is no longer the user's file; ask them to copy it")
			}
			data := file.Original
			if data != nil && strings.HasPrefix(file.MediaType, "image/") {
				file.MediaType = http.DetectContentType(data) // the model's copy may be in another format
			}
			if data == nil {
				data = file.Data
			}
			if data == nil {
				data = []byte(file.Text)
			}
			return surfaces.File{Name: file.Name, MediaType: file.MediaType, Data: data}, nil
		}
	}
	return surfaces.File{}, fmt.Errorf("this conversation has no attachment %s", id)
}

func (d *Desk) hasMasks() bool {
	for i := range d.Session.Len() {
		if d.Session.At(i).HasMasks() {
			return true
		}
	}
	return false
}

// frontKey is the state's key for the tab in front.
const frontKey = "front"

// A keeper is a pane whose place is stored with the conversation.
type keeper interface {
	Save() json.RawMessage
	Load(json.RawMessage) error
}

func (d *Desk) keepers() map[string]keeper {
	return map[string]keeper{"files": d.Files, "viewer": d.Viewer, "run": d.Run}
}

// Save returns the state of the panes, by key.
func (d *Desk) Save() map[string]json.RawMessage {
	state := map[string]json.RawMessage{}
	state[frontKey], _ = json.Marshal(d.Workspace.Arrangement().Front) // a string always encodes
	for key, pane := range d.keepers() {
		state[key] = pane.Save()
	}
	return state
}

// Load replaces the state of the panes, and the records of Changes and Canvas.
// A pane that cannot load its part does not hold up the others.
func (d *Desk) Load(state, records map[string]json.RawMessage) error {
	d.Workspace.ForgetTouches()
	edits := maps.Clone(records)
	maps.DeleteFunc(edits, func(key string, _ json.RawMessage) bool { return !strings.HasPrefix(key, "change/") })
	faults := []error{d.Changes.Load(edits), d.Canvas.Load(records)}
	d.Canvas.Recover(d.Session)
	for key, pane := range d.keepers() {
		if err := pane.Load(state[key]); err != nil {
			faults = append(faults, err, pane.Load(nil)) // or it would show the conversation before
		}
	}
	front := workspace.Viewer
	if json.Unmarshal(state[frontKey], &front) != nil || !slices.Contains(workspace.Tabs, front) || front == workspace.Workflows {
		front = workspace.Viewer
	}
	d.Workspace.Front(front)
	return errors.Join(faults...)
}
