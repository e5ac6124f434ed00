// Todo is a to-do list that copane's agent can use along with you. Start
// "copane --listen 0", and copy the two variables from its Apps pane:
//
//	COPANE_URL=… COPANE_TOKEN=… go run ./examples/todo
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"slices"
	"sync"

	tea "charm.land/bubbletea/v2"

	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/surfaces/wire"
)

type task struct {
	Text string `json:"text"`
	Done bool   `json:"done"`
}

// The gate checks params against this, so no control character reaches the screen.
const taskSchema = `{"type": "object", "required": ["text"], "properties": {
	"text": {"type": "string", "pattern": "^\\P{Cc}{1,200}$"}, "done": {"type": "boolean"}}}`

// A list is a Bubble Tea model and a surface. The agent's calls come on other goroutines.
type list struct {
	gate    *surfaces.Gate
	program *tea.Program

	mu     sync.Mutex
	tasks  []task
	cursor int
	status string
}

func (l *list) surface() surfaces.Surface {
	return surfaces.Surface{
		ID: "todo", Name: "To do", Description: "The user's to-do list.",
		Actions: []surfaces.Action{{
			ID: "set_task", Description: "Add a task, or tick off the one with this text.",
			Input: json.RawMessage(taskSchema), Effect: surfaces.EffectEdit, Run: l.set,
		}},
		Observations: []surfaces.Observation{{ID: "tasks", Description: "Every task.", Value: l.all}},
	}
}

func (l *list) set(_ context.Context, call *surfaces.Call) (any, error) {
	var t task
	if err := call.Decode(&t); err != nil {
		return nil, err
	}
	defer l.program.Send(t) // any message redraws
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := slices.IndexFunc(l.tasks, func(old task) bool { return old.Text == t.Text }); i >= 0 {
		l.tasks[i] = t
		return "updated", nil
	}
	l.tasks = append(l.tasks, t)
	return "added", nil
}

func (l *list) all() any {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.tasks)
}

type status struct{ err error }

func (l *list) Init() tea.Cmd { return nil }

func (l *list) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch msg := msg.(type) {
	case status:
		if l.status = "connected"; msg.err != nil {
			l.status = msg.err.Error()
		}
	case tea.KeyPressMsg:
		switch msg.String() {
		case "q", "ctrl+c":
			return l, tea.Quit
		case "tab":
			l.cursor = (l.cursor + 1) % len(l.tasks)
		case "space":
			l.tasks[l.cursor].Done = !l.tasks[l.cursor].Done
			l.gate.Changed() // the agent sees what the user does
		}
	}
	return l, nil
}

func (l *list) View() tea.View {
	l.mu.Lock()
	defer l.mu.Unlock()
	cursor, tick := map[bool]string{true: ">"}, map[bool]string{true: "x"}
	screen := "To do (" + l.status + ")\n\n"
	for i, t := range l.tasks {
		screen += fmt.Sprintf("%1s [%1s] %s\n", cursor[i == l.cursor], tick[t.Done], t.Text)
	}
	return tea.NewView(screen + "\ntab next  space tick  q quit\n")
}

func main() {
	l := &list{gate: surfaces.NewGate(surfaces.Options{}), tasks: []task{{Text: "Ask copane for a task"}}, status: "connecting"}
	l.program = tea.NewProgram(l)
	if _, err := l.gate.Mount(l.surface()); err != nil {
		log.Fatal(err)
	}
	client, err := wire.Connect(os.Getenv("COPANE_URL"), wire.Options{
		Token: os.Getenv("COPANE_TOKEN"), Name: "todo", Gate: l.gate,
		OnStatus: func(err error) { l.program.Send(status{err}) },
	})
	if err != nil {
		log.Fatal("set COPANE_URL and COPANE_TOKEN as copane's Apps pane shows them: ", err)
	}
	_, err = l.program.Run()
	if client.Close(); err != nil {
		log.Fatal(err)
	}
}
