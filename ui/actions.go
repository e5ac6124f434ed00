package ui

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/ui/internal/dialog"
	"github.com/copane/copane/ui/internal/pane"
)

// actionCommands makes a command of each action, so that the palette lists it and a key can be bound to it.
func (v *chatView) actionCommands() []pane.Command {
	var commands []pane.Command
	for _, surface := range v.chat.Gate.Surfaces() {
		for _, action := range surface.Actions {
			if action.Title != "" { // one without is of use to agents only
				commands = append(commands, pane.Command{ID: action.ID, Title: action.Title, Run: func() { v.Act(action.ID, nil) }})
			}
		}
	}
	return commands
}

// Act runs an action as the user, once each required param has been asked for.
func (v *chatView) Act(id string, params map[string]string) {
	for _, surface := range v.chat.Gate.Surfaces() {
		if i := slices.IndexFunc(surface.Actions, func(a surfaces.Action) bool { return a.ID == id }); i >= 0 {
			f := form{surface: surface.ID, action: surface.Actions[i], values: map[string]string{}}
			maps.Copy(f.values, params)
			_ = json.Unmarshal(f.action.Input, &f) // of a schema that says nothing, nothing is asked
			v.fill(f)
			return
		}
	}
	v.Fail(fmt.Errorf("there is no action %s", id))
}

// A form collects an action's params as text.
type form struct {
	surface string
	action  surfaces.Action
	values  map[string]string

	Required   []string
	Properties map[string]struct {
		Type, Description string
		Enum              []string
	}
}

func (v *chatView) fill(f form) {
	for _, name := range f.Required {
		if _, ok := f.values[name]; ok {
			continue
		}
		title, property := f.action.Title+": "+name, f.Properties[name]
		answer := func(value string) {
			f.values[name] = value
			v.fill(f)
		}
		if len(property.Enum) > 0 {
			v.Choose(title, property.Enum, func(i int) { answer(property.Enum[i]) })
			return
		}
		prompt := dialog.NewPrompt(title, "", always(answer))
		prompt.Help = property.Description
		v.Open(prompt)
		return
	}
	v.submit(f)
}

// params types each value as the schema says. What does not parse goes as text, for the gate to refuse.
func (f form) params() json.RawMessage {
	params := map[string]any{}
	for name, value := range f.values {
		params[name] = value
		if kind := f.Properties[name].Type; kind != "" && kind != "string" && json.Valid([]byte(value)) {
			params[name] = json.RawMessage(value)
		}
	}
	data, _ := json.Marshal(params) // strings and valid JSON always encode
	return data
}

func (v *chatView) submit(f form) {
	request := surfaces.Request{Surface: f.surface, Action: f.action.ID, Params: f.params()}
	v.Go(func() func() {
		before := v.stage.Arrangement()
		result := v.chat.Gate.DoAsUser(context.Background(), request)
		text := session.ToolResult{Result: result.Data}.Text()
		// An action that only reads, and that no pane shows, has nothing but its answer.
		unseen := f.action.Effect == surfaces.EffectView && len(result.Changes) == 0 && before == v.stage.Arrangement()
		if result.Final != nil {
			crash.Go(func() {
				<-result.Final
				v.chat.Project.Current().Panes.Files.Refresh() // the job may outlive this chat
			})
		}
		return func() {
			switch tab := workspace.Pane(f.surface); {
			case result.Error != nil:
				v.Fail(result.Error)
			case unseen && text != "":
				v.Open(dialog.Text(f.action.Title, text))
			case tab == v.stage.Arrangement().Front && !v.screen.shows(tab) && !v.stage.Enlarge(tab):
				v.Focus(tab)
			}
		}
	})
}
