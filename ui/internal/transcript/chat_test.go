package transcript

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/pane/panetest"
)

// A chat is a view on a real session, whose model and whose one action do as the test says.
type chat struct {
	*View
	t          *testing.T
	host       *fakeHost
	widgets    *fakeWidgets
	cols, rows int

	waits    chan struct{} // the model or the action is ready for the next step
	steps    chan step
	outcomes chan string
}

// A step is a delta, or with none the end of a reply.
type step struct {
	delta *session.Delta
	reply session.Reply
	err   error
}

func newChat(t *testing.T, history ...session.Message) *chat {
	c := &chat{
		t: t, host: &fakeHost{Host: panetest.NewHost(nil)}, widgets: &fakeWidgets{}, cols: 40, rows: 12,
		waits: make(chan struct{}), steps: make(chan step), outcomes: make(chan string),
	}
	c.host.Keys["transcript.end"] = "end"
	gate := surfaces.NewGate(surfaces.Options{})
	_, err := gate.Mount(surfaces.Surface{ID: "shelf", Actions: []surfaces.Action{{
		ID: "look", Tool: true, Input: json.RawMessage(`{"type":"object"}`), Run: c.look,
	}}})
	c.must(err)
	s := session.New(session.Options{Gate: gate, Runner: c, History: history})
	t.Cleanup(func() {
		s.Stop()
		s.Wait()
	})
	c.View = New(c.host, s, c.widgets)
	c.screen()
	return c
}

func (c *chat) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// next tells the test that the turn has come to rest, and waits for what the test sends.
func next[T any](ctx context.Context, waits chan<- struct{}, from <-chan T) (value T, err error) {
	select {
	case waits <- struct{}{}:
	case <-ctx.Done():
	}
	select {
	case value = <-from:
	case <-ctx.Done():
	}
	return value, ctx.Err()
}

func (c *chat) Run(ctx context.Context, _ session.Request, emit func(session.Delta)) (session.Reply, error) {
	for {
		s, err := next(ctx, c.waits, c.steps)
		if s.delta == nil {
			return s.reply, errors.Join(err, s.err)
		}
		emit(*s.delta)
	}
}

func (c *chat) look(ctx context.Context, _ *surfaces.Call) (any, error) {
	outcome, err := next(ctx, c.waits, c.outcomes)
	if reason, fails := strings.CutPrefix(outcome, "error: "); fails {
		err = errors.New(reason)
	}
	return outcome, err
}

func (c *chat) ask(text string) {
	c.t.Helper()
	c.must(c.session.Send(session.Message{Text: text}))
	<-c.waits
}

func (c *chat) stream(text string) {
	c.steps <- step{delta: &session.Delta{Text: text}}
	<-c.waits
}

// call ends the reply with a call for each path, and returns while the first runs.
func (c *chat) call(paths ...string) {
	reply := session.Reply{Stop: session.StopToolUse}
	for _, path := range paths {
		reply.ToolCalls = append(reply.ToolCalls, lookAt(path))
	}
	c.steps <- step{reply: reply}
	<-c.waits
}

func (c *chat) answerCall(outcome string) {
	c.outcomes <- outcome
	<-c.waits
}

func (c *chat) end(err error) {
	c.steps <- step{reply: session.Reply{Stop: session.StopEnd}, err: err}
	c.session.Wait()
}

func (c *chat) stop() {
	c.session.Stop()
	c.session.Wait()
}

// browsed is the screen while the view has the focus.
func (c *chat) browsed() string {
	c.t.Helper()
	return panetest.Screen(c.t, c.View, c.cols, c.rows)
}

// screen leaves out the column that marks the chosen item, and draws each frame of the spinner as "*".
func (c *chat) screen() string {
	c.t.Helper()
	rows := strings.Split(c.browsed(), "\n")
	for i, row := range rows {
		rows[i] = strings.Map(func(r rune) rune {
			if r >= '⠀' && r <= '⣿' {
				return '*'
			}
			return r
		}, strings.TrimPrefix(strings.Replace(row, "▌", " ", 1), " "))
	}
	return strings.Trim(strings.Join(rows, "\n"), "\n")
}

