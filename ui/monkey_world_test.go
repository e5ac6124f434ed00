//go:build unix

package ui

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/agent/acceptance"
	"github.com/copane/copane/internal/app"
	"github.com/copane/copane/internal/panes/run"
	"github.com/copane/copane/internal/panes/workflows"
	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/ui/internal/dialog"
	"github.com/copane/copane/ui/internal/setup"
)

var errNotHere = errors.New("not in this test")

// A world is what the monkey plays in: the real interface on a real app. The model,
// its server, the shell and the connected applications are the test's own.
type world struct {
	ui      *model
	app     *app.App
	project *app.Project
	model   *erratic
	shell   *standIn
	audit   *audit
	tally   tally

	t          *testing.T
	exports    string // a folder
	servers    []*httptest.Server
	clerk      *mcp.Server
	inUse      *store.Conversation
	connected  context.Context
	disconnect func()
}

func newWorld(t *testing.T, wary bool) *world {
	dir := scratchFolder(t)
	w := &world{t: t, shell: newStandIn(t), exports: t.TempDir()}
	w.model = &erratic{ticks: make(chan struct{}, 2), random: rand.New(rand.NewPCG(*monkeySeed, 1))}
	w.audit = newAudit(dir, w.model, &w.tally, wary)
	t.Setenv("TMPDIR", t.TempDir())
	t.Setenv("VISUAL", "none")
	w.connected, w.disconnect = context.WithCancel(context.Background())
	w.serveModels()
	w.app = openApp(t, w.model)
	w.app.Settings.MaxSteps = 8
	w.app.Settings.MCPServers = map[string]config.MCPServer{"clerk": w.serveClerk()}
	w.stockHome(dir)

	chat := openChat(t, w.app, dir, "")
	w.project = chat.Project
	w.connectShop(chat)
	must(t, errors.Join(chat.AwaitServers(t.Context())...))
	w.audit.watch(chat)
	w.ui = openWindow(t, w.app, chat)
	locked(w.ui, func() { w.adopt(w.ui.view) })
	return w
}

// stockHome stores a command, and three conversations: one of the folder, one of another, and one that is in use.
func (w *world) stockHome(dir string) {
	t, home := w.t, w.app.Home
	commands := filepath.Join(home.Config, "commands")
	must(t, os.MkdirAll(commands, 0o755))
	must(t, os.WriteFile(filepath.Join(commands, "mine.md"), []byte(monkeyFiles["notes.md"]), 0o644))

	// The monkey is too quick to accept a workflow, so one of the two is accepted for it.
	const flow = ".copane/workflows/flow.star"
	sources := fmt.Sprintf("%q", workflows.Sources{{Path: flow, Text: monkeyFiles[flow]}})
	must(t, acceptance.New(home.Data, dir).Add("workflow", sources))

	about := func(word string) []session.Message {
		return append([]session.Message{{Role: session.User, Text: word + " " + monkeyText}}, talk(8)...)
	}
	storeConversation(t, w.app, dir, about("near"))
	storeConversation(t, w.app, scratchFolder(t), about("far"))
	var err error
	w.inUse, _, err = w.app.DB.Resume(storeConversation(t, w.app, dir, about("busy")))
	must(t, err)
}

// adopt prepares a new view before it gets any input, and says what kind of chat it has. The caller holds the lock.
func (w *world) adopt(v *chatView) (kind string) {
	stored, _ := w.app.DB.Find(v.chat.ID()) // an empty one is not stored, and has no parent
	switch known := w.audit.shows(v.chat, stored.Parent); {
	case known || stored.Parent == "" && v.session.Len() > 0:
		kind = "a stored chat"
	case stored.Parent != "":
		kind = "a fork"
	default:
		kind = "a new chat"
	}
	w.replaceCommand(v, "model", setup.Flow{Host: noPrompts{v}, Models: v.chat.Models}.Named)
	w.replaceCommand(v, "export", func(string) error { return v.export(filepath.Join(w.exports, v.chat.ID()+".md")) })
	w.replaceCommand(v, "mode", func(string) error {
		if w.audit.nextMode() {
			v.nextMode()
		} else {
			v.chat.SetMode("plan")
		}
		return nil
	})

	switchTo := v.switchTo
	v.switchTo = func(open func() (*app.Chat, error), done func(*chatView, error)) {
		live := w.live(w.ui.view)
		switchTo(func() (*app.Chat, error) {
			next, err := open()
			if err == nil {
				w.audit.watch(next)
			}
			return next, err
		}, func(next *chatView, err error) {
			var kind string
			if err == nil {
				kind = w.adopt(next)
				w.countSwitch(kind, live)
			} else {
				w.tally.add("switch failed")
				w.tally.add(fmt.Sprintf("switch failed (%.60s)", err))
			}
			done(next, err)
			if err == nil && next.composer.Text() != "" && kind == "a fork" {
				w.tally.add("switch to edit a message")
			}
		})
	}
	return kind
}

func (w *world) replaceCommand(v *chatView, id string, run func(args string) error) {
	c := &v.commands[slices.IndexFunc(v.commands, func(c command) bool { return c.ID == id })]
	c.withArg, c.Run = run, func() { v.Fail(run("")) }
	v.setCommands(v.commands)
}

// noPrompts keeps /model from asking for a URL, where the monkey could type any host.
type noPrompts struct{ *chatView }

func (h noPrompts) Open(d dialog.Dialog) {
	if _, asks := d.(*dialog.Prompt); !asks {
		h.chatView.Open(d)
	}
}

// live says what a switch would have to end or carry over. The caller holds the lock.
func (w *world) live(v *chatView) map[string]bool {
	jobs, _ := v.chat.Panes.Run.Jobs()
	_, asked := v.session.Question()
	cards := v.session.Cards()
	return map[string]bool{
		"turn": v.session.Status().Running, "job": slices.ContainsFunc(jobs, run.Job.Alive), "card": len(cards) > 0,
		"form": v.chat.Panes.Apps.Forms.Waiting() != nil, "workflow": w.project.Workflows.Live() > 0,
		"question": asked, "queue": v.composer.Queued() > 0,
		"workflow's card": slices.ContainsFunc(cards, func(c surfaces.Card) bool { return c.Caller != "" }),
	}
}

func (w *world) countSwitch(kind string, live map[string]bool) {
	w.tally.add("switch")
	w.tally.add("switch to " + kind)
	for what, is := range live {
		if is {
			w.tally.add("switch with a " + what)
		}
	}
	if len(w.ui.held) > 0 {
		w.tally.add("switch with input held")
	}
}

func (w *world) agentsJobRuns() bool {
	jobs, _ := w.ui.view.chat.Panes.Run.Jobs()
	return slices.ContainsFunc(jobs, func(j run.Job) bool { return j.Alive() && !j.ByUser })
}

// close ends as the command line does. There is then a child to end, or a switch that is still under way.
func (w *world) close() {
	chat := w.ui.view.chat // the audit may not have reached a newer one
	last := surfaces.Request{Surface: "run", Action: "run_command", Params: []byte(`{"command":"wait last"}`)}
	chat.Gate.DoAsUser(context.Background(), last)
	pane := chat.Panes.Run
	starting := func(j run.Job) bool { return j.Command == "wait last" && j.Alive() && pane.Output(j.ID).End == 0 }
	for jobs, _ := pane.Jobs(); slices.ContainsFunc(jobs, starting); jobs, _ = pane.Jobs() {
		<-time.After(time.Millisecond)
	}
	w.ui.close()
	must(w.t, errors.Join(w.inUse.Close(), w.app.Close()))
	w.closePeers()
}
