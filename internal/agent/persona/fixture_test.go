package persona

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/agent/definition"
	"github.com/copane/copane/internal/agent/proposal"
	"github.com/copane/copane/internal/panes/apps"
	"github.com/copane/copane/internal/sys/proc"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

func TestMain(m *testing.M) {
	proc.RunSubcommand(proc.Watcher)
	m.Run()
}

// A step is one scripted reply of a sub-agent's model.
type step func(context.Context, func(session.Delta)) (session.Reply, error)

func says(text string) step {
	return func(_ context.Context, emit func(session.Delta)) (session.Reply, error) {
		emit(session.Delta{Text: text})
		return session.Reply{Stop: session.StopEnd, Usage: &session.Usage{Input: 100, Output: 10}}, nil
	}
}

func calls(tool, args string) step {
	return func(context.Context, func(session.Delta)) (session.Reply, error) {
		call := session.ToolCall{ID: "c", Name: tool, Args: json.RawMessage(args)}
		return session.Reply{ToolCalls: []session.ToolCall{call}, Usage: &session.Usage{Input: 100, Output: 10}}, nil
	}
}

func task(agent string) string { return `{"agent":"` + agent + `","task":"Do it."}` }

// A rig is a project with definitions on disk, a real gate, and one script for all sub-agents.
type rig struct {
	Host
	t       *testing.T
	library *definition.Library
	parent  *session.Session

	script   []step
	requests []session.Request
	ran      []string          // the actions of the rig's own surfaces
	judged   []surfaces.Intent // each is allowed, unless its action is denied
	denied   string

	mu       sync.Mutex // a turn's last event may come after its end
	progress []string
}

func newRig(t *testing.T) *rig {
	ws, err := workspace.Open(t.TempDir())
	must(t, err)
	r := &rig{t: t, parent: session.New(session.Options{})}
	board, _ := proposal.NewBoard(r.parent, nil, func(json.RawMessage) {})
	r.Host = Host{
		Workspace: ws, Gate: surfaces.NewGate(surfaces.Options{Judge: r.judge, Filter: ws.Secrets}),
		Apps: &apps.Registry{}, GrantsOf: "me", WidgetIndex: "(widgets)",
		Instructions: func(index string) string { return "(usual)" + index },
		Server:       func(context.Context, string) error { return nil },
		Runner:       func(config.AgentModel) (session.Runner, error) { return r, nil },
		Parent:       func() *session.Session { return r.parent },
		Board:        func() *proposal.Board { return board },
	}
	pane := r.Apps.NewPane(ws, r.Gate, func(context.Context, string) (surfaces.File, error) {
		return surfaces.File{}, errors.New("there is no such attachment")
	})
	for _, s := range []surfaces.Surface{
		r.surface("viewer", "read_file", "fetch_url"), r.surface("run", "run_command"),
		r.surface("canvas", "show_widget"), pane.Surface(),
	} {
		_, err := r.Gate.Mount(s)
		must(t, err)
	}
	r.library = &definition.Library{
		Workspace: ws, Config: t.TempDir(), Data: t.TempDir(), Surfaces: r.Gate.Surfaces(),
		Servers: map[string]config.MCPServer{"git": {}, "mail": {}, "off": {Disabled: true}},
	}
	pane.Attach()
	for _, s := range []surfaces.Surface{r.surface("git", "log", "push"), r.surface("mail", "send")} {
		_, err := r.Apps.Join(apps.KindMCP, s.ID).Mount(s)
		must(t, err)
	}
	return r
}

func (r *rig) surface(id string, actions ...string) surfaces.Surface {
	s := surfaces.Surface{ID: id}
	for _, name := range actions {
		run := func(context.Context, *surfaces.Call) (any, error) {
			r.ran = append(r.ran, name)
			return "ran", nil
		}
		s.Actions = append(s.Actions, surfaces.Action{ID: name, Tool: true, Run: run})
	}
	return s
}

func (r *rig) judge(intent surfaces.Intent) surfaces.Verdict {
	r.judged = append(r.judged, intent)
	if intent.Action == r.denied {
		return surfaces.Verdict{Outcome: surfaces.Deny}
	}
	return surfaces.Verdict{Outcome: surfaces.Allow}
}

func (r *rig) Run(ctx context.Context, request session.Request, emit func(session.Delta)) (session.Reply, error) {
	r.requests = append(r.requests, request)
	if len(r.script) == 0 {
		return session.Reply{}, errors.New("the script has run out")
	}
	next := r.script[0]
	r.script = r.script[1:]
	return next(ctx, emit)
}

// write takes a path in the project, or with "~/" in the user's config folder.
func (r *rig) write(name, text string) {
	path := filepath.Join(r.Workspace.Dir, name)
	if rest, own := strings.CutPrefix(name, "~/"); own {
		path = filepath.Join(r.library.Config, rest)
	}
	must(r.t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
}

func (r *rig) define(slug, fields string) {
	r.write(".copane/agents/"+slug+".yaml", fmt.Sprintf("name: %s\nsystemPrompt: Be %s.\n%s\n", slug, slug, fields))
}

// function writes one of the user's own, and grants it.
func (r *rig) function(slug, fields string) {
	for _, schema := range []string{"inputSchema", "outputSchema"} {
		if !strings.Contains(fields, schema) {
			fields += "\n" + schema + ": {type: object}"
		}
	}
	r.write("~/functions/"+slug+".yaml", "description: d\n"+fields+"\n")
	r.Grants = append(r.Grants, slug)
}

// try returns the persona of an agent named top, with these fields.
func (r *rig) try(fields string) (Persona, error) {
	r.t.Helper()
	r.define("top", fields)
	b, err := r.library.Find("top")
	must(r.t, err)
	must(r.t, b.Fault)
	return r.For(b)
}

func (r *rig) persona(fields string) Persona {
	r.t.Helper()
	p, err := r.try(fields)
	must(r.t, err)
	return p
}

// call uses a tool as a model would, and returns its answer or its error as text.
func (r *rig) call(p Persona, tool, args string) string {
	return r.callIn(r.t.Context(), p, tool, args)
}

func (r *rig) callIn(ctx context.Context, p Persona, tool, args string) string {
	request, err := p.Gate.RequestFor(tool, json.RawMessage(args))
	if err != nil {
		return "error: " + err.Error()
	}
	request.OnProgress = func(p surfaces.Progress) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.progress = append(r.progress, p.Message)
	}
	result := p.Gate.Do(ctx, request)
	if result.Error != nil {
		return "error: " + result.Error.Message
	}
	text := string(result.Data)
	_ = json.Unmarshal(result.Data, &text) // any other value stays JSON
	return text
}

// toolNames leaves out those that every gate has.
func toolNames(tools []surfaces.Tool) string {
	var names []string
	for _, tool := range tools {
		if !slices.Contains([]string{"call", "describe", "read"}, tool.Name) {
			names = append(names, tool.Name)
		}
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t *testing.T, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("got %.500q, want %q", fmt.Sprint(got), want)
	}
}

func has(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("%q is missing from %.2000q", part, fmt.Sprint(got))
		}
	}
}

func lacks(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("%q should not be in %.2000q", part, fmt.Sprint(got))
		}
	}
}
