//go:build unix

package app

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/model"
	"github.com/copane/copane/internal/safety/policy"
	"github.com/copane/copane/internal/safety/sandbox"
	"github.com/copane/copane/internal/sys/proc"
	"github.com/copane/copane/internal/workflow"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

func TestMain(m *testing.M) {
	proc.RunSubcommand(proc.Watcher, sandbox.Bridge, workflow.ScriptProcess)
	m.Run()
}

// timeout matters only to a test that is failing.
const timeout = 30 * time.Second

// testServer is never dialled, as a scripted model answers in its place.
var testServer = model.Server{Name: "test", Profile: config.Profile{BaseURL: "http://model.invalid/v1", Model: "own"}}

// A scriptedModel makes the call that a message from [call] spells out, and then repeats the result.
// It fails at "fail", and at "hold" waits for release. Any other message is answered with "heard" and its text.
type scriptedModel struct{ release chan struct{} }

func (m scriptedModel) Run(ctx context.Context, r session.Request, emit func(session.Delta)) (session.Reply, error) {
	last := r.Messages[len(r.Messages)-1]
	name, args, isCall := strings.Cut(last.Text, " {")
	switch {
	case len(last.ToolResults) > 0:
		emit(session.Delta{Text: "result " + last.ToolResults[0].Text() + last.ToolResults[0].Error})
		return session.Reply{}, nil
	case isCall:
		id := fmt.Sprint("call", len(r.Messages))
		return session.Reply{ToolCalls: []session.ToolCall{{ID: id, Name: name, Args: []byte("{" + args)}}}, nil
	case last.Text == "fail":
		return session.Reply{}, errors.New("the model is down")
	case last.Text == "hold":
		select {
		case <-m.release:
		case <-ctx.Done():
			return session.Reply{}, ctx.Err()
		}
	}
	emit(session.Delta{Text: "heard " + last.Text})
	return session.Reply{}, nil
}

type params = map[string]any

func call(name string, p params) string { return name + " " + string(must(json.Marshal(p))) }

func write(path string) string { return call("write_file", params{"path": path, "content": "new\n"}) }

func background(command string) string {
	return call("run_command", params{"command": command, "background": true})
}

// untilFile is a command that ends once a file is there.
func untilFile(name string) string {
	return "until [ -e " + name + " ]; do sleep 0.02; done; echo freed"
}

// A rig is an app on a scratch home, and a folder.
type rig struct {
	*App
	t     testing.TB
	dir   string
	model scriptedModel
}

func newRig(t testing.TB, adjust ...func(*Config)) *rig {
	root := folder(t)
	t.Setenv("HOME", root)
	r := &rig{t: t, dir: folder(t), model: scriptedModel{make(chan struct{})}}
	home := Home{Config: filepath.Join(root, "config"), Data: filepath.Join(root, "data")}
	c := Config{Home: home, Settings: must(home.LoadSettings()), Runner: r.model, GrantsOf: UserIdentity}
	return r.start(c, adjust)
}

func (r *rig) start(c Config, adjust []func(*Config)) *rig {
	for _, change := range adjust {
		change(&c)
	}
	next := &rig{must(Open(c)), r.t, r.dir, r.model}
	r.t.Cleanup(next.quit)
	return next
}

// another starts a second copane on the same home.
func (r *rig) another(adjust ...func(*Config)) *rig { return r.start(r.Config, adjust) }

func (r *rig) restart(adjust ...func(*Config)) *rig {
	r.quit()
	return r.another(adjust...)
}

func (r *rig) quit() {
	if !r.closed {
		r.check(r.Close())
	}
}

func unattended(c *Config) { c.Unattended, c.Warn, c.Progress = true, func(string) {}, func(string) {} }

func folder(t testing.TB) string { return must(filepath.EvalSymlinks(t.TempDir())) }

// try fills in the rig's folder and model.
func (r *rig) try(o ChatOptions) (*Chat, error) {
	if o.Dir == "" {
		o.Dir = r.dir
	}
	if o.Server.Name == "" {
		o.Server = testServer
	}
	return r.OpenChat(o)
}

func (r *rig) open(o ChatOptions) *Chat { return r.opened(r.try(o)) }

func (r *rig) openIn(mode policy.Mode) *Chat { return r.open(ChatOptions{Mode: mode}) }

func (r *rig) opened(c *Chat, err error) *Chat {
	r.t.Helper()
	r.check(err)
	return c
}

// await looks again at each event of the chat, and at no other time.
func (r *rig) await(c *Chat, what string, done func() bool) {
	r.t.Helper()
	changed := make(chan struct{}, 1)
	defer c.Subscribe(func(Event) {
		select {
		case changed <- struct{}{}:
		default:
		}
	})()
	expired := time.After(timeout)
	for !done() {
		select {
		case <-changed:
		case <-expired:
			r.t.Fatalf("waited in vain for %s; the transcript:\n%s", what, transcript(c))
		}
	}
}

// poll waits for what no chat announces.
func (r *rig) poll(what string, done func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(timeout); !done(); <-time.After(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("waited in vain for %s", what)
		}
	}
}

// isRunning reports whether n goroutines or more are inside a function.
func isRunning(function string, n int) bool {
	stacks := make([]byte, 1<<20)
	return bytes.Count(stacks[:runtime.Stack(stacks, true)], []byte(function)) >= n
}

