// Todo is a to-do list that copane's agent can use along with you. It has a
// plain action, one that takes an attached file, and one that you confirm here.
// Start "copane --listen 0", and copy the two variables from its Apps pane:
//
//	COPANE_URL=… COPANE_TOKEN=… go run ./examples/todo
package main

import (
	"fmt"
	"log"
	"os"
	"sync"

	tea "charm.land/bubbletea/v2"

	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/surfaces/wire"
)

type task struct {
	Text string `json:"text"`
	Done bool   `json:"done"`
}

// A list is a Bubble Tea model and a surface. The agent's calls come on other goroutines.
type list struct {
	gate    *surfaces.Gate
	program *tea.Program

	mu       sync.Mutex
	tasks    []task
	cursor   int
	status   string
	question *question
}

type redraw struct{}

// change edits the list from outside Bubble Tea's goroutine.
func (l *list) change(edit func()) {
	l.mu.Lock()
	edit()
	l.mu.Unlock()
	l.program.Send(redraw{})
}

func (l *list) setStatus(err error) {
	status := "connected"
	if err != nil {
		status = err.Error()
	}
	l.change(func() { l.status = status })
}

func (l *list) Init() tea.Cmd { return nil }

func (l *list) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	press, isKey := msg.(tea.KeyPressMsg)
	if !isKey {
		return l, nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	switch key := press.String(); {
	case key == "q" || key == "ctrl+c":
		return l, tea.Quit
	case l.question != nil:
		if key == "y" || key == "n" {
			l.question.answer <- key == "y"
			l.question = nil
		}
	case len(l.tasks) == 0:
	case key == "tab":
		l.cursor = (l.cursor + 1) % len(l.tasks)
	case key == "space":
		l.tasks[l.cursor].Done = !l.tasks[l.cursor].Done
		l.gate.Changed() // the agent sees what the user does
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
	if l.question != nil {
		return tea.NewView(screen + "\n" + l.question.title + "?  y yes  n no\n")
	}
	return tea.NewView(screen + "\ntab next  space tick  q quit\n")
}

func main() {
	l := &list{tasks: []task{{Text: "Ask copane for a task"}}, status: "connecting"}
	l.gate = surfaces.NewGate(surfaces.Options{Ask: l.ask, Attachment: wire.Attachment})
	l.program = tea.NewProgram(l)
	if _, err := l.gate.Mount(l.surface()); err != nil {
		log.Fatal(err)
	}
	client, err := wire.Connect(os.Getenv("COPANE_URL"), wire.Options{
		Token: os.Getenv("COPANE_TOKEN"), Name: "todo", Gate: l.gate, OnStatus: l.setStatus,
	})
	if err != nil {
		log.Fatal("set COPANE_URL and COPANE_TOKEN as copane's Apps pane shows them: ", err)
	}
	_, err = l.program.Run()
	client.Close()
	if err != nil {
		log.Fatal(err)
	}
}
