package app

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/internal/agent"
	"github.com/copane/copane/internal/agent/proposal"
	"github.com/copane/copane/internal/model"
	"github.com/copane/copane/internal/panes"
	"github.com/copane/copane/internal/safety/policy"
	"github.com/copane/copane/internal/safety/sandbox"
	"github.com/copane/copane/internal/safety/secrets"
	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

// A Chat is one conversation with all that it works through. It is built whole,
// runs without a screen, and is never given another conversation. It is safe for
// concurrent use, but for its Composer.
type Chat struct {
	Project   *Project
	Workspace *workspace.Workspace
	Policy    *policy.Policy
	Sandboxes *sandbox.Stack
	Gate      *surfaces.Gate
	Index     *reference.Files
	Panes     *panes.Set
	Session   *session.Session
	Models    *Models
	Proposals *proposal.Board
	Agent     AgentState

	Attachments Attachments
	// Composer holds the draft and the queue. Hold ComposerLock to use it, or Commands.
	Composer     *composer.Composer
	ComposerLock *sync.Mutex
	Commands     Commands

	// Remarks are what the user should hear as the chat opens. Held is the
	// conversation that they asked for, if another copane has it. A screen clears both once it has told them.
	Remarks []string
	Held    string
	// remarked holds the remarks of this chat and of those before it, so that none is repeated.
	remarked []string

	ctx       context.Context // ends when the chat closes
	cancel    context.CancelFunc
	stored    *store.Conversation
	storage   *storage
	tasks     *channel.Tasks // for runQueue
	listeners listeners
	declined  declinedCalls
	// sandboxUsers counts the chat itself, and the workflows that it started.
	sandboxUsers atomic.Int32
}

// A setup is what a chat starts with besides its conversation.
type setup struct {
	server model.Server
	mode   policy.Mode
	// agent is for a conversation in which nothing has been said.
	agent agent.Choice
	// models and policy are those of the chat whose place it takes, or nil.
	models *Models
	policy *policy.Policy
}

// newChat builds a chat that nobody else knows of yet, each part from those above it. The gate,
// the panes and the agent are given functions that use later parts, and call none before it returns.
func newChat(p *Project, conv conversation, s setup) (*Chat, error) {
	a := p.app
	state, err := conv.readState()
	if err != nil {
		return nil, err
	}
	ws := p.ws.ForChat()
	c := &Chat{
		Project: p, Workspace: ws, Sandboxes: p.sandboxes.Branch(), ComposerLock: &a.composing,
		Remarks: conv.remarks, Held: conv.held, stored: conv.stored, tasks: channel.NewTasks(),
	}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	c.sandboxUsers.Store(1)
	draft := draftOf(state)
	c.storage = newStorage(c, state, draft)

	if c.Policy, err = c.newPolicy(s); err != nil {
		return nil, InputError{err}
	}
	ws.Hide(c.Policy.Hidden)
	ws.Secrets = ws.Secrets.With(secrets.Options{Allowed: c.Policy.Reveals, MaskedEarlier: c.hasMasks})
	c.Gate = c.newGate()
	c.Index = p.index.With(reference.FilesOptions{Private: c.isPrivate, Mask: c.Gate.Mask, Revealed: c.Policy.Reveals})
	c.Attachments = newAttachments(a.Settings, ws, c.isPrivate)
	if c.Panes, err = c.newPanes(); err != nil {
		return nil, err
	}

	c.Agent = c.newAgent(chosenAgent(conv, state, s.agent), a.Servers.Restore(s.server, state[modelKey]))
	c.Sandboxes.OnChange(c.sandboxChanged) // after the prompt is written, or that would list a withheld tool
	c.Session = c.newSession(conv)
	if c.Models, err = newModels(c, s.models); err != nil {
		c.releaseSandbox()
		c.Panes.Close()
		return nil, InputError{err}
	}
	c.Composer = c.newComposer()

	if !a.Unattended { // a script leaves what the user was typing as it is
		c.remark(c.Composer.Load(draft))
	}
	var unread error
	c.Proposals, unread = proposal.NewBoard(c.Session, state[proposalsKey], c.storage.setProposals)
	unloaded := c.Panes.Load(state, under(recordPrefix, state), conv.history)
	if err := errors.Join(unloaded, c.Policy.Load(state[rulesKey]), unread); err != nil {
		c.Session.Note("Part of the panes' state was not restored: " + err.Error())
	}
	ws.OnChange(c.panesChanged)
	crash.Go(c.runQueue)
	return c, nil
}

