//go:build unix

package ui

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/agent/acceptance"
	"github.com/copane/copane/internal/app/backend"
	"github.com/copane/copane/internal/app/desk"
	"github.com/copane/copane/internal/input/attach"
	"github.com/copane/copane/internal/panes/apps"
	"github.com/copane/copane/internal/panes/run"
	"github.com/copane/copane/internal/panes/workflows"
	"github.com/copane/copane/internal/safety/policy"
	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/internal/workflow"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

var errNotHere = errors.New("not in this test")

// A world is what the monkey plays in: the real interface, panes, session, gate
// and policy, with stand-ins for all that lies further out.
type world struct {
	ui    *model
	desk  *desk.Desk
	model *erratic
	shell *standIn
	audit *audit
	tally tally

	t          *testing.T
	db         *store.DB
	disconnect func()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newWorld(t *testing.T, wary bool) *world {
	ws, err := workspace.Open(t.TempDir())
	must(t, err)
	home := t.TempDir()
	for name, value := range map[string]string{"HOME": home, "TMPDIR": home, "VISUAL": "none"} {
		t.Setenv(name, value)
	}
	w := &world{t: t, shell: newStandIn(t), model: &erratic{ticks: make(chan struct{}, 2), random: rand.New(rand.NewPCG(*monkeySeed, 1))}}
	w.audit = &audit{dir: ws.Dir, tally: &w.tally, wary: wary, commands: map[string]int{}, allowed: map[string]bool{}}
	w.audit.restock()
	w.audit.policy, err = policy.New(policy.Options{Workspace: ws})
	must(t, err)
	w.db, err = store.Open(filepath.Join(home, "copane.db"))
	must(t, err)

	// The monkey is too quick to accept a workflow, so one of the two is accepted for it.
	const flow = ".copane/workflows/flow.star"
	accepted := acceptance.New(home, ws.Dir)
	must(t, accepted.Add("workflow", fmt.Sprintf("%q", workflows.Sources{{Path: flow, Text: monkeyFiles[flow]}})))

	shelf := &shelf{records: map[string]json.RawMessage{}}
	outside := func(abs string) bool { return !ws.At(abs).Inside }
	w.desk, err = desk.New(ws, desk.Options{
		Judge: w.audit.judge, Private: outside, Instructions: func(string) string { return "" },
		Session: session.Options{Runner: w.model, MaxSteps: 8}, Workflows: &troupe{db: w.db}, OnChange: func() {},
		OnRecord: shelf.keep, Acceptances: accepted,
	})
	must(t, err)
	shelf.desk = w.desk
	for _, surface := range []surfaces.Surface{w.desk.Viewer.Surface(), w.desk.Changes.Surface(), w.desk.Run.Surface()} {
		_, err := w.desk.Gate.Mount(w.audit.watched(surface))
		must(t, err)
	}
	w.connectShop()
	w.ui, err = newModel(backend.Options{
		Desk: w.desk, Settings: &config.Settings{Mouse: true, Notify: true}, Models: twoModels{}, Conversation: shelf, Permissions: w.audit,
		Attachments: folderFiles{attach.Reader{Private: outside, Limits: attach.Default}, ws.Dir},
		Prompts: func() ([]composer.Command, []error) {
			return []composer.Command{{Name: "mine", Summary: monkeyText, Run: func(string) error { return errNotHere }}}, nil
		},
	})
	must(t, err)
	w.desk.Start()
	return w
}

// connectShop joins an application whose action puts a form to the user.
func (w *world) connectShop() {
	connected, disconnect := context.WithCancel(context.Background())
	order := func(ctx context.Context, _ *surfaces.Call) (any, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer context.AfterFunc(connected, cancel)()
		defer cancel()
		return w.desk.Apps.Forms.Ask(ctx, "shop", monkeyText, json.RawMessage(
			`{"type":"object","properties":{"count":{"type":"integer"},"gift":{"type":"boolean"}},"required":["count"]}`))
	}
	app := w.desk.Apps.Join("app", "shop")
	_, err := app.Mount(surfaces.Surface{
		ID: "shop", Actions: []surfaces.Action{{ID: "order", Description: monkeyText, Effect: surfaces.EffectView, Run: order}},
		Observations: []surfaces.Observation{{ID: "stock", Value: func() any { return monkeyText }}},
	})
	must(w.t, err)
	app.SetLog(monkeyText)
	app.SetReconnect(func() { app.SetStatus(monkeyText, true) })
	app.SetPrompts([]apps.Prompt{{Name: "greet", Get: func(context.Context, map[string]string) (string, error) { return monkeyText, nil }}})
	w.disconnect = disconnect
}

func (w *world) agentsJobRuns() bool {
	jobs, _ := w.desk.Run.Jobs()
	return slices.ContainsFunc(jobs, func(j run.Job) bool { return j.Alive() && !j.ByUser })
}

// closeWithAJobRunning closes as the command line does. Whatever the last steps were, there is then a child to end.
func (w *world) closeWithAJobRunning() {
	w.desk.Gate.DoAsUser(context.Background(), surfaces.Request{Surface: "run", Action: "run_command", Params: []byte(`{"command":"wait last"}`)})
	starting := func(j run.Job) bool { return j.Command == "wait last" && j.Alive() && w.desk.Run.Output(j.ID).End == 0 }
	for jobs, _ := w.desk.Run.Jobs(); slices.ContainsFunc(jobs, starting); jobs, _ = w.desk.Run.Jobs() {
		<-time.After(time.Millisecond)
	}
	w.ui.close()
	w.desk.Workflows.Close()
	w.disconnect()
	w.desk.Close()
	must(w.t, w.db.Close())
}

// A shelf is a Conversation that has made-up others to go to. Each comes with the panes of the one before.
type shelf struct {
	unstored
	desk *desk.Desk

	mu      sync.Mutex
	records map[string]json.RawMessage
}

func (s *shelf) keep(key string, value json.RawMessage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.records[key] = value; value == nil {
		delete(s.records, key)
	}
}

func (s *shelf) open(history []session.Message, panes map[string]json.RawMessage) error {
	if err := s.desk.Session.Open(history, nil); err != nil {
		return err
	}
	s.mu.Lock()
	if panes == nil {
		clear(s.records)
	}
	records := maps.Clone(s.records)
	s.mu.Unlock()
	return s.desk.Load(panes, records)
}

func (s *shelf) New() error                 { return s.open(nil, nil) }
func (s *shelf) Resume(string) error        { return s.open(talk(8), s.desk.Save()) }
func (s *shelf) Fork(_ string, n int) error { return s.open(talk(n), s.desk.Save()) }
func (*shelf) Find(query string) ([]backend.Listing, error) {
	return []backend.Listing{{Title: monkeyText}, {Snippet: "hit", Hit: 99}, {Elsewhere: monkeyText}}[min(len(query), 3):], nil
}
func (*shelf) Rename(string, string) error    { return nil }
func (*shelf) Delete(string) error            { return errNotHere }
func (*shelf) Export(string) (string, error)  { return "", errNotHere }
func (*shelf) Context() string                { return monkeyText }
func (*shelf) Carried(session.Message) string { return monkeyText }

// twoModels contacts no server, and only one of its models answers.
type twoModels struct{ oneModel }

func (twoModels) Servers() []backend.Server {
	return []backend.Server{{Name: "here", Detail: monkeyText}}
}
func (twoModels) List(context.Context, backend.Server) ([]string, error) {
	return []string{"m", monkeyText}, nil
}
func (twoModels) Use(backend.Server) error { return nil }
func (twoModels) Test(ctx context.Context, s backend.Server) error {
	if s.Model != "m" {
		<-ctx.Done()
	}
	return ctx.Err()
}

type folderFiles struct {
	attach.Reader
	dir string
}

func (f folderFiles) Admit(held []session.Attachment, next session.Attachment) error {
	return f.Limits.Admit(held, next)
}
func (f folderFiles) Dropped(pasted string) []string { return attach.Dropped(pasted, f.dir) }
func (folderFiles) Media(context.Context, reference.Pointer) (*session.Attachment, error) {
	return nil, nil
}

// A troupe runs workflows on the real engine, with agents that answer at once.
type troupe struct{ db *store.DB }

func (t *troupe) Engine() workflow.Engine          { return workflow.Engine{DB: t.db} }
func (*troupe) Host(string, func()) workflows.Host { return player{} }
func (*troupe) Transcript(string) (*session.Session, error) {
	s := session.New(session.Options{Gate: surfaces.NewGate(surfaces.Options{})})
	return s, s.Open(talk(8), nil)
}

// A player is both the host of a run and its agent.
type player struct{ workflow.Host }

func (p player) OpenAgent(context.Context, workflow.AgentSpec) (workflow.Agent, error) { return p, nil }
func (player) Turn(context.Context, workflow.Turn) (string, error) {
	return strings.ToValidUTF8(monkeyText, ""), nil
}
func (player) Usage() session.Usage { return session.Usage{Input: 1200} }
func (player) Conversation() string { return "c" }
func (player) Close()               {}
