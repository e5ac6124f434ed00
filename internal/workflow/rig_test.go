package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/session"
)

const header = "meta = {\"name\": \"test\", \"description\": \"A test\"}\n"

// body is a script whose run has these lines. The first is line 3.
func body(lines ...string) string {
	return header + "def run(ctx, args):\n    " + strings.Join(lines, "\n    ") + "\n"
}

// A rig is an engine with a host that notes what it is asked.
type rig struct {
	Engine
	t       *testing.T
	dir     string
	timeout time.Duration
	changes monitor

	reply   func(ctx context.Context, key string, turn Turn) (string, error) // nil echoes
	verdict Verdict

	mu    sync.Mutex
	notes []string
}

func newRig(t *testing.T) *rig { return rigIn(t, t.TempDir()) }

func rigIn(t *testing.T, dir string) *rig {
	db, err := store.Open(filepath.Join(dir, "copane.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return &rig{Engine: Engine{db}, t: t, dir: dir, timeout: time.Minute}
}

func (g *rig) note(text string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.notes = append(g.notes, text)
}

// noted returns the rest of the notes that start with prefix, sorted, and forgets them.
func (g *rig) noted(prefix string) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	var found []string
	g.notes = slices.DeleteFunc(g.notes, func(note string) bool {
		rest, ok := strings.CutPrefix(note, prefix+" ")
		if ok {
			found = append(found, rest)
		}
		return ok
	})
	slices.Sort(found)
	return strings.Join(found, ",")
}

type fakeAgent struct {
	*rig
	key   string
	turns atomic.Int64
}

func (g *rig) OpenAgent(_ context.Context, spec AgentSpec) (Agent, error) {
	if spec.Model == "absent" {
		return nil, errors.New("no such model")
	}
	if spec.Sandbox != nil {
		g.note("confined " + spec.Key + ":" + spec.Sandbox.(fakeSandbox).key)
	}
	g.note("open " + spec.Key)
	return &fakeAgent{rig: g, key: spec.Key}, nil
}

func (a *fakeAgent) Turn(ctx context.Context, turn Turn) (string, error) {
	a.note("turn " + a.key)
	a.turns.Add(1)
	if a.reply == nil {
		return "re: " + turn.Prompt, nil
	}
	return a.reply(ctx, a.key, turn)
}

func (a *fakeAgent) Usage() session.Usage {
	return session.Usage{Input: 10 * int(a.turns.Load()), Output: int(a.turns.Load())}
}
func (a *fakeAgent) Conversation() string { return "c-" + a.key }
func (a *fakeAgent) Close()               { a.note("close " + a.key) }

type fakeSandbox struct {
	*rig
	key string
}

func (g *rig) OpenSandbox(_ context.Context, spec SandboxSpec) (Sandbox, error) {
	if spec.Provider == "absent" {
		return nil, errors.New("no such provider")
	}
	g.note("sandbox " + spec.Key + ":" + strings.Join(spec.Network, " "))
	return fakeSandbox{g, spec.Key}, nil
}
func (s fakeSandbox) Provider() string { return "fake" }
func (s fakeSandbox) Close()           { s.note("shut " + s.key) }

func (g *rig) Exec(_ context.Context, command Command) (CommandResult, error) {
	g.note("exec " + command.Line)
	switch command.Line {
	case "false":
		return CommandResult{Code: 1}, nil
	case "denied":
		return CommandResult{Denied: "the user said no"}, nil
	}
	return CommandResult{Output: command.Line}, nil
}

func (g *rig) Decide(_ context.Context, decision Decision) (Verdict, error) {
	g.note("decide " + decision.State)
	return g.verdict, nil
}

func (g *rig) write(name, source string) string {
	path := filepath.Join(folder(g.dir), name+extension)
	if err := errors.Join(os.MkdirAll(folder(g.dir), 0o700), os.WriteFile(path, []byte(source), 0o600)); err != nil {
		g.t.Fatal(err)
	}
	return path
}

func (g *rig) options() Options {
	return Options{Host: g, Timeout: g.timeout, Notify: func(string) { g.changes.notify() }}
}

func (g *rig) started(run *Run, err error) *Run {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
	g.t.Cleanup(func() { run.Wait() })
	return run
}

func (g *rig) tryStart(id, source string) (*Run, error) {
	script, err := Load(g.write("test", source))
	if err != nil {
		return nil, err
	}
	return g.Start(g.t.Context(), Request{Script: script, ID: id, Dir: g.dir, Args: json.RawMessage(`{"n":2}`)}, g.options())
}

// start begins the run "r".
func (g *rig) start(source string) *Run {
	g.t.Helper()
	return g.started(g.tryStart("r", source))
}

// run does a whole run under a new id.
func (g *rig) run(source string) Snapshot {
	g.t.Helper()
	return g.started(g.tryStart("", source)).Wait()
}

// again continues the run "r".
func (g *rig) again(from string) *Run {
	g.t.Helper()
	return g.started(g.Continue(g.t.Context(), Resumption{ID: "r", Dir: g.dir, FromStage: from}, g.options()))
}

func (g *rig) await(run *Run, ready func(Snapshot) bool) (s Snapshot) {
	g.t.Helper()
	_ = g.changes.until(g.t.Context(), func() bool {
		s = run.Snapshot()
		return ready(s) || s.Status != Running
	})
	if !ready(s) {
		g.t.Fatalf("it ended %s: %s", s.Status, s.Reason)
	}
	return s
}

func awaits(name string) func(Snapshot) bool {
	return func(s Snapshot) bool {
		return slices.ContainsFunc(s.Awaited, func(a Awaited) bool { return a.Name == name })
	}
}

func (g *rig) signal(name, text string) {
	g.t.Helper()
	if err := g.Signal("r", name, text); err != nil {
		g.t.Fatal(err)
	}
}

// use calls a tool, and returns what the model would read.
func use(turn Turn, name, params string) string {
	for _, tool := range turn.Tools {
		if tool.Name == name {
			text, err := tool.Run(json.RawMessage(params))
			if err != nil {
				return err.Error()
			}
			return text
		}
	}
	return "no such tool"
}

func hang(ctx context.Context) (string, error) {
	<-ctx.Done()
	return "", ctx.Err()
}

func completes(t *testing.T, s Snapshot, value string) {
	t.Helper()
	if s.Status != Completed || string(s.Value) != value {
		t.Errorf("got %s %s %s\nwant completed %s", s.Status, s.Value, s.Reason, value)
	}
}

func ends(t *testing.T, s Snapshot, status Status, reason string) {
	t.Helper()
	if s.Status != status || !strings.Contains(s.Reason, reason) {
		t.Errorf("got %s %s %q\nwant %s %q", s.Status, s.Value, s.Reason, status, reason)
	}
}

func refused(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want an error with %q", err, part)
	}
}

func same[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