func (c *Chat) newPolicy(s setup) (*policy.Policy, error) {
	options := c.Project.app.policyOptions(c.Workspace)
	options.Mode, options.Previous = cmp.Or(s.mode, options.Mode), s.policy
	options.Sandboxes, options.OnChange = c.Sandboxes, c.Workspace.Changed
	return policy.New(options)
}

func (c *Chat) newGate() *surfaces.Gate {
	options := surfaces.Options{Judge: c.Policy.Judge, Attachment: c.attachment, Filter: c.Workspace.Secrets}
	if c.Project.app.Unattended {
		options.Judge = c.declined.watch(options.Judge)
	} else {
		options.Ask = func(ctx context.Context, card surfaces.Card) surfaces.Decision { return c.Session.Ask(ctx, card) }
	}
	return surfaces.NewGate(options)
}

func (c *Chat) newPanes() (*panes.Set, error) {
	p := c.Project
	return panes.New(panes.Options{
		Workspace: c.Workspace, Gate: c.Gate, Sandboxes: c.Sandboxes, Index: c.Index, Attachment: c.attachment,
		Session: func() *session.Session { return c.Session }, Apps: p.apps, Workflows: p.Workflows,
		OnRecord: c.storage.putRecord, FlushRecords: c.storage.Flush, Journal: p.app.Home.journals(),
	})
}

func (c *Chat) newSession(conv conversation) *session.Session {
	options := c.Agent.persona.Options(c.sessionOptions())
	options.History, options.Store, options.Unattended = conv.history, conv.stored, c.Project.app.Unattended
	options.Refresh, options.OnEvent = c.Project.apps.Refresh, c.sessionChanged
	return session.New(options)
}

func (c *Chat) sessionOptions() session.Options {
	s := c.Project.app.Settings
	return session.Options{MaxSteps: s.MaxSteps, CompactAt: s.CompactAt, NoAutoCompact: !s.AutoCompact}
}

// remark has the user hear of faults as the chat opens.
func (c *Chat) remark(faults ...error) {
	for _, fault := range faults {
		if fault != nil {
			c.Remarks = append(c.Remarks, fault.Error())
		}
	}
}

// ID is that of the stored conversation.
func (c *Chat) ID() string { return c.stored.ID() }

// Start begins the background work that only a screen needs. Later calls do no harm.
func (c *Chat) Start() {
	c.Panes.Start()
	c.Index.Start()
}

// SetMode applies to the calls that are judged from now on, an external agent's too.
func (c *Chat) SetMode(mode policy.Mode) {
	c.Policy.SetMode(mode)
	c.Models.external.modeChanged()
}

// Allow keeps rules for the project, or else the conversation.
func (c *Chat) Allow(rules []string, project bool) error {
	scope := policy.Conversation
	if project {
		scope = policy.Project
	}
	for _, text := range rules {
		if err := c.Policy.Add(policy.Rule{Text: text, Scope: scope}); err != nil {
			return err
		}
	}
	return nil
}

// Close ends the turn and every job, and saves.
func (c *Chat) Close() error {
	c.Project.app.opening.Lock()
	defer c.Project.app.opening.Unlock()
	return c.close()
}

func (c *Chat) close() error {
	if c.ctx.Err() != nil {
		return nil
	}
	c.end()
	c.Models.external.close()
	return errors.Join(c.storage.close(), c.stored.Close())
}

// end stops all that works for this chat alone.
func (c *Chat) end() {
	c.Project.remove(c)
	c.cancel()
	c.withComposer(c.Composer.Close)
	c.Session.Close()
	c.Panes.Close()
	c.Agent.loaded.Close()
	c.releaseSandbox()
}

// releaseSandbox retires the definition's sandbox once nobody works in it. A workflow stays
// within it to its end, whichever chat the user goes on with.
func (c *Chat) releaseSandbox() {
	if c.sandboxUsers.Add(-1) == 0 {
		c.Sandboxes.Retire()
	}
}

// isPrivate reports whether a file's content is kept from the model even when the user points at it.
func (c *Chat) isPrivate(abs string) bool { return c.Workspace.Owns(abs) || c.Policy.Hidden(abs) }

func (c *Chat) hasMasks() bool { return slices.ContainsFunc(c.messages(), session.Message.HasMasks) }
