package app

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/copane/copane/internal/agent"
	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/session"
)

// A conversation is a stored one that has been opened for a chat.
type conversation struct {
	stored  *store.Conversation
	history []session.Message
	remarks []string
	// held is the id of the one that it stands in for, as another copane has that.
	held string
	// copied says that it was stored just now, as a copy of another.
	copied bool
	// reopened says that it goes on with the agent that it was refused, which its state may not name yet.
	reopened bool
}

// discard closes a conversation that gets no chat, and deletes it if it is only a copy.
func (p *Project) discard(c conversation) error {
	if c.reopened { // the chat before still has it
		return nil
	}
	if err := c.stored.Close(); err != nil || !c.copied {
		return err
	}
	if err := p.app.DB.Delete(c.stored.ID()); !errors.Is(err, store.ErrNotFound) { // an empty one is never stored
		return err
	}
	return nil
}

// readState also makes a conversation that a workflow began the user's own.
func (c conversation) readState() (map[string]json.RawMessage, error) {
	state, err := c.stored.State()
	if err == nil && state[store.AsideKey] != nil {
		err = c.stored.Put(map[string]json.RawMessage{store.AsideKey: nil})
	}
	return state, err
}

func (p *Project) newConversation(remarks ...string) conversation {
	return conversation{stored: p.app.DB.New(p.Dir), remarks: remarks}
}

func (p *Project) conversationFor(o ChatOptions) (conv conversation, err error) {
	id, remark := o.Resume, ""
	if o.Latest {
		if id, remark, err = p.latest(); err != nil {
			return conv, err
		}
	}
	switch {
	case o.Aside != "":
		conv.stored = p.app.DB.NewAside(p.Dir, o.Aside)
	case id == "":
		conv = p.newConversation()
	case o.Fork:
		conv, err = p.fork(id, -1)
	default:
		conv, err = p.resume(id)
	}
	switch {
	case errors.Is(err, store.ErrNotFound):
		return conv, InputError{fmt.Errorf("%w; see copane sessions list", err)}
	case errors.Is(err, ErrInUse) && p.app.Unattended:
		return conv, fmt.Errorf("%w; add --fork to go on with a copy", err)
	case errors.Is(err, ErrInUse):
		conv, err = conversation{stored: p.app.DB.New(p.Dir), held: id}, nil
	}
	if remark != "" {
		conv.remarks = slices.Insert(conv.remarks, 0, remark)
	}
	return conv, err
}

// latest returns the folder's newest conversation, or "". One that is only a
// draft is where the user left off, but nothing for a script to continue.
func (p *Project) latest() (id, remark string, err error) {
	all, err := p.app.DB.List(p.Dir)
	all = slices.DeleteFunc(all, func(s store.Summary) bool { return s.Aside })
	said := slices.IndexFunc(all, func(s store.Summary) bool { return s.Messages > 0 })
	switch {
	case err != nil:
		return "", "", err
	case len(all) == 0 || p.app.Unattended && said < 0:
		return "", "This folder has no earlier conversation, so this is a new one.", nil
	case p.app.Unattended:
		return all[said].ID, "", nil
	case said > 0:
		remark = fmt.Sprintf("You left off at a draft. The conversation before it, %q, is under /sessions.", all[said].Title)
	}
	return all[0].ID, remark, nil
}

// resume copies a conversation of another folder: its undo records and rules hold only there.
func (p *Project) resume(id string) (conversation, error) {
	stored, history, err := p.app.DB.Resume(id)
	switch {
	case errors.Is(err, store.ErrInUse):
		return conversation{}, ErrInUse
	case err != nil:
		return conversation{}, err
	case stored.Dir() == p.Dir:
		return conversation{stored: stored, history: history}, nil
	}
	if err := stored.Close(); err != nil {
		return conversation{}, err
	}
	return p.copyHere(stored.ID(), history, "That conversation belongs to "+stored.Dir()+", so this is a copy of it.")
}

// copyHere gives the copy the user's own agent. A project's stays behind, as its name may be another's here.
func (p *Project) copyHere(id string, history []session.Message, remarks ...string) (conversation, error) {
	saved, err := p.app.DB.Lookup(id, agentKey)
	if err != nil {
		return conversation{}, err
	}
	conv := p.newConversation(remarks...)
	conv.history = history
	state := map[string]json.RawMessage{}
	var choice agent.Choice
	if json.Unmarshal(saved, &choice) == nil && choice.Ref != "" {
		if b, err := p.app.Library(p.ws, nil).Find(choice.Ref); err == nil && b.Own {
			state[agentKey], _ = json.Marshal(agent.Choice{Ref: choice.Ref}) // strings always encode
		} else {
			conv.remarks = append(conv.remarks, "The copy does not have the agent "+choice.Ref+", so that agent's limits do not hold.")
		}
	}
	if err := conv.stored.Save(maps.Collect(slices.All(history)), len(history)); err != nil {
		return conversation{}, errors.Join(err, conv.stored.Close())
	}
	return p.finishCopy(conv, state)
}

// fork copies a stored conversation, with its agent and nothing else of its state.
func (p *Project) fork(id string, n int) (conversation, error) {
	summary, history, err := p.app.DB.Read(id)
	if err != nil {
		return conversation{}, err
	}
	if summary.Dir != p.Dir {
		return p.copyHere(summary.ID, history)
	}
	saved, err := p.app.DB.Lookup(summary.ID, agentKey)
	if err != nil {
		return conversation{}, err
	}
	return p.forkWith(summary.ID, n, map[string]json.RawMessage{agentKey: saved})
}

// forkOpen takes the panes, the undo records and the rules along. It leaves the queue, so that nothing runs twice.
func (p *Project) forkOpen(stored *store.Conversation, n int) (conversation, error) {
	state, err := stored.State()
	if err != nil {
		return conversation{}, err
	}
	maps.DeleteFunc(state, func(key string, _ json.RawMessage) bool {
		return key == draftKey || strings.HasPrefix(key, filePrefix) || strings.HasPrefix(key, jobPrefix)
	})
	return p.forkWith(stored.ID(), n, state)
}

func (p *Project) forkWith(id string, n int, state map[string]json.RawMessage) (conversation, error) {
	stored, history, err := p.app.DB.Fork(id, n)
	if err != nil {
		return conversation{}, err
	}
	return p.finishCopy(conversation{stored: stored, history: history}, state)
}

// finishCopy stores a copy's state, or else discards it.
func (p *Project) finishCopy(c conversation, state map[string]json.RawMessage) (conversation, error) {
	c.copied = true
	if err := c.stored.Put(state); err != nil {
		return conversation{}, errors.Join(err, p.discard(c))
	}
	return c, nil
}
