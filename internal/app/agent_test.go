//go:build unix

package app

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/connect/acp/acptest"
	"github.com/copane/copane/internal/model"
	"github.com/copane/copane/internal/safety/policy"
)

func TestADefinitionsModelHoldsUntilTheUsualAgentIsBack(t *testing.T) {
	r := newRig(t)
	c := r.openIn(policy.Ask)
	r.define(c, "model: {name: scouting}\n")
	who := func(c *Chat) string { return c.Agent.Name + "/" + c.Models.Current().Model }

	c = r.opened(c.NewWith("scout"))
	r.say(c, "hello")
	scouted := c.ID()
	c = r.opened(c.New())
	equal(t, "after New", who(c), "Scout/scouting")
	contains(t, c.Session.Request().Instructions, "Look around.")
	c = r.opened(c.NewWith(""))
	equal(t, "with none", who(c), "/own")
	r.say(c, "hello")
	plain := c.ID()
	c = r.opened(c.Resume(scouted))
	equal(t, "the scout's conversation", who(c), "Scout/scouting")
	c = r.opened(c.Resume(plain))
	equal(t, "the usual agent's", who(c), "/own")

	c = r.opened(c.NewWith("scout"))
	r.check(c.Models.Use(model.Server{Name: "test", Profile: testServer.WithModel("chosen")}))
	equal(t, "after a choice of the user's", who(r.opened(c.NewWith(""))), "/chosen")

	r = r.restart(func(c *Config) { c.ModelNamed = true })
	equal(t, "under --model", who(r.open(ChatOptions{Agent: "scout"})), "Scout/own")
	contains(t, r.fails(r.try(ChatOptions{Agent: "scout", Resume: plain})), "keeps its agent")
	contains(t, r.fails(r.try(ChatOptions{Agent: "scout", Resume: plain, Fork: true})), "keeps its agent")
	equal(t, "the conversations", r.conversations(), 2)
}

func TestARefusedDefinitionGoesOnInItsConversationOnceAccepted(t *testing.T) {
	for name, open := range map[string]func(*rig) *Chat{
		"never accepted": func(r *rig) *Chat {
			r.file(scoutFile, scout)
			return r.open(ChatOptions{Agent: "scout"})
		},
		"changed": func(r *rig) *Chat {
			r.define(r.openIn(policy.Ask), "")
			c := r.open(ChatOptions{Agent: "scout"})
			r.say(c, "hello")
			r.check(c.Close())
			r.file(scoutFile, scout+"description: Changed.\n")
			contains(r.t, r.fails(r.another(unattended).try(ChatOptions{Latest: true})), "scout is changed")
			return r.open(ChatOptions{Latest: true})
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			c := open(r)
			equal(t, "unaccepted", c.Agent.Unaccepted(), true)
			equal(t, "the panes on offer", strings.Contains(fmt.Sprint(c.Session.Request().Tools), "write_file"), false)
			contains(t, r.say(c, "refused"), "review it")
			r.await(c, "the message to come back", func() bool { return draft(c) != noDraft })

			r.accept(c)
			next := r.opened(c.NewWith("scout"))
			equal(t, "the conversation", next.ID()+transcript(next)+draft(next), c.ID()+transcript(c)+draft(c))
			equal(t, "the agent", next.Agent.Name, "Scout")
			equal(t, "the answer", r.say(next, "again"), "heard again")
			r = r.restart()
			resumed := r.open(ChatOptions{Resume: c.ID()})
			equal(t, "when resumed", resumed.Agent.Name+transcript(resumed), "Scout"+transcript(next))
		})
	}
}

func TestAProposalStaysWithItsConversation(t *testing.T) {
	r := newRig(t)
	c := r.openIn(policy.Ask)
	r.define(c, "clientProposals:\n  - {name: propose_it, description: Suggest., inputSchema: {type: object}}\n")
	c = r.opened(c.NewWith("scout"))
	r.say(c, call("propose_it", params{}))
	waiting := func(c *Chat) [2]int { return [2]int{c.Proposals.Waiting(), len(c.Session.Cards())} }
	equal(t, "proposals and cards", waiting(c), [2]int{1, 1})
	next := r.opened(c.New())
	equal(t, "in the next chat", waiting(next), [2]int{})
	equal(t, "when resumed", waiting(r.opened(next.Resume(c.ID()))), [2]int{1, 1})
}

func TestAgent(t *testing.T) { acptest.Serve(t) }

func TestAnExternalAgentsProcessGoesOnAndWorksInTheNextChat(t *testing.T) {
	r := newRig(t)
	agent := acptest.New(t, acptest.Script{Turns: map[string][]acptest.Step{
		"write": {acptest.Call("fs/write_text_file", `{"path":%q,"content":"new"}`, filepath.Join(r.dir, "a.txt"))},
	}})
	c := r.open(ChatOptions{Server: model.AgentServer("fake", config.Profile{ACP: agent.Command})})
	equal(t, "the answer", r.say(c, "hello"), "Heard.")
	next := r.opened(c.New())
	submit(next, "write")
	r.approve(next)
	r.awaitTurns(next, 1)
	equal(t, "the changes", changed(next), "a.txt")
	equal(t, "the processes", len(agent.Got("start")), 1)
	equal(t, "its sessions", len(agent.Got("session/new")), 2)

	r.define(next, "")
	refused := r.opened(next.NewWith("scout"))
	contains(t, fmt.Sprint(refused.Agent.Refusal), "cannot follow a definition")
	r.check(refused.Close())
	r.poll("the agent's end", func() bool { return syscall.Kill(agent.Pid(), 0) != nil })
}
