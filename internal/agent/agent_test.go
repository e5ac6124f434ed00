package agent

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/copane/copane/internal/agent/definition"
	"github.com/copane/copane/internal/agent/persona"
	"github.com/copane/copane/internal/connect/mcp/client"
	"github.com/copane/copane/internal/panes/apps"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
)

const scout = "name: The Scout\nsystemPrompt: Look.\n"

type rig struct {
	Loader
	t *testing.T
}

// newRig makes a project the current folder.
func newRig(t *testing.T) *rig {
	ws, err := workspace.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(ws.Dir)
	library := &definition.Library{Workspace: ws, Config: t.TempDir(), Data: t.TempDir()}
	return &rig{Loader{Library: library, ServerOptions: client.Options{Apps: &apps.Registry{}, Project: ws.Dir}}, t}
}

func (r *rig) write(path, text string) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) choose(ref string, onCommandLine bool) Choice {
	r.t.Helper()
	choice, err := Choose(r.Library, ref, onCommandLine)
	if err != nil {
		r.t.Fatal(err)
	}
	return choice
}

// load checks that the error has fault in it, or for "" that there is none.
func (r *rig) load(choice Choice, fault string) *Agent {
	r.t.Helper()
	a, err := r.Load(choice)
	r.t.Cleanup(a.Close)
	if (err == nil) != (fault == "") || !strings.Contains(fmt.Sprint(err), fault) {
		r.t.Errorf("%+v: got %v, want %q", choice, err, fault)
	}
	if errors.Is(err, ErrUnaccepted) != strings.Contains(fault, "review") {
		r.t.Errorf("%+v: %v is taken for the wrong kind of fault", choice, err)
	}
	return a
}

func TestAProjectsDefinitionLoadsOnlyAsItWasAccepted(t *testing.T) {
	r := newRig(t)
	r.write(".copane/agents/scout.yaml", scout)
	choice := r.choose("the scout", true)
	if choice != (Choice{Ref: "scout"}) {
		t.Fatalf("got %+v", choice)
	}
	refused := r.load(choice, "is not accepted; review it with /agent, or with copane agents apply scout")
	if err := refused.Bundle.Accept(); err != nil {
		t.Fatal(err)
	}
	r.load(choice, "")
	r.write(".copane/agents/scout.yaml", scout+"description: Edited.\n")
	r.load(choice, "is changed; review")

	r.write(filepath.Join(r.Library.Config, "agents", "scout.yaml"), scout)
	r.load(choice, "")
}

func TestAFileOnTheCommandLineIsAcceptedButNotWhatItNames(t *testing.T) {
	r := newRig(t)
	r.write("my scout.yaml", scout)
	r.load(r.choose("my scout.yaml", false), "review it with /agent, or with copane agents apply '")
	choice := r.choose("my scout.yaml", true)
	t.Chdir(t.TempDir()) // a choice is stored, and holds from any folder
	r.load(choice, "")

	t.Chdir(r.Library.Workspace.Dir)
	r.write(".copane/skills/s/SKILL.md", "---\ndescription: d\n---\n")
	r.write("my scout.yaml", scout+"skills: [s]\n")
	r.load(choice, "review")
	r.load(r.choose("my scout.yaml", true), "review")
}

func TestAMissingOrInvalidDefinitionIsRefused(t *testing.T) {
	r := newRig(t)
	r.write(".copane/agents/bad.yaml", "name: Bad\n")
	faults := map[string]string{"bad": "systemPrompt", "bda": `no agent "bda"`, "gone.yaml": "cannot read"}
	for ref, fault := range faults {
		if _, err := Choose(r.Library, ref, true); !strings.Contains(fmt.Sprint(err), fault) {
			t.Errorf("%s: got %v", ref, err)
		}
		r.load(Choice{Ref: ref}, fault)
	}
}

func TestTheUsualAgentHasEverySkillAndNamesABadOne(t *testing.T) {
	r := newRig(t)
	r.write(".claude/skills/good/SKILL.md", "---\ndescription: Works.\n---\n")
	r.write(".claude/skills/bad/SKILL.md", "No front matter.")
	host := persona.Host{Gate: surfaces.NewGate(surfaces.Options{}), Instructions: func(string) string { return "" }}
	who, err := r.load(r.choose("", true), "").Persona(host)
	if err != nil || !strings.Contains(who.Instructions, "- good: Works.") ||
		!strings.Contains(fmt.Sprint(who.Notes), "bad") {
		t.Errorf("got %+v, %v", who, err)
	}
}

func TestAProjectsServerIsNotStartedUnacceptedOrAfterAChange(t *testing.T) {
	r := newRig(t)
	r.write(".copane/agents/scout.yaml", scout+"mcpServers: [m]\n")
	r.write(".copane/mcp.json", `{"mcpServers":{"m":{"command":"./server"}}}`)
	r.write("server", "before")
	refused := r.load(Choice{Ref: "scout"}, "review")
	if err := refused.awaitServer(t.Context(), "m"); fmt.Sprint(err) != "it has not started" {
		t.Errorf("got %v", err)
	}
	if err := refused.Bundle.Accept(); err != nil {
		t.Fatal(err)
	}
	a := r.load(Choice{Ref: "scout"}, "")
	r.write("server", "after")
	if err := a.awaitServer(t.Context(), "m"); !strings.Contains(fmt.Sprint(err), "server changed after") {
		t.Errorf("got %v", err)
	}
}
