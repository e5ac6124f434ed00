// Package app is copane without a screen or a command line. An [App] has the
// store and the settings, a [Project] what the chats of one folder share, and a
// [Chat] one conversation with its panes, gate, policy, sandbox and queue.
package app

import (
	"cmp"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/model"
	"github.com/copane/copane/internal/panes/changes"
	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/session"
)

// An InputError is the user's to mend, in a flag, a setting or a name.
type InputError struct{ Err error }

func (e InputError) Error() string { return e.Err.Error() }
func (e InputError) Unwrap() error { return e.Err }

// UserIdentity is whose grants hold in the interface.
const UserIdentity = "me"

// Config is what holds for every chat of an app. Home and Settings are required.
type Config struct {
	Home     Home
	Settings *config.Settings
	// Sandbox is the user's own, which a definition or a workflow can only narrow.
	Sandbox *config.Sandbox
	Version string

	// ModelNamed says that a flag chose the model, which then outranks a definition's.
	ModelNamed bool
	// ACPCommand is the command of --acp, the one external agent that may start in the project's folder.
	ACPCommand string
	// Debug and Runner are those of [model.Options].
	Debug  io.Writer
	Runner session.Runner

	// GrantsOf names whose grants let agents call functions, or nobody.
	GrantsOf string
	// Unattended says that nobody can be asked. Warn and Progress then print a line, and must be set.
	Unattended     bool
	Warn, Progress func(text string)
}

// An App is one running copane. It is safe for concurrent use.
type App struct {
	Config
	DB      *store.DB
	Servers *model.Servers

	// composing guards the composers of all chats. It is one lock, so that an
	// interface which holds it is never entered by two composers' commands at once.
	composing   sync.Mutex
	forgetCrash func()

	// opening is held while a chat is opened or closed, and taken before mu.
	opening sync.Mutex
	remarks []string // for the first chat
	closed  bool

	mu       sync.Mutex
	projects []*Project
}

// Open opens the store, and mends any file that a kill left half written.
func Open(c Config) (*App, error) {
	db, err := store.Open(c.Home.Database())
	if err != nil {
		return nil, err
	}
	a := &App{Config: c, DB: db, remarks: changes.Recover(c.Home.journals())}
	if notice := db.Notice(); notice != "" {
		a.remarks = append(a.remarks, notice)
	}
	a.Servers = model.NewServers(model.Options{
		Profiles: c.Settings.Profiles, SettingsFile: c.Home.SettingsFile(), Debug: c.Debug, Runner: c.Runner,
	})
	a.forgetCrash = crash.Before(func() {
		for _, p := range a.openProjects() {
			p.closeInPanic()
		}
	})
	return a, nil
}

// Close ends all that runs, and saves every chat.
func (a *App) Close() error {
	a.opening.Lock()
	defer a.opening.Unlock()
	a.closed = true
	a.forgetCrash()
	var faults []error
	for _, p := range a.openProjects() {
		faults = append(faults, p.close())
	}
	return errors.Join(append(faults, a.DB.Close())...)
}

func (a *App) openProjects() []*Project {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.projects)
}

// project opens a folder, unless it is open. With none named, that is the one of
// the conversation to resume, or else the current one. The caller holds a.opening.
func (a *App) project(dir, resume string) (*Project, error) {
	if dir == "" && resume != "" {
		dir = a.folderOf(resume)
	}
	ws, err := a.Home.OpenWorkspace(cmp.Or(dir, "."))
	if err != nil {
		return nil, err
	}
	for _, p := range a.openProjects() {
		if p.Dir == ws.Dir {
			return p, nil
		}
	}
	p, err := newProject(a, ws)
	if err != nil {
		return nil, InputError{err}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.projects = append(a.projects, p)
	return p, nil
}

// folderOf returns the folder of the conversation whose id starts so, if that is still there.
func (a *App) folderOf(id string) string {
	summaries, _ := a.DB.List("") // resuming reports any failure
	for _, summary := range summaries {
		if !strings.HasPrefix(summary.ID, id) {
			continue
		}
		if info, err := os.Stat(summary.Dir); err == nil && info.IsDir() {
			return summary.Dir
		}
	}
	return ""
}
