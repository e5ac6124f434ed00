package app

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/copane/copane/internal/agent"
	"github.com/copane/copane/internal/connect/mcp/client"
	"github.com/copane/copane/internal/connect/mcp/server"
	"github.com/copane/copane/internal/panes/apps"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/surfaces"
)

func (p *Project) serverOptions() client.Options {
	return client.Options{
		Servers: p.app.Settings.MCPServers, Apps: p.apps, Home: p.app.Home.Config, Project: p.Dir, Version: p.app.Version, Ask: p.askForm,
	}
}

// askForm puts a server's form to the user, in whichever chat they are.
func (p *Project) askForm(ctx context.Context, asker, message string, schema json.RawMessage) (json.RawMessage, error) {
	for {
		c := p.Current()
		if p.app.Unattended {
			c.declined.add("a form of " + asker)
			return nil, nil
		}
		whileOpen, cancel := context.WithCancel(ctx)
		stop := context.AfterFunc(c.ctx, cancel)
		values, err := c.Panes.Apps.Forms.Ask(whileOpen, asker, message, schema)
		stop()
		cancel()
		if err == nil || ctx.Err() != nil || p.Current() == c {
			return values, err
		}
	}
}

// StartServers connects to the user's MCP servers in the background. Only the first call counts.
func (p *Project) StartServers() { p.servers.Start() }

// AwaitServers lets the first turn see the tools of the MCP servers. It says which of the user's are not ready.
func (c *Chat) AwaitServers(ctx context.Context) []error {
	c.Project.StartServers()
	c.Agent.loaded.AwaitServers(ctx)
	ctx, cancel := context.WithTimeout(ctx, agent.ServerTimeout)
	defer cancel()
	return c.Project.servers.Wait(ctx)
}

// ServeMCP lets "copane mcp" find this copane until the project closes. It returns at once.
func (p *Project) ServeMCP() {
	listen := sync.OnceValues(func() (*server.Server, error) { return p.listenMCP(p.Dir, p.do) })
	// A failure is not noted in the transcript, which would then count as a
	// conversation. "copane mcp" finds the same fault, and reports it.
	crash.Go(func() { _, _ = listen() })
	p.onClose(func() {
		if s, err := listen(); err == nil {
			s.Close()
		}
	})
}

func (p *Project) listenMCP(folder string, do func(context.Context, surfaces.Request) surfaces.Result) (*server.Server, error) {
	return server.Listen(server.Options{
		Place: server.UserPlace(), Folder: folder, Version: p.app.Version, Do: do,
		Surfaces: func() []surfaces.Surface {
			return slices.DeleteFunc(p.gate.Surfaces(), func(s surfaces.Surface) bool { return !apps.Shared(s.ID) })
		},
	})
}
