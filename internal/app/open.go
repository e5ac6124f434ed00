package app

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/agent"
	"github.com/copane/copane/internal/model"
	"github.com/copane/copane/internal/safety/policy"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/sys/proc"
)

// leaveTimeout is longer than a stubborn command takes to be killed.
const leaveTimeout = proc.Grace + 500*time.Millisecond

// ErrInUse says that a conversation is open in another copane.
var ErrInUse = errors.New("that conversation is open in another copane")

var errClosed = errors.New("copane is closing")

// ChatOptions say which chat to open. The zero value is a new one in the current folder, with no model.
type ChatOptions struct {
	Dir string
	// Resume is the start of a conversation's id, and Latest asks for the folder's newest. With Fork, a copy goes on.
	Resume       string
	Latest, Fork bool
	// Aside is the title of a new conversation that never counts as the latest.
	Aside string

	Server model.Server
	// Mode is that of the settings if empty.
	Mode policy.Mode
	// Agent is a definition's name or file, as typed on the command line.
	Agent string
}

// OpenChat opens a chat beside any others. It becomes its project's current one.
func (a *App) OpenChat(o ChatOptions) (*Chat, error) {
	a.opening.Lock()
	defer a.opening.Unlock()
	if a.closed {
		return nil, errClosed
	}
	p, err := a.project(o.Dir, o.Resume)
	if err != nil {
		return nil, err
	}
	// What can be refused is refused before a fork is stored.
	asked, err := p.chooseAgent(o.Agent)
	if err = cmp.Or(confinable(o.Server, p.sandboxes), err); err != nil {
		return nil, InputError{err}
	}
	conv, err := p.conversationFor(o)
	if err != nil {
		return nil, err
	}
	conv.remarks = slices.Concat(a.remarks, p.sandboxRemarks(), conv.remarks)
	c, err := newChat(p, conv, setup{server: o.Server, mode: o.Mode, agent: asked})
	if err != nil {
		return nil, errors.Join(err, p.discard(conv))
	}
	c.remarked, a.remarks = slices.Clone(c.Remarks), nil
	if err := c.checkAgent(asked); err != nil {
		c.end() // without saving, as nothing was done
		return nil, errors.Join(InputError{err}, p.discard(conv))
	}
	p.add(c)
	c.startAgent()
	return c, nil
}

func (p *Project) sandboxRemarks() []string {
	servers := maps.Clone(p.app.Settings.MCPServers)
	maps.DeleteFunc(servers, func(_ string, entry config.MCPServer) bool { return entry.Disabled })
	if p.app.Sandbox == nil || len(servers) == 0 {
		return nil
	}
	return []string{"The sandbox does not confine your MCP servers: " + strings.Join(slices.Sorted(maps.Keys(servers)), ", ") + "."}
}

// New opens an empty chat in this one's place.
//
// Like Resume, Fork and NewWith, it stops the turn, pauses the queue, saves, and closes this chat.
// The model, the mode and the jobs that are alive go on in the new one. After an error this chat
// is still open. The caller must not hold the ComposerLock.
func (c *Chat) New() (*Chat, error) {
	return c.replace(c.Agent.Choice, func() (conversation, error) { return c.Project.newConversation(), nil })
}

// Resume opens a stored conversation in this chat's place. It fails with [ErrInUse] while another copane has that.
func (c *Chat) Resume(id string) (*Chat, error) {
	return c.replace(c.Agent.Choice, func() (conversation, error) { return c.Project.resume(id) })
}

// Fork opens a copy of a conversation's first n messages in this chat's place, or of all if n is negative.
// An empty id is this conversation.
func (c *Chat) Fork(id string, n int) (*Chat, error) {
	return c.replace(c.Agent.Choice, func() (conversation, error) {
		if id == "" {
			return c.Project.forkOpen(c.stored, n)
		}
		return c.Project.fork(id, n)
	})
}

// NewWith is New with a definition, or with "" the usual agent. If that is the
// one which this chat could not run, its conversation is opened again instead.
func (c *Chat) NewWith(ref string) (*Chat, error) {
	chosen, err := agent.Choose(c.Agent.loader.Library, ref, false)
	if err != nil {
		return nil, err
	}
	return c.replace(chosen, func() (conversation, error) {
		if c.Agent.Refusal != nil && c.Agent.Ref == chosen.Ref {
			return conversation{stored: c.stored, history: c.messages(), reopened: true}, nil
		}
		return c.Project.newConversation(), nil
	})
}

func (c *Chat) replace(chosen agent.Choice, open func() (conversation, error)) (*Chat, error) {
	p := c.Project
	p.app.opening.Lock()
	defer p.app.opening.Unlock()
	if c.ctx.Err() != nil {
		return nil, errClosed
	}
	if err := c.settle(); err != nil { // first, or a failure would leave a fork behind
		return nil, err
	}
	conv, err := open()
	if err != nil {
		return nil, err
	}
	server := c.Models.Current()
	if own := c.Agent.ownServer; own.Model != "" && server.SameModel(own) {
		server = c.Agent.userServer
	}
	next, err := newChat(p, conv, setup{server: server, mode: c.Policy.Mode(), agent: chosen, models: c.Models, policy: c.Policy})
	if err != nil {
		return nil, errors.Join(err, p.discard(conv))
	}
	next.Remarks = slices.DeleteFunc(next.Remarks, func(remark string) bool { return slices.Contains(c.remarked, remark) })
	next.remarked = slices.Concat(c.remarked, next.Remarks)
	next.Panes.Files.Inherit(c.Panes.Files)
	next.Panes.Viewer.Inherit(c.Panes.Viewer)

	c.Panes.Run.HandOver(next.Panes.Run, func() { p.add(next) })
	c.end()
	err = c.storage.close()
	if !conv.reopened {
		err = errors.Join(err, c.stored.Close())
	}
	if err != nil {
		next.Remarks = append(next.Remarks, "In the conversation that you left, "+err.Error())
	}
	next.startAgent() // only now are its servers' names free
	return next, nil
}

// settle ends the turn and saves all of the chat. The user waits for it, so it
// gives up on a store that is slow or locked; the saving goes on.
func (c *Chat) settle() error {
	c.withComposer(c.Composer.Stop)
	saved := make(chan error, 1)
	crash.Go(func() {
		c.Session.Wait()
		err := c.Save()
		if err == nil { // with nothing to save, a lock would first meet the write of a fork
			err = c.Project.app.DB.AwaitWritable()
		}
		saved <- err
	})
	select {
	case err := <-saved:
		return err
	case <-time.After(leaveTimeout):
		return errors.New("this conversation cannot be left yet, as it is still being stopped or saved; try again in a moment")
	}
}
