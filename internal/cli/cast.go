package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/spf13/pflag"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/agent/definition"
	"github.com/copane/copane/internal/agent/persona"
	"github.com/copane/copane/internal/agent/proposal"
	"github.com/copane/copane/internal/app/desk"
	"github.com/copane/copane/internal/model/instructions"
	"github.com/copane/copane/internal/text/suggest"
	"github.com/copane/copane/session"
)

const (
	agentKey     = "agent"
	proposalsKey = "proposals"
	// userIdentity is whose grants hold in the interface.
	userIdentity = "me"
)

func (f *flags) declareAgent(set *pflag.FlagSet) {
	set.StringVar(&f.agent, "agent", "", "use the agent definition of this `NAME`, or in this file; see copane agents")
	set.StringVar(&f.as, "as", "", "with -p, call functions on the grants of the identity `NAME`; you are \"me\"")
	set.StringVar(&f.job, "job", "", "with -p, run once under this `ID`; the same request again gets the recorded result")
}

// A choice is a definition as a conversation remembers it. The zero value is none.
type choice struct {
	Ref string `json:"ref"` // a slug, or an absolute path
	// Hash is of content that the user has agreed to, if there is any.
	Hash string `json:"hash,omitempty"`
}

// A cast decides who the agent is in each conversation. It implements backend.Agents.
type cast struct {
	*app
	*proposal.Board
	library *definition.Library
	host    *persona.Host
	plain   func() (*session.Persona, error)
	flags   flags

	next choice // for a conversation in which nothing has been said
	role atomic.Pointer[role]
}

func (s setup) library(d *desk.Desk) *definition.Library {
	return &definition.Library{Workspace: d.Workspace, Config: s.home.config, Data: s.home.data, Servers: s.settings.MCPServers, Surfaces: d.Gate.Surfaces()}
}

func (a *app) newCast(f flags) (*cast, error) {
	c := &cast{app: a, library: a.library(a.desk), flags: f, Board: &proposal.Board{
		Keep:    func(saved json.RawMessage) { a.conversation.state.Set(proposalsKey, saved) },
		Changed: a.desk.Workspace.Changed, Tell: a.desk.Session.Notice,
	}}
	c.role.Store(&role{})
	identity, err := identityOf(f, a.settings)
	if err != nil {
		return nil, err
	}
	c.host = &persona.Host{
		Desk: a.desk, Board: c.Board, Identity: identity, Grants: a.settings.Grants[identity],
		Command: a.command, Confine: a.confine, Server: c.awaitServer, Runner: a.models.runnerFor,
		Session: session.Options{MaxSteps: a.settings.MaxSteps, CompactAt: a.settings.CompactAt, NoAutoCompact: !a.settings.AutoCompact},
		Instructions: func(index string) string {
			text, _ := instructions.Build(a.desk.Workspace, filepath.Join(a.home.config, instructions.FileName), index, f.headless) // the desk has reported the faults
			return text
		},
	}
	c.plain = sync.OnceValues(func() (*session.Persona, error) {
		skills, faults := c.library.Skills()
		for _, fault := range faults {
			a.conversation.remarks = append(a.conversation.remarks, "A skill is left out: "+fault.Error())
		}
		return c.host.Plain(skills)
	})
	if f.agent != "" {
		c.next, err = c.choose(f.agent, true)
	}
	if err != nil {
		return nil, usage(err)
	}
	return c, nil
}

func identityOf(f flags, settings *config.Settings) (string, error) {
	known := append(slices.Sorted(maps.Keys(settings.Grants)), userIdentity)
	switch {
	case !f.headless && (f.as != "" || f.job != ""):
		return "", usagef("--as and --job go with -p")
	case !f.headless:
		return userIdentity, nil
	case f.as != "" && !slices.Contains(known, f.as):
		return "", usagef("--as: \"grants\" in your settings has no identity %q; %s", f.as, suggest.Hint(f.as, known))
	}
	return f.as, nil
}

// choose finds a valid definition. To name a file on the command line is to
// accept that file, though not what it names in turn.
func (c *cast) choose(ref string, onCommandLine bool) (choice, error) {
	b, err := c.library.Find(ref)
	switch {
	case err != nil:
		return choice{}, err
	case b.Fault != nil:
		return choice{}, b.Fault
	case !definition.IsPath(ref):
		return choice{Ref: b.Slug}, nil
	case onCommandLine && b.Alone():
		return choice{b.Path, b.Hash()}, nil
	}
	return choice{Ref: b.Path}, nil
}

// enter takes on the agent and the proposals of a conversation that has just been opened.
func (c *cast) enter(state map[string]json.RawMessage) error {
	chosen := c.next
	if saved := state[agentKey]; saved != nil || c.desk.Session.Len() > 0 {
		chosen = choice{}
		_ = json.Unmarshal(saved, &chosen) // a conversation without one has no agent
		if chosen.Ref == c.next.Ref && c.next.Hash != "" {
			chosen = c.next
		}
	}
	c.play(chosen)
	return c.Load(state[proposalsKey])
}

// opened says whether the program can go on with the conversation that it began with.
func (c *cast) opened(asked choice) error {
	switch r := c.role.Load(); {
	case asked.Ref != "" && asked.Ref != r.Ref:
		return usagef("that conversation is with %s, and keeps its agent; leave out --agent, or start a new one", cmp.Or(r.Ref, "the usual agent"))
	case r.refusal == nil:
		if !c.flags.headless { // a turn reports them
			c.conversation.remarks = append(c.conversation.remarks, r.lacking...)
		}
	case c.flags.headless, asked.Ref != "" && !errors.Is(r.refusal, errUnaccepted):
		return usage(r.refusal)
	case !errors.Is(r.refusal, errUnaccepted):
		c.conversation.remarks = append(c.conversation.remarks, r.refusal.Error())
	}
	return nil
}

func (c *cast) awaitServer(ctx context.Context, name string) error {
	return c.awaitServerOf(ctx, c.role.Load(), name)
}

func (c *cast) awaitServerOf(ctx context.Context, r *role, name string) error {
	servers := r.servers
	if _, own := c.settings.MCPServers[name]; own || servers == nil {
		servers = c.mcpClient
	}
	servers.Start()
	patient, cancel := context.WithTimeout(ctx, serverPatience)
	defer cancel()
	return servers.Await(patient, name)
}
