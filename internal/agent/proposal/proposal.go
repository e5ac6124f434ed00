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
	// Keep stores what Load takes, Changed redraws, and Tell gives the agent a notice.
	Keep    func(json.RawMessage)
	Changed func()
	Tell    func(string)

	mu    sync.Mutex
	all   []proposal
	cards []surfaces.Card
}

// Action returns the tool for a descriptor. Its effect is only to show something, so it works in plan mode.
func (b *Board) Action(agent string, descriptor config.Proposal) surfaces.Action {
	return surfaces.Action{
		ID: descriptor.Name, Description: descriptor.Description, Input: descriptor.InputSchema, Effect: surfaces.EffectView, Tool: true,
		Admit: func(args json.RawMessage) error { return admit(args, descriptor.InputSchema) },
		Run: func(_ context.Context, call *surfaces.Call) (any, error) {
			if len(b.Cards()) >= maxWaiting {
				return nil, fmt.Errorf("%d proposals already wait for the user; make no more until some are decided", maxWaiting)
			}
			b.change(func() {
				b.all = append(b.all, proposal{ID: rand.Text(), Agent: agent, Name: descriptor.Name, Args: call.Params, Status: pending})
			})
			call.Summarize("proposed")
			return json.RawMessage(answer), nil
		},
	}
}

// Cards returns the proposals that wait, oldest first. The caller must not change the slice.
func (b *Board) Cards() []surfaces.Card {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.cards
}

// Decide records the user's answer, and tells the agent. A proposal is decided once.
func (b *Board) Decide(id string, decision surfaces.Decision) {
	var notice string
	b.change(func() {
		i := slices.IndexFunc(b.all, func(p proposal) bool { return p.ID == id && p.Status == pending })
		if i < 0 {
			return
		}
		p := &b.all[i]
		if p.Status, p.Note = dismissed, decision.Note; decision.Approve {
			p.Status = accepted
		}
		args, _ := truncate.Runes(string(p.Args), quotedChars)
		notice = strings.TrimSpace(fmt.Sprintf("The user %s the proposal %s %s. Nothing was applied by that. %s", p.Status, p.Name, args, p.Note))
	})
	if notice != "" {
		b.Tell(notice)
	}
}

// Load replaces the proposals with those that Keep was given. Nil clears them.
func (b *Board) Load(saved json.RawMessage) (err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.all = nil; saved != nil {
		err = json.Unmarshal(saved, &b.all)
	}
	b.deal()
	return err
}

func (b *Board) change(apply func()) {
	defer b.Changed()
	b.mu.Lock()
	defer b.mu.Unlock()
	apply()
	b.deal()
	saved, _ := json.Marshal(b.all) // the gate has checked the arguments
	b.Keep(saved)
}

func (b *Board) deal() {
	b.cards = nil
	for _, p := range b.all {
		if p.Status == pending {
			b.cards = append(b.cards, surfaces.Card{
				ID: p.ID, Reason: "a proposal: accepting it changes nothing, and the agent is told",
				Intent: surfaces.Intent{Caller: p.Agent, Surface: Surface, Action: p.Name, Title: p.Name, Params: p.Args, Proposal: surfaces.Proposal{Text: fields(p.Args)}},
			})
		}
	}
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
