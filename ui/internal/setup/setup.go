// Package setup lets the user choose a model: a server, then one of its
// models, which is tested before it is saved. Nothing is contacted until it is picked.
package setup

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/app"
	"github.com/copane/copane/internal/model"
	"github.com/copane/copane/ui/internal/dialog"
	"github.com/copane/copane/ui/internal/pane"
)

// A Flow leads through the choice.
type Flow struct {
	Host   dialog.Host
	Models *app.Models
}

// Start opens the list of servers.
func (f Flow) Start() {
	items := f.items()
	if current := f.Models.Current(); current.Model != "" && current.ACP == "" {
		items = append(items, dialog.Item{Text: "Reasoning effort", Detail: cmp.Or(current.Effort, ownEffort), Pick: f.chooseEffort})
	} else if current.ACP != "" {
		pick := func() { f.ChooseAgentModel("") }
		own := dialog.Item{Text: "Models of " + current.Name, Detail: f.Models.External().State().Model, Pick: pick}
		items = slices.Insert(items, 0, own)
	}
	f.Host.Open(dialog.NewPicker("Choose a model", items))
}

// Named goes straight to a saved profile, or to a model of the present server.
func (f Flow) Named(name string) error {
	server := f.Models.Current()
	servers := f.usable()
	i := slices.IndexFunc(servers, func(s model.Server) bool { return strings.EqualFold(s.Name, name) })
	switch {
	case name != "" && i < 0 && server.ACP != "":
		f.ChooseAgentModel(name)
	case name == "" || i < 0 && server.BaseURL == "":
		f.Start()
	case i >= 0 && servers[i].Model == "":
		f.chooseModel(servers[i])
	case i >= 0 && servers[i].ACP != "":
		f.chooseAgent(servers[i])
	default:
		if server.Profile = server.WithModel(name); i >= 0 {
			server = servers[i]
		}
		picker, ctx := f.modelPicker(server)
		f.try(ctx, picker, server)
	}
	return nil
}

const ownEffort = "the model's own"

func (f Flow) chooseEffort() {
	server := f.Models.Current()
	var items []dialog.Item
	for _, effort := range append([]string{""}, config.Choices("effort")...) {
		items = append(items, dialog.Item{Text: cmp.Or(effort, ownEffort), Held: effort == server.Effort, Pick: func() {
			server.Effort = effort
			f.use(server, "Reasoning effort: "+cmp.Or(effort, ownEffort))
		}})
	}
	f.Host.Open(dialog.NewPicker("Reasoning effort", items))
}

func (f Flow) items() []dialog.Item {
	current := f.Models.Current()
	servers := f.Models.Servers()
	held := slices.IndexFunc(servers, func(s model.Server) bool { return s.Name == current.Name && s.Steps == "" })
	if current.BaseURL+current.ACP != "" && held < 0 {
		servers, held = append([]model.Server{current}, servers...), 0
	}
	var items []dialog.Item
	for i, server := range servers {
		if i == held {
			server = current
		}
		detail, inUse, pick := strings.TrimSpace(server.Model+"  "+server.Detail), server.Model != "", f.chooseModel
		if server.Steps != "" {
			detail, inUse, pick = server.Detail, false, f.setUp
		} else if server.ACP != "" { // an agent brings its own model
			server.Detail = "agent: " + server.ACP
			detail, inUse, pick = server.Detail, true, f.chooseAgent
		}
		item := dialog.Item{Text: server.Name, Detail: detail, Held: i == held && inUse, Pick: func() { pick(server) }}
		items = append(items, item)
	}
	return append(items, dialog.Item{Text: "Another URL", Detail: "any OpenAI-compatible server", Pick: f.askURL})
}

func (f Flow) usable() []model.Server {
	return slices.DeleteFunc(f.Models.Servers(), func(s model.Server) bool { return s.Steps != "" })
}

