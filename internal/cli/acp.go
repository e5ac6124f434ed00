package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/app/backend"
	"github.com/copane/copane/internal/cli/doctor"
	"github.com/copane/copane/internal/connect/acp"
	"github.com/copane/copane/internal/connect/mcp/server"
	"github.com/copane/copane/internal/model/endpoint"
	"github.com/copane/copane/internal/sys/crash"
)

// agentServer is the choice of an external agent, whose name stands where a model's would.
func agentServer(name string, profile config.Profile) backend.Server {
	name = cmp.Or(name, acp.Name(profile.ACP))
	return backend.Server{Name: name, Profile: config.Profile{ACP: profile.ACP, APIKeyEnv: profile.APIKeyEnv, Model: name}}
}

// agent returns the external agent that the flags, the variables or the profile choose, if they do.
func (o *overrides) agent(f flags, name string, profile config.Profile) (_ backend.Server, chosen bool, _ error) {
	flagged := f.baseURL != "" || f.model != "" || f.provider != ""
	switch command := strings.TrimSpace(o.get("acp", f.acp)); {
	case f.acp != "" && (flagged || f.profile != ""):
		return backend.Server{}, false, errors.New("an agent brings its own model, so --acp does not go with --base-url, --model, --provider or --profile")
	case f.acp != "" && command == "":
		return backend.Server{}, false, errors.New(`--acp takes a command, such as --acp "gemini --acp"`)
	case flagged:
		return backend.Server{}, false, nil
	case command != "" && f.profile == "":
		return agentServer("", config.Profile{ACP: command}), true, nil
	case profile.ACP == "" || f.profile == "" && os.Getenv("COPANE_BASE_URL") != "":
		return backend.Server{}, false, nil
	case profile.BaseURL != "" || profile.Model != "":
		return backend.Server{}, false, fmt.Errorf("an agent brings its own model, so \"acp: %s\" does not go with base_url or model; remove those, or give each a profile", acp.Name(profile.ACP))
	}
	return agentServer(name, profile), true, nil
}

// agentOptions says how to start an agent. typed is the command of --acp.
func agentOptions(choice backend.Server, typed string) acp.Options {
	options := acp.Options{Command: choice.ACP, Name: choice.Name, Keys: []string{choice.APIKeyEnv}, Version: version()}
	for _, vendor := range endpoint.Vendors {
		options.Keys = append(options.Keys, vendor.APIKeyEnv)
	}
	if choice.ACP != strings.TrimSpace(typed) {
		options.StartIn, _ = os.UserHomeDir() // a relative name, or npx, must not find a project's script
	}
	return options
}

func examineAgent(ctx context.Context, choice backend.Server, typed string) []doctor.Finding {
	if err := acp.Greet(ctx, agentOptions(choice, typed)); err != nil {
		return []doctor.Finding{{Check: "agent", Status: doctor.Broken, Detail: err.Error()}}
	}
	return []doctor.Finding{{Check: "agent", Status: doctor.OK, Detail: choice.Name + " starts and speaks ACP; its sign-in was not checked"}}
}

// agents holds the external agents that have been tried or chosen, by command.
type agents struct {
	app   *app
	typed string // the command of --acp

	mu           sync.Mutex
	open         map[string]*external
	conversation string
	closing      sync.WaitGroup
}

// An external is an agent, and the socket at which it alone reaches the panes.
type external struct {
	*acp.Agent
	listen func() (*server.Server, error)

	mu     sync.Mutex
	socket *server.Server
}

// get starts nothing.
func (as *agents) get(choice backend.Server) *acp.Agent {
	as.mu.Lock()
	defer as.mu.Unlock()
	if e := as.open[choice.ACP]; e != nil {
		return e.Agent
	}
	a, e := as.app, &external{}
	options := agentOptions(choice, as.typed)
	options.Server, options.Headless = e.server, a.workflows.headless
	e.Agent = acp.New(options, as.chat())
	e.listen = func() (*server.Server, error) { return a.listenMCP("", e.Do) }
	if as.open == nil {
		as.open = map[string]*external{}
	}
	as.open[choice.ACP] = e
	return e.Agent
}

func (as *agents) chat() acp.Chat {
	d := as.app.desk
	return acp.Chat{
		Conversation: as.conversation, Workspace: d.Workspace, Gate: d.Gate, Session: d.Session,
		Changes: d.Changes, Run: d.Run, Canvas: d.Canvas, Mode: as.app.policy.Mode,
	}
}

func (as *agents) moveTo(conversation string) {
	as.mu.Lock()
	defer as.mu.Unlock()
	as.conversation = conversation
	for _, e := range as.open {
		e.MoveTo(as.chat())
	}
}

// inUse returns the agent that answers now, or nil.
func (as *agents) inUse() *acp.Agent {
	if choice := as.app.models.Current(); choice.ACP != "" {
		return as.get(choice)
	}
	return nil
}

func (as *agents) modeChanged() {
	as.mu.Lock()
	defer as.mu.Unlock()
	for _, e := range as.open {
		e.ModeChanged()
	}
}

func (e *external) server() ([]string, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	self, err := os.Executable()
	if err == nil && e.socket == nil {
		e.socket, err = e.listen()
	}
	if err != nil {
		return nil, err
	}
	return []string{self, "mcp", "--socket", e.socket.Socket()}, nil
}

// keepOnly ends every other agent, once any turn that it is serving is over.
func (as *agents) keepOnly(command string) {
	as.mu.Lock()
	defer as.mu.Unlock()
	for other, e := range as.open {
		if other == command {
			continue
		}
		delete(as.open, other)
		crash.GoIn(&as.closing, func() {
			as.app.desk.Session.Wait()
			e.Close()
			e.mu.Lock()
			defer e.mu.Unlock()
			if e.socket != nil {
				e.socket.Close()
			}
		})
	}
}

func (as *agents) close() {
	as.keepOnly("")
	as.closing.Wait()
}
