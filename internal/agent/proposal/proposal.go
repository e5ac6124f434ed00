// Package proposal holds what an agent has suggested to the user. A proposal
// waits without holding the turn, and deciding it changes nothing else.
package proposal

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

// Surface is the id of the surface that proposals are actions of.
const Surface = "proposals"

const (
	answer      = `{"status":"pending_client_review","applied":false}`
	maxWaiting  = 100
	quotedChars = 2000
)

type status string

const (
	pending   status = "pending"
	accepted  status = "accepted"
	dismissed status = "dismissed"
)

type proposal struct {
	ID     string          `json:"id"`
	Agent  string          `json:"agent"`
	Name   string          `json:"name"`
	Args   json.RawMessage `json:"args"`
	Status status          `json:"status"`
	Note   string          `json:"note,omitempty"`
}

// A Board is the proposals of one conversation. It is safe for concurrent use.
type Board struct {
	session *session.Session
	save    func(json.RawMessage)

	mu  sync.Mutex
	all []proposal
}

// NewBoard puts the proposals that still wait among a session's cards. saved is
// what save was last given, or nil. The board can be used even after an error.
func NewBoard(s *session.Session, saved json.RawMessage, save func(json.RawMessage)) (b *Board, err error) {
	b = &Board{session: s, save: save}
	if saved != nil {
		err = json.Unmarshal(saved, &b.all)
	}
	for _, p := range b.all {
		if p.Status == pending {
			b.post(p)
		}
	}
	return b, err
}

// Action returns the tool for a descriptor. Its effect is only to show something, so it works in plan mode.
// The board is asked for at each call, as a workflow's agent outlives a conversation.
func Action(board func() *Board, agent string, descriptor config.Proposal) surfaces.Action {
	return surfaces.Action{
		ID: descriptor.Name, Description: descriptor.Description, Input: descriptor.InputSchema, Effect: surfaces.EffectView, Tool: true,
		Admit: func(args json.RawMessage) error { return admit(args, descriptor.InputSchema) },
		Run: func(_ context.Context, call *surfaces.Call) (any, error) {
			b := board()
			if b.Waiting() >= maxWaiting {
				return nil, fmt.Errorf("%d proposals already wait for the user; make no more until some are decided", maxWaiting)
			}
			p := proposal{ID: rand.Text(), Agent: agent, Name: descriptor.Name, Args: call.Params, Status: pending}
			b.put(p)
			b.post(p)
			call.Summarize("proposed")
			return json.RawMessage(answer), nil
		},
	}
}

// Waiting counts the proposals that are not decided.
func (b *Board) Waiting() (n int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, p := range b.all {
		if p.Status == pending {
			n++
		}
	}
	return n
}

// post shows a proposal's card. The agent is told of the answer.
func (b *Board) post(p proposal) {
	intent := surfaces.Intent{Caller: p.Agent, Surface: Surface, Action: p.Name, Title: p.Name, Params: p.Args}
	intent.Text = fields(p.Args)
	card := surfaces.Card{ID: p.ID, Intent: intent, Reason: "a proposal: accepting it changes nothing, and the agent is told"}
	b.session.Post(card, func(decision surfaces.Decision) {
		p.Status, p.Note = dismissed, decision.Note
		if decision.Approve {
			p.Status = accepted
		}
		b.put(p)
		args, _ := truncate.Runes(string(p.Args), quotedChars)
		notice := fmt.Sprintf("The user %s the proposal %s %s. Nothing was applied by that. %s", p.Status, p.Name, args, p.Note)
		b.session.Notice(strings.TrimSpace(notice))
	})
}

// put adds a proposal, or replaces the one with its id.
func (b *Board) put(p proposal) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if i := slices.IndexFunc(b.all, func(old proposal) bool { return old.ID == p.ID }); i >= 0 {
		b.all[i] = p
	} else {
		b.all = append(b.all, p)
	}
	saved, _ := json.Marshal(b.all) // the gate has checked the arguments
	b.save(saved)
}

// fields writes arguments for a person: a line for each, in their order.
func fields(args json.RawMessage) string {
	var lines []string
	decoder := json.NewDecoder(bytes.NewReader(args))
	for _, err := decoder.Token(); err == nil && decoder.More(); {
		var value json.RawMessage
		name, _ := decoder.Token()
		err = decoder.Decode(&value)
		text := string(value)
		_ = json.Unmarshal(value, &text) // any other value stays JSON
		lines = append(lines, fmt.Sprintf("%v: %s", name, strings.ReplaceAll(text, "\n", "\n  ")))
	}
	return strings.Join(lines, "\n")
}