// setUp says what a server still needs, unless the user has seen to that since the list was made.
func (f Flow) setUp(server model.Server) {
	if slices.ContainsFunc(f.usable(), func(s model.Server) bool { return s.Name == server.Name }) {
		f.Host.Fail(f.Named(server.Name))
		return
	}
	f.Host.Open(dialog.Text("Set up "+server.Name, server.Steps))
}

func (f Flow) askURL() {
	prompt := dialog.NewPrompt("The server's URL", "", func(answer string) error {
		if answer = strings.TrimSpace(answer); !strings.Contains(answer, "://") {
			answer = "http://" + answer
		}
		if err := config.CheckValue("base_url", answer); err != nil {
			return err
		}
		address, _ := url.Parse(answer) // Check has parsed it
		server, known := model.Server{Name: address.Host, Profile: config.Profile{BaseURL: answer}}, f.Models.Servers()
		if i := slices.IndexFunc(known, func(s model.Server) bool { return s.BaseURL == answer }); i >= 0 {
			server = known[i]
		}
		f.chooseModel(server)
		return nil
	})
	prompt.Help = "Such as http://localhost:8000/v1. If it needs a key, start copane with COPANE_API_KEY set. " +
		"For Azure OpenAI, Bedrock or Vertex AI, copy a profile from the manual's providers.md."
	f.Host.Open(prompt)
}

// modelPicker opens an empty list, and returns a context that ends when that closes.
func (f Flow) modelPicker(server model.Server) (*dialog.Picker, context.Context) {
	ctx, cancel := context.WithCancel(context.Background())
	picker := dialog.NewPicker("Models of "+server.Name, nil)
	picker.OnClose, picker.Stay, picker.Verb = cancel, true, "use"
	f.Host.Open(picker)
	return picker, ctx
}

func (f Flow) chooseAgent(server model.Server) {
	picker, ctx := f.modelPicker(server)
	picker.Title, picker.Verb = server.Name, "try again"
	picker.SetItems([]dialog.Item{{Text: server.ACP, Pick: func() { f.try(ctx, picker, server) }}})
	f.try(ctx, picker, server)
}

func (f Flow) chooseModel(server model.Server) {
	picker, ctx := f.modelPicker(server)
	picker.Empty = "The server lists no model. Load one there, or type a model's name."
	item := func(model string) dialog.Item {
		chosen := server
		chosen.Profile = server.WithModel(model)
		return dialog.Item{Text: model, Held: model == server.Model, Pick: func() { f.try(ctx, picker, chosen) }}
	}
	show := func(models []string) {
		if server.Model != "" && !slices.Contains(models, server.Model) {
			models = append([]string{server.Model}, models...)
		}
		var items []dialog.Item
		for _, model := range models {
			items = append(items, item(model))
		}
		picker.SetItems(items)
	}
	picker.Typed = func(model string) dialog.Item {
		typed := item(model)
		typed.Detail = "as typed"
		return typed
	}
	show(nil)
	picker.Load("Asking " + server.Name + " for its models")
	f.Host.Go(func() func() {
		models, err := f.Models.List(ctx, server)
		return func() {
			show(models)
			picker.Fail(err)
		}
	})
}

func (f Flow) try(ctx context.Context, picker *dialog.Picker, server model.Server) {
	picker.Load("Testing " + server.Model)
	f.Host.Go(func() func() {
		err := f.Models.Test(ctx, server)
		return func() {
			if picker.Fail(err); err != nil || picker.Closed() {
				return
			}
			picker.Close()
			f.use(server, server.Model+" answers, and is saved as your model.")
		}
	})
}

// use holds for the next message. The choice is saved in the background.
func (f Flow) use(server model.Server, saved string) {
	if err := f.Models.Use(server); err != nil {
		f.Host.Fail(err)
		return
	}
	pane.Try(f.Host, f.Models.Save, func() { f.Host.Say(saved) })
}
