package cli

import (
	"context"
	"time"

	"github.com/copane/copane/internal/connect/mcp/client"
)

// serverPatience is how long a headless run waits for its MCP servers.
const serverPatience = 15 * time.Second

func (a *app) newMCPClient(headless bool) *client.Client { return client.New(a.mcpOptions(headless)) }

func (a *app) mcpOptions(headless bool) client.Options {
	options := client.Options{
		Servers: a.settings.MCPServers, Apps: a.desk.Apps,
		Home: a.home.config, Project: a.desk.Workspace.Dir, Version: version(), Ask: a.declined.declineForm,
	}
	if !headless {
		options.Ask = a.desk.Apps.Forms.Ask
	}
	return options
}

// awaitMCPServers lets the one turn of a headless run see the servers' tools.
func (a *app) awaitMCPServers(ctx context.Context) {
	a.mcpClient.Start()
	a.cast.awaitServers(ctx)
	patient, cancel := context.WithTimeout(ctx, serverPatience)
	defer cancel()
	for _, fault := range a.mcpClient.Wait(patient) {
		if ctx.Err() == nil {
			warn(fault.Error())
		}
	}
}
