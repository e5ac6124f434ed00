// Package tour teaches copane with scripted replies. Only the model is fake: its calls pass the real gate into the real
// panes.
package tour

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
)

const (
	ledger = "src/ledger.txt"
	// wordDelay is the time between words, and queueWait how long the reply that
	// teaches the queue stays open for a message.
	wordDelay = 25 * time.Millisecond
	queueWait = 45 * time.Second
)

//go:embed sample
var sample embed.FS

// WriteSample makes the sample folder.
func WriteSample(dir string) error {
	files, err := fs.Sub(sample, "sample")
	if err != nil {
		return err
	}
	return os.CopyFS(dir, files)
}

// The steps of the tour. Each is what the user is asked to do next.
const (
	pointing int32 = iota
	queueing
	reviewing
	running
	choosing
	finished
)

// A Guide is a session.Runner that follows the script.
type Guide struct {
	queued chan struct{}

	step  atomic.Int32
	calls atomic.Int32
}

// New returns a guide at the first step.
func New() *Guide { return &Guide{queued: make(chan struct{}, 1)} }

// Banner says that the replies are scripted, and what to do now. key names the
// key of a command, and queued is the number of messages that wait.
func (g *Guide) Banner(key func(id string) string, queued int) string {
	now := g.step.Load()
	if now == queueing && queued > 0 {
		channel.Signal(g.queued)
	}
	task := [...]string{
		pointing:  "1/5 Point: type  look at @ldgr  then Enter to pick the file, and Enter to send.",
		queueing:  "2/5 Queue: while the reply runs, type  fix the totals  and press Enter.",
		reviewing: fmt.Sprintf("3/5 Approve: %s takes the whole edit, or %s reviews it hunk by hunk.", key("approval.approve"), key("approval.review")),
		running:   fmt.Sprintf("4/5 Commands ask too: %s runs this one, %s declines.", key("approval.approve"), key("approval.decline")),
		choosing:  fmt.Sprintf("5/5 Widgets: %s opens the form. Space picks, and the button sends it.", key("canvas.open")),
		finished:  fmt.Sprintf("Done. Look around with %s, then type /quit.", key("pane.next")),
	}[now]
	return "Tour · scripted replies, no model · " + task
}

// Run gives the script's answer to the last message.
func (g *Guide) Run(ctx context.Context, request session.Request, emit func(session.Delta)) (session.Reply, error) {
	last := request.Messages[len(request.Messages)-1]
	s := replyStream{ctx, emit}
	if last.Role == session.Tool {
		return g.afterCall(s, last.ToolResults[0])
	}
	switch g.step.Load() {
	case pointing:
		if !slices.ContainsFunc(last.References, func(r reference.Reference) bool { return r.ID == ledger }) {
			return s.say("My lines are scripted, so I can only follow the steps at the top. Type `@ldgr`, and pick **ledger.txt** from the menu.")
		}
		return g.call(s, "The file came with your message, because its **chip** was in the text. Let me show you something in it.",
			"show_file", `{"path":"`+ledger+`","start_line":2,"end_line":5}`)
	case queueing, reviewing:
		g.step.Store(reviewing)
		return g.call(s, "Both totals are wrong. Here is an edit with two hunks. **Typing never answers it**: your keys still go to the draft.", "edit_file", fix())
	case running:
		return g.command(s, "")
	case choosing:
		g.step.Store(finished)
		return s.say("A form comes back to me as your turn, and runs nothing itself. That is the whole loop:\n\n" +
			"- `@` points at anything, from any pane too\n- Enter queues while I work, and Esc stops me\n" +
			"- nothing changes until you approve it\n- `?` lists every key\n\nType `/quit` when you have seen enough.")
	}
	return s.say("That is the end of my script. Type `/quit`, and choose a real model to talk to.")
}

func (g *Guide) afterCall(s replyStream, result session.ToolResult) (session.Reply, error) {
	switch {
	case result.Name == "show_file":
		g.step.Store(queueing)
		_, _ = s.say("I opened it in your **Viewer** (a tab away, in a narrow window): these are your panes, and I work in them too.\n\n" +
			"You need never wait for me. Type your next message now and press Enter. It joins the **queue**, and goes when this turn ends.\n\nI am holding the turn open…")
		if !s.wait(queueWait, g.queued) {
			return s.say(" and now I let it go.")
		}
		s.wait(time.Second, nil)
		return s.say(" There it is, above your draft. Now I finish, and it is sent.")
	case result.Name == "edit_file" && result.Error != "":
		return g.command(s, "The file is as it was. A model is told why, and what you said.\n\n")
	case result.Name == "edit_file" && result.Note != "":
		return g.command(s, "You took only what you wanted. A model is told exactly what was applied.\n\n")
	case result.Name == "edit_file":
		return g.command(s, "Applied. The **Changes** pane keeps it, and can undo it by hunk, file or turn.\n\n")
	case result.Name == "run_command":
		return g.call(s, "Some answers are better drawn than written.", "show_widget", form)
	}
	g.step.Store(choosing)
	return s.say("A **widget** never takes your keys. Open it when you want to use it.")
}

const form = `{"widget":{"name":"Card","props":{"title":"Takings"},"children":[
	{"name":"BarChart","props":{"labels":["Week 1","Week 2"],"values":[355,390]}},
	{"name":"Form","props":{"on_submit":{"id":"bake"}},"children":[
		{"name":"Select","props":{"name":"more","label":"Bake more of","options":["Rye loaf","Cardamom bun"]}}]}]}}`

func (g *Guide) command(s replyStream, lead string) (session.Reply, error) {
	g.step.Store(running)
	return g.call(s, lead+"Now I would like to check with a command. You see all of it before it runs.", "run_command", `{"command":"grep -n Total `+ledger+`"}`)
}

func (g *Guide) call(s replyStream, text, name, args string) (session.Reply, error) {
	reply, err := s.say(text)
	reply.Stop = session.StopToolUse
	reply.ToolCalls = []session.ToolCall{{ID: fmt.Sprint("tour-", g.calls.Add(1)), Name: name, Args: json.RawMessage(args)}}
	return reply, err
}

// fix returns the params of one edit that corrects both totals.
func fix() string {
	data, _ := sample.ReadFile("sample/" + ledger) // embedded
	old := string(data)
	params, _ := json.Marshal(map[string]string{"path": ledger, "old": old, "new": strings.NewReplacer("335", "355", "309", "390").Replace(old)})
	return string(params)
}

// replyStream streams one reply word by word.
type replyStream struct {
	ctx  context.Context
	emit func(session.Delta)
}

func (s replyStream) say(text string) (session.Reply, error) {
	for word := range strings.SplitAfterSeq(text, " ") {
		s.wait(wordDelay, nil)
		s.emit(session.Delta{Text: word})
	}
	return session.Reply{Model: "scripted", Stop: session.StopEnd}, s.ctx.Err()
}

// wait sleeps for up to limit, and reports whether signal ended it.
func (s replyStream) wait(limit time.Duration, signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	case <-time.After(limit):
	case <-s.ctx.Done():
	}
	return false
}
