//go:build unix

package acp

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/copane/copane/internal/connect/acp/acptest"
	"github.com/copane/copane/internal/panes"
	"github.com/copane/copane/internal/panes/apps"
	"github.com/copane/copane/internal/panes/workflows"
	"github.com/copane/copane/internal/safety/policy"
	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

func TestAgent(t *testing.T) { acptest.Serve(t) }

const ledger = "apples 3\npears 4\ntotal 8\n"

type turns = map[string][]acptest.Step

// A rig is real panes, gate, policy and session, with a scripted agent.
type rig struct {
	*panes.Set
	Workspace *workspace.Workspace
	Gate      *surfaces.Gate
	Session   *session.Session

	t       *testing.T
	fake    *acptest.Agent
	agent   *Agent
	policy  *policy.Policy
	changed chan struct{}
}

func newRig(t *testing.T, deny ...string) *rig {
	t.Helper()
	ws, err := workspace.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{t: t, changed: make(chan struct{}, 1)}
	if r.policy, err = policy.New(policy.Options{
		Workspace: ws, Mode: "ask", File: filepath.Join(t.TempDir(), "rules"), Allow: []string{"run echo *"}, Deny: deny,
	}); err != nil {
		t.Fatal(err)
	}
	ws.Hide(r.policy.Hidden)
	r.Workspace, r.Gate = ws, surfaces.NewGate(surfaces.Options{
		Judge: r.policy.Judge, Filter: ws.Secrets,
		Ask: func(ctx context.Context, card surfaces.Card) surfaces.Decision { return r.Session.Ask(ctx, card) },
	})
	r.Session = session.New(session.Options{Gate: r.Gate, OnEvent: func(session.Event) { channel.Signal(r.changed) }})
	r.Set, err = panes.New(panes.Options{
		Workspace: ws, Gate: r.Gate, Session: func() *session.Session { return r.Session },
		Index: reference.NewFiles(ws.Dir, reference.FilesOptions{}), OnRecord: func(string, json.RawMessage) {},
		Apps: &apps.Registry{}, Workflows: &workflows.Workflows{},
	})
	if err != nil {
		t.Fatal(err)
	}
	r.Apps.Attach()
	ws.OnChange(func() { channel.Signal(r.changed) })
	t.Cleanup(r.Close)
	t.Cleanup(r.Session.Close)
	r.write("ledger.txt", ledger)
	return r
}

func (r *rig) with(script acptest.Script) *rig {
	r.fake = acptest.New(r.t, script)
	r.restart(r.fake.Command)
	return r
}

// restart is a new copane on the same conversation.
func (r *rig) restart(command string) {
	if r.agent != nil {
		r.agent.Close()
	}
	r.agent = New(Options{
		Command: command, Name: "fake", Keys: []string{"OPENAI_API_KEY", "COPANE_API_KEY"},
		Server: func() ([]string, error) { return []string{"copane", "mcp"}, nil },
	}, r.parts("first"))
	r.t.Cleanup(r.agent.Close)
	r.Session.SetRunner(r.agent)
}

func (r *rig) parts(conversation string) Chat {
	return Chat{
		Conversation: conversation, Workspace: r.Workspace, Gate: r.Gate, Session: r.Session,
		Changes: r.Changes, Run: r.Run, Canvas: r.Canvas, Mode: r.policy.Mode,
	}
}

func (r *rig) path(name string) string { return filepath.Join(r.Workspace.Dir, name) }

func (r *rig) write(name, content string) {
	r.t.Helper()
	if err := os.WriteFile(r.path(name), []byte(content), 0o600); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) fileIs(name, want string) {
	r.t.Helper()
	if got, _ := os.ReadFile(r.path(name)); string(got) != want {
		r.t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func (r *rig) until(what string, done func() bool) {
	r.t.Helper()
	for deadline := time.After(30 * time.Second); !done(); {
		select {
		case <-r.changed:
		case <-deadline:
			r.t.Fatalf("waited in vain for %s; cards %+v, transcript:\n%s", what, r.Session.Cards(), r.transcript())
		}
	}
}

func (r *rig) send(text string) {
	r.t.Helper()
	if err := r.Session.Send(session.Message{Text: text}); err != nil {
		r.t.Fatal(err)
	}
}

// finish waits for the end of the turn, which must bring no more cards.
func (r *rig) finish() session.Status {
	r.t.Helper()
	r.until("the end of the turn", func() bool { return !r.Session.Status().Running || len(r.Session.Cards()) > 0 })
	if r.Session.Status().Running {
		r.t.Fatalf("asked again: %+v", r.Session.Cards())
	}
	return r.Session.Wait()
}

func (r *rig) chat(text string) session.Status {
	r.t.Helper()
	r.send(text)
	return r.finish()
}

func (r *rig) card() surfaces.Card {
	r.t.Helper()
	r.until("a card", func() bool { return len(r.Session.Cards()) > 0 })
	return r.Session.Cards()[0]
}

func (r *rig) decide(decision surfaces.Decision) surfaces.Card {
	r.t.Helper()
	card := r.card()
	r.Session.Decide(card.ID, decision)
	return card
}

func (r *rig) approve() surfaces.Card {
	r.t.Helper()
	return r.decide(surfaces.Decision{Approve: true})
}

// transcript has a line for each message that shows.
func (r *rig) transcript() string {
	var lines []string
	for i := range r.Session.Len() {
		m := r.Session.At(i)
		line := m.Reasoning + m.Text + m.Error
		for _, result := range m.ToolResults {
			line = strings.TrimSpace(m.Caller + ": " + result.Name + " " + result.Summary + " " + result.Code)
		}
		if line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

func (r *rig) has(text string, parts ...string) {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func (r *rig) lacks(text string, parts ...string) {
	r.t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			r.t.Errorf("%q should not be in:\n%s", part, text)
		}
	}
}

func (r *rig) count(name string, want int) {
	r.t.Helper()
	if got := r.fake.Got(name); len(got) != want {
		r.t.Errorf("the agent got %d of %s, want %d: %q", len(got), name, want, got)
	}
}
