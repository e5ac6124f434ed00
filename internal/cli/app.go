package cli

import (
	"errors"
	"path/filepath"

	"github.com/copane/copane/internal/crash"
	"github.com/copane/copane/internal/instructions"
	"github.com/copane/copane/internal/policy"
	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/internal/workspace/desk"
	"github.com/copane/copane/session"
)

// An app is one copane at work in one folder, with or without a screen.
type app struct {
	setup
	db           *store.DB
	policy       *policy.Policy
	desk         *desk.Desk
	models       *models
	conversation *conversation
	forgetCrash  func()
}

func openApp(dir string, s setup, f flags) (*app, error) {
	ws, err := workspace.Open(dir, s.home.config, s.home.data)
	if err != nil {
		return nil, usage(err)
	}
	a := &app{setup: s}
	a.conversation = &conversation{app: a}
	if err := a.wire(ws, f.headless); err != nil {
		return nil, err
	}
	if a.db, err = store.Open(s.home.database()); err != nil {
		return nil, err
	}
	if err := a.conversation.begin(f); err != nil {
		return nil, errors.Join(err, a.db.Close())
	}
	a.forgetCrash = crash.Before(func() {
		a.desk.Run.Close()
		_ = a.conversation.flush() // the panic is the error to report
	})
	return a, nil
}

func (a *app) wire(ws *workspace.Workspace, headless bool) (err error) {
	a.policy, err = policy.New(policy.Options{
		Workspace: ws, Mode: policy.Mode(a.settings.Approve), File: a.home.rulesFile(),
		Allow: a.settings.Allow, Deny: a.settings.Deny, OnChange: ws.Changed,
	})
	if err != nil {
		return usage(err)
	}
	ws.Hide(a.policy.Hidden)
	a.desk, err = desk.New(ws, desk.Options{
		Judge:   a.policy.Judge,
		Private: a.private,
		Instructions: func(index string) string {
			text, faults := instructions.Build(ws, filepath.Join(a.home.config, instructions.FileName), index, headless)
			for _, fault := range faults {
				a.conversation.remarks = append(a.conversation.remarks, fault.Error())
			}
			return text
		},
		Session:  session.Options{MaxSteps: a.settings.MaxSteps, Unattended: headless},
		OnRecord: a.conversation.keepRecord,
		OnChange: a.conversation.panesChanged,
	})
	if err != nil {
		return err
	}
	a.models = &models{settings: a.settings, session: a.desk.Session}
	if err := a.models.connect(a.server); err != nil {
		return usage(err)
	}
	return nil
}

// private reports whether a file's content stays home even when the user points at it.
func (a *app) private(abs string) bool { return a.desk.Workspace.Owns(abs) || a.policy.Hidden(abs) }

func (a *app) close() error {
	a.forgetCrash()
	a.desk.Close()
	return errors.Join(a.conversation.close(), a.db.Close())
}
