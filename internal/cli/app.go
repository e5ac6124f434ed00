package cli

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/copane/copane/internal/agent/acceptance"
	"github.com/copane/copane/internal/app/desk"
	"github.com/copane/copane/internal/connect/mcp/client"
	"github.com/copane/copane/internal/input/gitsource"
	"github.com/copane/copane/internal/model/instructions"
	"github.com/copane/copane/internal/panes/changes"
	"github.com/copane/copane/internal/safety/policy"
	"github.com/copane/copane/internal/safety/sandbox"
	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/internal/store/export"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
)

// An app is one copane at work in one folder, with or without a screen.
type app struct {
	setup
	db           *store.DB
	policy       *policy.Policy
	sandboxes    *sandbox.Stack
	desk         *desk.Desk
	models       *models
	mcpClient    *client.Client
	conversation *conversation
	cast         *cast
	workflows    *workflowBackend
	wires        []interface{ Close() }
	declined     declinedCalls
	forgetCrash  func()
}

// openApp opens a folder. With none named, that is the resumed conversation's or else the current one.
func openApp(dir string, s setup, f flags) (_ *app, err error) {
	a := &app{setup: s}
	a.conversation = &conversation{app: a}
	if a.db, err = store.Open(s.home.database()); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			a.sandboxes.Close()
			a.cast.closeServers()
			err = errors.Join(err, a.db.Close())
		}
	}()
	ws, err := workspace.Open(cmp.Or(dir, a.folderOf(f.resume), "."), s.home.config, s.home.data)
	if err != nil {
		return nil, usage(err)
	}
	a.conversation.remarks = changes.Recover(s.home.journals())
	if err := a.wire(ws, f); err != nil {
		return nil, err
	}
	if a.cast, err = a.newCast(f); err != nil {
		return nil, err
	}
	asked := a.cast.next
	if err := a.conversation.begin(f); err != nil {
		return nil, err
	}
	if err := a.cast.opened(asked); err != nil {
		return nil, errors.Join(err, a.conversation.stored.Load().Close())
	}
	a.mcpClient = a.newMCPClient(f.headless)
	a.forgetCrash = crash.Before(func() {
		defer a.cast.closeServers()
		defer a.mcpClient.Close()
		a.desk.Run.Close()
		a.sandboxes.Close()
		_ = a.conversation.flush() // the panic is the error to report
	})
	return a, nil
}

// folderOf returns the folder of the conversation whose id starts so, if that is still there.
func (a *app) folderOf(id string) string {
	if id == "" {
		return ""
	}
	summaries, _ := a.db.List("") // resuming reports any failure
	for _, summary := range summaries {
		if info, err := os.Stat(summary.Dir); strings.HasPrefix(summary.ID, id) && err == nil && info.IsDir() {
			return summary.Dir
		}
	}
	return ""
}

func (a *app) wire(ws *workspace.Workspace, f flags) (err error) {
	a.sandboxes = a.newSandboxes(ws)
	a.policy, err = policy.New(policy.Options{
		Workspace: ws, Mode: policy.Mode(a.settings.Approve), File: a.home.rulesFile(),
		Allow: a.settings.Allow, Deny: a.settings.Deny, Sandboxes: a.sandboxes, OnChange: ws.Changed,
	})
	if err != nil {
		return usage(err)
	}
	ws.Hide(a.policy.Hidden)
	a.workflows = &workflowBackend{app: a, headless: f.headless}
	judge := a.policy.Judge
	if f.headless {
		judge = a.declined.watch(judge)
	}
	a.desk, err = desk.New(ws, desk.Options{
		Judge:    judge,
		Private:  a.private,
		Revealed: a.policy.Reveals,
		Instructions: func(index string) string {
			text, faults := instructions.Build(ws, filepath.Join(a.home.config, instructions.FileName), index, f.headless)
			for _, fault := range faults {
				a.conversation.remarks = append(a.conversation.remarks, fault.Error())
			}
			return text
		},
		Sources: []reference.Source{gitsource.New(ws), export.Source(func() *store.DB { return a.db }, a.conversation.id)},
		Session: session.Options{
			MaxSteps: a.settings.MaxSteps, CompactAt: a.settings.CompactAt, NoAutoCompact: !a.settings.AutoCompact, Unattended: f.headless,
		},
		Workflows:   a.workflows,
		Acceptances: acceptance.New(a.home.data, ws.Dir),
		OnRecord:    a.conversation.keepRecord,
		OnChange:    a.panesChanged,

		FlushRecords: a.conversation.state.Flush,
		Journal:      a.home.journals(),
	})
	if err != nil {
		return err
	}
	if err := a.checkIn(a.desk); err != nil {
		return usage(err)
	}
	a.desk.Run.Confine(a.sandboxes)
	a.models = &models{settings: a.settings, session: a.desk.Session, agents: &agents{app: a, typed: f.acp}}
	if f.debug != "" {
		// It is written unbuffered, and stays open until the program ends.
		if a.models.debug, err = openDebugLog(f.debug); err != nil {
			return usagef("--debug: %w", err)
		}
	}
	if err := a.beginSandbox(); err != nil {
		return err
	}
	if err := a.models.connect(a.server); err != nil {
		return usage(err)
	}
	return nil
}

// private reports whether a file's content stays home even when the user points at it.
func (a *app) private(abs string) bool { return a.desk.Workspace.Owns(abs) || a.policy.Hidden(abs) }

func (a *app) close() error {
	a.stopWorkflows()
	a.forgetCrash()
	a.closeWires()
	a.desk.Close()
	defer a.sandboxes.Close()
	a.models.agents.close()
	defer a.cast.closeServers()
	defer a.mcpClient.Close()
	return errors.Join(a.conversation.close(), a.db.Close())
}