func submit(c *Chat, messages ...string) {
	c.withComposer(func() {
		for _, text := range messages {
			c.Composer.Submit(text)
		}
	})
}

func typeDraft(c *Chat, text string) { c.withComposer(func() { c.Composer.Insert(text) }) }

// draft returns the text being typed, and the length of the queue.
func draft(c *Chat) (state string) {
	c.withComposer(func() { state = fmt.Sprintf("%q, %d queued", c.Composer.Text(), c.Composer.Queued()) })
	return state
}

const noDraft = `"", 0 queued`

func (r *rig) awaitTurns(c *Chat, n int) {
	r.t.Helper()
	r.await(c, fmt.Sprint(n, " turns"), func() bool { return c.Session.Status().Ended >= n })
}

// say queues messages, waits for their turns, and returns the last reply.
func (r *rig) say(c *Chat, messages ...string) string {
	r.t.Helper()
	ended := c.Session.Status().Ended
	submit(c, messages...)
	r.awaitTurns(c, ended+len(messages))
	last := c.Session.At(c.Session.Len() - 1)
	return last.Text + last.Error
}

func (r *rig) card(c *Chat) surfaces.Card {
	r.t.Helper()
	r.await(c, "a card", func() bool { return len(c.Session.Cards()) > 0 })
	return c.Session.Cards()[0]
}

func (r *rig) approve(c *Chat) {
	r.t.Helper()
	c.Session.Decide(r.card(c).ID, surfaces.Decision{Approve: true})
}

func (r *rig) answer(c *Chat, text string) {
	r.t.Helper()
	var question session.Question
	r.await(c, "a question", func() (waits bool) {
		question, waits = c.Session.Question()
		return waits
	})
	c.Session.Answer(question.ID, []string{text})
}

// transcript leaves out notices, such as that of a job which ended after its chat.
func transcript(c *Chat) string {
	var lines []string
	for _, m := range slices.DeleteFunc(c.messages(), session.Message.IsNotice) {
		lines = append(lines, fmt.Sprint(m.Role, " ", m.Caller, ": ", m.Text, m.Error))
		for _, result := range m.ToolResults {
			lines = append(lines, result.Name+" "+result.Text()+result.Error)
		}
	}
	return strings.Join(lines, "\n")
}

func jobs(c *Chat) string {
	all, _ := c.Panes.Run.Jobs()
	return list(all, func(i int) string { return all[i].ID + " " + all[i].Status() })
}

func changed(c *Chat) string {
	c.Panes.Changes.Refresh()
	files := c.Panes.Changes.Listing().Files
	return list(files, func(i int) string { return files[i].Path.Name })
}

func rules(c *Chat) string {
	all := c.Policy.Rules()
	return list(all, func(i int) string { return all[i].Text })
}

func list[T any](items []T, describe func(i int) string) string {
	texts := make([]string, len(items))
	for i := range items {
		texts[i] = describe(i)
	}
	return strings.Join(texts, ", ")
}

func (r *rig) awaitJobs(c *Chat, want string) {
	r.t.Helper()
	r.await(c, "the jobs "+want, func() bool { return jobs(c) == want })
}

// file writes a file of the folder, or at an absolute path.
func (r *rig) file(name, content string) {
	r.t.Helper()
	if !filepath.IsAbs(name) {
		name = filepath.Join(r.dir, name)
	}
	r.check(os.MkdirAll(filepath.Dir(name), 0o700))
	r.check(os.WriteFile(name, []byte(content), 0o600))
}

// filesIn leaves out those whose names begin with a dot.
func filesIn(dir string) string {
	entries := slices.DeleteFunc(must(os.ReadDir(dir)), func(e os.DirEntry) bool { return e.Name()[0] == '.' })
	return list(entries, func(i int) string { return entries[i].Name() })
}

// define writes the project's definition "scout", and accepts it.
func (r *rig) define(c *Chat, more string) {
	r.t.Helper()
	r.file(scoutFile, scout+more)
	r.accept(c)
}

func (r *rig) accept(c *Chat) {
	r.t.Helper()
	_, accept, err := c.ReviewAgent("scout")
	r.check(err)
	r.check(accept())
}

const (
	scoutFile = ".copane/agents/scout.yaml"
	scout     = "name: Scout\nsystemPrompt: Look around.\n"
)

// database returns a function that runs statements on a connection of its own.
func (r *rig) database() (execute func(statement string)) {
	db := must(sql.Open("sqlite", "file:"+r.Home.Database()+"?_busy_timeout=30000"))
	db.SetMaxOpenConns(1)
	r.t.Cleanup(func() { _ = db.Close() })
	return func(statement string) {
		r.t.Helper()
		_, err := db.Exec(statement)
		r.check(err)
	}
}

func (r *rig) stored(c *Chat, key string) string {
	value, _ := r.DB.Lookup(c.ID(), key) // nothing is stored yet
	return string(value)
}

func (r *rig) storedMessages(c *Chat) int {
	_, history, _ := r.DB.Read(c.ID()) // nothing is stored yet
	return len(history)
}

func (r *rig) conversations() int { return len(must(r.DB.List(""))) }

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) fails(_ *Chat, err error) string {
	r.t.Helper()
	if err == nil {
		r.t.Fatal("a chat was opened")
	}
	return err.Error()
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// must is for setting a test up.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
