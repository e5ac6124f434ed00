package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/copane/copane/surfaces"
)

// The gate checks params against this, so no control character reaches the screen.
const taskSchema = `{"type": "object", "required": ["text"], "properties": {
	"text": {"type": "string", "pattern": "^\\P{Cc}{1,200}$"}, "done": {"type": "boolean"}}}`

// The agent sends only an attachment's id. The gate fetches the file before the handler runs.
const fileSchema = `{"type": "object", "required": ["file"], "properties": {
	"file": {"type": "string", "format": "oui-attachment",
		"x-oui-attachment": {"as": "text", "mediaTypes": ["text/*"]}}}}`

func (l *list) surface() surfaces.Surface {
	return surfaces.Surface{
		ID: "todo", Name: "To do", Description: "The user's to-do list.",
		Actions: []surfaces.Action{{
			ID: "set_task", Description: "Add a task, or tick off the one with this text.",
			Input: json.RawMessage(taskSchema), Effect: surfaces.EffectEdit, Run: l.setTask,
		}, {
			ID: "import_tasks", Description: "Add a task for each line of an attached text file.",
			Input: json.RawMessage(fileSchema), Effect: surfaces.EffectFile, Run: l.importTasks,
		}, {
			// Confirm makes the gate call ask first, whatever copane's user has allowed.
			ID: "clear_done", Title: "Delete the ticked tasks", Description: "Delete every ticked task.",
			Effect: surfaces.EffectEdit, Confirm: true, Run: l.clearDone,
		}},
		Observations: []surfaces.Observation{{ID: "tasks", Description: "Every task.", Value: l.all}},
	}
}

func (l *list) all() any {
	l.mu.Lock()
	defer l.mu.Unlock()
	return append([]task{}, l.tasks...)
}

// find returns the place of the task with a text, or -1. The caller holds l.mu.
func (l *list) find(text string) int {
	return slices.IndexFunc(l.tasks, func(t task) bool { return t.Text == text })
}

func (l *list) setTask(_ context.Context, call *surfaces.Call) (any, error) {
	var t task
	if err := call.Decode(&t); err != nil {
		return nil, err
	}
	outcome := "updated"
	l.change(func() {
		if i := l.find(t.Text); i >= 0 {
			l.tasks[i] = t
		} else {
			l.tasks, outcome = append(l.tasks, t), "added"
		}
	})
	return outcome, nil
}

func (l *list) importTasks(_ context.Context, call *surfaces.Call) (any, error) {
	// No schema has checked the file, so control characters are taken out here.
	isGap := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	file, added := call.Files("file")[0], 0
	l.change(func() {
		for line := range strings.Lines(string(file.Data)) {
			text := strings.Join(strings.FieldsFunc(line, isGap), " ")
			if text != "" && l.find(text) < 0 {
				l.tasks = append(l.tasks, task{Text: text})
				added++
			}
		}
	})
	return fmt.Sprintf("added %d from %s", added, file.Name), nil
}

func (l *list) clearDone(context.Context, *surfaces.Call) (any, error) {
	var deleted int
	l.change(func() {
		before := len(l.tasks)
		l.tasks = slices.DeleteFunc(l.tasks, func(t task) bool { return t.Done })
		l.cursor, deleted = 0, before-len(l.tasks)
	})
	return fmt.Sprintf("deleted %d", deleted), nil
}

// A question is a confirmed action that waits for y or n.
type question struct {
	title  string
	answer chan bool
}

// ask puts a call to this program's user. A newer question takes the place of an older one.
func (l *list) ask(ctx context.Context, card surfaces.Card) surfaces.Decision {
	q := &question{title: card.Title, answer: make(chan bool, 1)}
	l.change(func() { l.question = q })
	select {
	case yes := <-q.answer:
		return surfaces.Decision{Approve: yes}
	case <-ctx.Done(): // the connection has ended
		l.change(func() { l.question = nil })
		return surfaces.Decision{}
	}
}
