package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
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
	// conversation that they asked for, if another copane has it.
	Remarks []string
	Held    string
	// remarked holds the remarks of this chat and of those before it, so that none is repeated.
	remarked []string

	ctx       context.Context // ends when the chat closes
	cancel    context.CancelFunc
	stored    *store.Conversation
	storage   *storage
	queue     queue
	listeners listeners
	declined  declinedCalls
	started   atomic.Bool

	agents agent.Loader
	agent  *agent.Agent
	// sandboxUsers counts the chat itself, and the workflows that it started.
	sandboxUsers atomic.Int32
	// ownServer is the user's choice of model, where the definition has one of its own.
	ownServer, agentServer model.Server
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

// newChat builds a chat that nobody else knows of yet. After an error, the conversation is still open.
func newChat(p *Project, conv conversation, s setup) (_ *Chat, err error) {
	a := p.app
	state, err := conv.readState()
	if err != nil {
		return nil, err
	}
	ws, err := a.Home.OpenWorkspace(p.Dir)
	if err != nil {
		return nil, err
	}
	c := &Chat{Project: p, Workspace: ws, stored: conv.stored, Remarks: conv.remarks, ComposerLock: &a.composing}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	c.storage, c.queue.wake = newStorage(c, state), make(chan struct{}, 1)
	c.Sandboxes = p.sandboxes.Branch()
	c.sandboxUsers.Store(1)
	if err := c.buildGate(s); err != nil {
		return nil, InputError{err}
	}
	if err := c.buildPanes(); err != nil {
		return nil, err
	}

	server := s.server
	if server.Model == "" && server.BaseURL == "" {
		if last, ok := a.Servers.Restore(state[modelKey]); ok {
			server = last
		}
	}
	who, server := c.buildAgent(chosenAgent(conv, state, s.agent), server)
	options := who.Options(c.sessionOptions())
	options.History, options.Store, options.Unattended = conv.history, conv.stored, a.Unattended
	options.Refresh, options.OnEvent = p.apps.Refresh, c.sessionChanged
	c.Session = session.New(options)
	if c.Models, err = newModels(c, server, s.models); err != nil {
		c.releaseSandbox()
		c.Panes.Close()
		return nil, InputError{err}
	}

	c.buildComposer(draftOf(state))
	c.restore(state, conv.history)
	ws.OnChange(c.panesChanged)
	crash.Go(c.runQueue)
	return c, nil
}

func (c *Chat) buildGate(s setup) (err error) {
	a, ws := c.Project.app, c.Workspace
	rules := a.policyOptions(ws)
	rules.Mode, rules.Previous = cmp.Or(s.mode, rules.Mode), s.policy
	rules.Sandboxes, rules.OnChange = c.Sandboxes, ws.Changed
	if c.Policy, err = policy.New(rules); err != nil {
		return err
	}
	ws.Hide(c.Policy.Hidden)
	ws.Secrets.Configure(secrets.Options{Allowed: c.Policy.Reveals, MaskedEarlier: c.hasMasks})
	options := surfaces.Options{Judge: c.Policy.Judge, Attachment: c.attachment, Filter: ws.Secrets}
	if a.Unattended {
		options.Judge = c.declined.watch(options.Judge)
	} else {
		options.Ask = func(ctx context.Context, card surfaces.Card) surfaces.Decision { return c.Session.Ask(ctx, card) }
	}
	c.Gate = surfaces.NewGate(options)
	return nil
}

func (c *Chat) buildPanes() (err error) {
	p := c.Project
	c.Index = p.index.With(reference.FilesOptions{Private: c.isPrivate, Mask: c.Gate.Mask, Revealed: c.Policy.Reveals})
	c.Attachments = newAttachments(p.app.Settings, c.Workspace, c.isPrivate)
	c.Panes, err = panes.New(panes.Options{
		Workspace: c.Workspace, Gate: c.Gate, Sandboxes: c.Sandboxes, Index: c.Index, Attachment: c.attachment,
		Session: func() *session.Session { return c.Session }, Apps: p.apps, Workflows: p.Workflows,
		OnRecord: c.storage.putRecord, FlushRecords: c.storage.Flush, Journal: p.app.Home.journals(),
	})
	if err != nil {
		return err
	}
	c.Sandboxes.OnChange(func(box *sandbox.Sandbox) {
		c.Panes.OfferFetch(box.Fetches())
		c.Workspace.Changed()
	})
	return nil
}

func (c *Chat) sessionOptions() session.Options {
	s := c.Project.app.Settings
	return session.Options{MaxSteps: s.MaxSteps, CompactAt: s.CompactAt, NoAutoCompact: !s.AutoCompact}
}

// restore takes in what was stored beside the transcript.
func (c *Chat) restore(state map[string]json.RawMessage, history []session.Message) {
	var unread error
	c.Proposals, unread = proposal.NewBoard(c.Session, state[proposalsKey], func(saved json.RawMessage) { c.storage.set(proposalsKey, saved) })
	if err := errors.Join(c.Panes.Load(state, under(recordPrefix, state), history), c.Policy.Load(state[rulesKey]), unread); err != nil {
		c.Session.Note("Part of the panes' state was not restored: " + err.Error())
	}
}

// ID is that of the stored conversation.
func (c *Chat) ID() string { return c.stored.ID() }

// Start begins the background work that only a screen needs. Later calls do no harm.
func (c *Chat) Start() {
	c.started.Store(true)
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
	c.agent.Close()
	c.releaseSandbox()
}

// releaseSandbox retires the definition's sandbox once nobody works in it. A workflow stays
// within it to its end, whichever chat the user goes on with.
func (c *Chat) releaseSandbox() {
	if c.sandboxUsers.Add(-1) == 0 {
		c.Sandboxes.Retire()
	}
}

// isPrivate reports whether a file's content stays home even when the user points at it.
func (c *Chat) isPrivate(abs string) bool { return c.Workspace.Owns(abs) || c.Policy.Hidden(abs) }

func (c *Chat) hasMasks() bool {
	for i := range c.Session.Len() {
		if c.Session.At(i).HasMasks() {
			return true
		}
	}
	return false
}