func (c *chat) shows(rows ...string) {
	c.t.Helper()
	if got, want := c.screen(), strings.Join(rows, "\n"); got != want {
		c.t.Fatalf("the screen is\n%s\n\nand should be\n%s", got, want)
	}
}

func (c *chat) has(text string) {
	c.t.Helper()
	if screen := c.screen(); !strings.Contains(screen, text) {
		c.t.Fatalf("%q is not in\n%s", text, screen)
	}
}

func (c *chat) lacks(text string) {
	c.t.Helper()
	if screen := c.screen(); strings.Contains(screen, text) {
		c.t.Fatalf("%q is in\n%s", text, screen)
	}
}

func (c *chat) marks(text string) {
	c.t.Helper()
	if screen := c.browsed(); !strings.Contains(screen, "▌"+text) {
		c.t.Fatalf("%q is not marked in\n%s", text, screen)
	}
}

// press draws after each key, as the program does.
func (c *chat) press(keys ...string) {
	for _, key := range keys {
		panetest.Press(c.View, key)
		c.screen()
	}
}

func (c *chat) rowOf(text string) int {
	c.t.Helper()
	c.has(text)
	return slices.IndexFunc(strings.Split(c.browsed(), "\n"), func(row string) bool { return strings.Contains(row, text) })
}

func (c *chat) click(text string) {
	c.t.Helper()
	c.Mouse(pane.Mouse{Kind: pane.Release, Point: pane.Point{X: 3, Y: c.rowOf(text)}})
}

func same[T comparable](t *testing.T, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func user(text string) session.Message  { return session.Message{Role: session.User, Text: text} }
func reply(text string) session.Message { return session.Message{Role: session.Assistant, Text: text} }

func lookAt(path string) session.ToolCall {
	return session.ToolCall{ID: path, Name: "look", Args: encode(map[string]string{"path": path})}
}

// called is a reply with one call, and the message with its result.
func called(call session.ToolCall, result session.ToolResult) []session.Message {
	result.ID, result.Name = call.ID, call.Name
	return []session.Message{
		{Role: session.Assistant, ToolCalls: []session.ToolCall{call}},
		{Role: session.Tool, ToolResults: []session.ToolResult{result}},
	}
}

func encode[T string | map[string]string](value T) json.RawMessage {
	data, _ := json.Marshal(value) // strings always encode
	return data
}

func turns(n int) (history []session.Message) {
	for i := 1; i <= n; i++ {
		history = append(history, user(fmt.Sprintf("question %d?", i)), reply(fmt.Sprintf("answer %d.", i)))
	}
	return history
}

// numbered repeats a format with the numbers from 1 to n.
func numbered(format string, n int) string {
	var b strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

type fakeHost struct {
	*panetest.Host
	inspected    []string
	edits, forks []int
	options      []string
	pick         func(int)
}

func (h *fakeHost) Inspect(m session.Message) { h.inspected = append(h.inspected, m.Text) }
func (h *fakeHost) Edit(index int)            { h.edits = append(h.edits, index) }
func (h *fakeHost) Fork(n int)                { h.forks = append(h.forks, n) }
func (h *fakeHost) Choose(_ string, options []string, picked func(int)) {
	h.options, h.pick = options, picked
}

type fakeWidgets struct{ events []string }

func (*fakeWidgets) Inline(id string, _ int) []string { return []string{id + " top", id + " bottom"} }
func (w *fakeWidgets) Open(id string)                 { w.events = append(w.events, "open "+id) }
func (w *fakeWidgets) Click(id string, _, x, y int) {
	w.events = append(w.events, fmt.Sprintf("click %s at %d,%d", id, x, y))
}
func (*fakeWidgets) Pointer(id string) (reference.Pointer, bool) {
	return reference.Pointer{Kind: "widget", ID: id}, id != ""
}
