package setup

import (
	"context"
	"slices"
	"strings"

	"github.com/copane/copane/internal/connect/acp"
	"github.com/copane/copane/ui/internal/dialog"
)

// ChooseAgentModel lists the models of the external agent in use, which it
// starts if need be. If one of them has the name, that is used.
func (f Flow) ChooseAgentModel(name string) {
	agent, server := f.Models.External(), f.Models.Current()
	picker, ctx := f.modelPicker(server)
	picker.Empty = server.Name + " offers no choice of model. Any commands of its own are in the / menu."
	picker.Load("Asking " + server.Name + " for its models")
	f.Host.Go(func() func() {
		models, err := agent.Models(ctx)
		return func() {
			var items []dialog.Item
			for _, model := range models {
				items = append(items, dialog.Item{
					Text: model.Name, Detail: model.Detail, Held: model.Current,
					Pick: func() { f.useAgentModel(ctx, picker, agent, model) },
				})
			}
			picker.SetItems(items)
			picker.Fail(err)
			named := func(m acp.Model) bool { return m.ID == name || strings.EqualFold(m.Name, name) }
			if i := slices.IndexFunc(models, named); i >= 0 && !picker.Closed() {
				items[i].Pick()
			} else if name != "" && err == nil {
				f.Host.Say(server.Name + " offers no model " + name + ".")
			}
		}
	})
}

func (f Flow) useAgentModel(
	ctx context.Context, picker *dialog.Picker, agent *acp.Agent, model acp.Model,
) {
	picker.Load("Switching to " + model.Name)
	f.Host.Go(func() func() {
		err := agent.UseModel(ctx, model.ID)
		return func() {
			picker.Fail(err)
			if err == nil {
				picker.Close()
				f.Host.Say("The agent now uses " + model.Name + ".")
			}
		}
	})
}
