// Package agent puts a definition to work: it finds one that the user has
// accepted, and runs the project's MCP servers that it lists. Below it, package
// definition reads the files and package persona makes the prompt and the tools.
package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/agent/definition"
	"github.com/copane/copane/internal/agent/persona"
	"github.com/copane/copane/internal/connect/mcp/client"
	"github.com/copane/copane/internal/safety/sandbox"
	"github.com/copane/copane/internal/safety/shell"
)

// ServerTimeout is how long a turn waits for its MCP servers.
const ServerTimeout = 15 * time.Second

// ErrUnaccepted is in the error for a definition that a review would make usable.
var ErrUnaccepted = errors.New("review it with /agent, or with copane agents apply")

// A Choice is a definition as a conversation remembers it. The zero value is the usual agent.
type Choice struct {
	Ref string `json:"ref"` // a slug, or an absolute path
	// Hash is of content that the user has agreed to, if there is any.
	Hash string `json:"hash,omitempty"`
}

// Find is the library's, but also fails for an invalid definition, which it still returns.
func Find(library *definition.Library, ref string) (*definition.Bundle, error) {
	b, err := library.Find(ref)
	if err != nil {
		return nil, err
	}
	return b, b.Fault
}

// Choose finds a valid definition. To name a file on the command line is to
// accept that file, though not what it names in turn.
func Choose(library *definition.Library, ref string, onCommandLine bool) (Choice, error) {
	if ref == "" {
		return Choice{}, nil
	}
	switch b, err := Find(library, ref); {
	case err != nil:
		return Choice{}, err
	case !definition.IsPath(ref):
		return Choice{Ref: b.Slug}, nil
	case onCommandLine && b.Alone():
		return Choice{b.Path, b.Hash()}, nil
	default:
		return Choice{Ref: b.Path}, nil
	}
}

// A Loader loads agents for one chat.
type Loader struct {
	Library *definition.Library
	// UserServers runs the MCP servers of the user's settings, with the options ServerOptions.
	UserServers   *client.Client
	ServerOptions client.Options
}

// An Agent is a definition that may run, or with no Bundle the usual agent.
type Agent struct {
	Bundle *definition.Bundle

	loader  Loader
	servers *client.Client // the project's
}

// Load starts nothing. Even after an error, the agent has the definition if that was found.
func (l Loader) Load(choice Choice) (*Agent, error) {
	options := l.ServerOptions
	options.Servers, options.Home = map[string]config.MCPServer{}, options.Project
	b, err := l.accepted(choice)
	if b != nil && err == nil {
		options.Check = b.Verify // each start checks the files again
		for _, d := range b.All {
			for name, server := range d.Servers {
				if !server.Own && d.Fault == nil {
					options.Servers[name] = server.MCPServer
				}
			}
		}
	}
	return &Agent{Bundle: b, loader: l, servers: client.New(options)}, err
}

func (l Loader) accepted(choice Choice) (*definition.Bundle, error) {
	ref := choice.Ref
	if ref == "" {
		return nil, nil
	}
	b, err := Find(l.Library, ref)
	if err != nil || b.Status().Usable() || choice.Hash == b.Hash() {
		return b, err
	}
	if definition.IsPath(ref) {
		ref = shell.Quote(ref)
	}
	return b, fmt.Errorf("the agent %s is %s; %w %s", b.Slug, b.Status(), ErrUnaccepted, ref)
}

// Persona makes the agent's prompt and tools. Its notes name what it goes without.
func (a *Agent) Persona(host persona.Host) (persona.Persona, error) {
	host.Server = a.awaitServer
	if a.Bundle != nil {
		return host.For(a.Bundle)
	}
	skills, faults := a.loader.Library.Skills()
	plain, err := host.Plain(skills)
	for _, fault := range faults {
		plain.Notes = append(plain.Notes, "A skill is left out: "+fault.Error())
	}
	return plain, err
}

// StartServers starts the project's MCP servers that the definition lists.
func (a *Agent) StartServers() { a.servers.Start() }

// AwaitServers returns once those are ready or have failed, or the time is up. A turn reports the faults.
func (a *Agent) AwaitServers(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, ServerTimeout)
	defer cancel()
	a.servers.Wait(ctx)
}

// Close ends them.
func (a *Agent) Close() { a.servers.Close() }

func (a *Agent) awaitServer(ctx context.Context, name string) error {
	servers := a.servers
	if _, own := a.loader.ServerOptions.Servers[name]; own {
		servers = a.loader.UserServers
	}
	servers.Start()
	ctx, cancel := context.WithTimeout(ctx, ServerTimeout)
	defer cancel()
	return servers.Await(ctx, name)
}

// Confine puts the definition's sandbox, if it has one, in force until release is called.
func (a *Agent) Confine(sandboxes *sandbox.Stack) (release func(), err error) {
	if a.Bundle == nil || a.Bundle.Sandbox == nil {
		return func() {}, nil
	}
	return sandboxes.Confine(*a.Bundle.Sandbox)
}
