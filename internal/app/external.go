package app

import (
	"os"
	"strings"
	"sync"

	"github.com/copane/copane/internal/connect/acp"
	"github.com/copane/copane/internal/connect/mcp/server"
	"github.com/copane/copane/internal/model"
	"github.com/copane/copane/internal/model/endpoint"
	"github.com/copane/copane/internal/sys/crash"
)

// ACPOptions say how to start an external agent.
func (c Config) ACPOptions(choice model.Server) acp.Options {
	options := acp.Options{
		Command: choice.ACP, Name: choice.Name, Keys: []string{choice.APIKeyEnv}, Version: c.Version, Headless: c.Unattended,
	}
	for _, vendor := range endpoint.Vendors {
		options.Keys = append(options.Keys, vendor.APIKeyEnv)
	}
	if choice.ACP != strings.TrimSpace(c.ACPCommand) {
		options.StartIn, _ = os.UserHomeDir() // a relative name, or npx, must not find a project's script
	}
	return options
}

// externalAgents holds the ACP agents that have been tried or chosen, by command.
// Their processes go on from one chat to the next.
type externalAgents struct {
	project *Project

	mu      sync.Mutex
	chat    acp.Chat
	open    map[string]*externalAgent
	closing sync.WaitGroup
}

// An externalAgent has a socket at which it alone reaches the panes.
type externalAgent struct {
	*acp.Agent
	project *Project

	mu     sync.Mutex
	socket *server.Server
}

func (as *externalAgents) moveTo(c *Chat) {
	as.mu.Lock()
	defer as.mu.Unlock()
	as.chat = acp.Chat{
		Conversation: c.ID(), Workspace: c.Workspace, Gate: c.Gate, Session: c.Session,
		Changes: c.Panes.Changes, Run: c.Panes.Run, Canvas: c.Panes.Canvas, Mode: c.Policy.Mode,
	}
	for _, e := range as.open {
		e.MoveTo(as.chat)
	}
}

// get starts nothing.
func (as *externalAgents) get(choice model.Server) *acp.Agent {
	as.mu.Lock()
	defer as.mu.Unlock()
	if as.open[choice.ACP] == nil {
		e, options := &externalAgent{project: as.project}, as.project.app.ACPOptions(choice)
		options.Server = e.serverCommand
		e.Agent = acp.New(options, as.chat)
		as.open[choice.ACP] = e
	}
	return as.open[choice.ACP].Agent
}

func (as *externalAgents) modeChanged() {
	as.mu.Lock()
	defer as.mu.Unlock()
	for _, e := range as.open {
		e.ModeChanged()
	}
}

// keepOnly ends every other agent, once any turn that it is serving is over.
func (as *externalAgents) keepOnly(command string) {
	as.mu.Lock()
	defer as.mu.Unlock()
	serving := as.chat.Session
	for other, e := range as.open {
		if other == command {
			continue
		}
		delete(as.open, other)
		crash.GoIn(&as.closing, func() {
			serving.Wait()
			e.close()
		})
	}
}

func (as *externalAgents) close() {
	as.keepOnly("")
	as.closing.Wait()
}

func (e *externalAgent) serverCommand() ([]string, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	self, err := os.Executable()
	if err == nil && e.socket == nil {
		e.socket, err = e.project.listenMCP("", e.Do)
	}
	if err != nil {
		return nil, err
	}
	return []string{self, "mcp", "--socket", e.socket.Socket()}, nil
}

func (e *externalAgent) close() {
	e.Close()
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.socket != nil {
		e.socket.Close()
	}
}
