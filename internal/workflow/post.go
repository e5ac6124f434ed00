package workflow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/copane/copane/internal/sys/crash"
)

var errStopped = errors.New("the agent has stopped")

// The post knows which agents are busy, and carries messages between turns.
// An agent with mail is always busy: mail wakes an idle one.
type post struct {
	run *runner
	broadcast

	mu        sync.Mutex
	parties   []*party
	routes    []*route
	questions int
}

// change locks the post, and returns how to unlock it and wake those who wait.
func (p *post) change() (done func()) {
	p.mu.Lock()
	return func() {
		p.mu.Unlock()
		p.ring()
	}
}

func (p *post) join(member *party) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.parties) == maxAgents {
		return fmt.Errorf("an attempt can open %d agents and participants at most: use some of them again", maxAgents)
	}
	p.parties = append(p.parties, member)
	return nil
}

// occupy waits until the agent is free, and takes it.
func (p *post) occupy(ctx context.Context, who *party, cancel context.CancelFunc) error {
	var refusal error
	err := p.until(ctx, func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		switch {
		case who.stopped:
			refusal = errStopped
		case who.busy:
			return false
		default:
			who.busy, who.cancel = true, cancel
		}
		return true
	})
	return errors.Join(err, refusal)
}

func (p *post) vacate(who *party, stop bool) {
	defer p.change()()
	if stop {
		p.halt(who)
	}
	if who.stopped {
		p.mu.Unlock()
		who.agent.close()
		p.mu.Lock()
	}
	who.busy, who.woken = false, false
	p.wake(who)
}

func (p *post) wake(who *party) {
	if who.busy || len(who.inbox) == 0 {
		return
	}
	rt := who.inbox[0].route
	ctx, cancel := context.WithCancel(rt.extent.ctx)
	who.busy, who.woken, who.cancel = true, true, cancel
	crash.Go(func() {
		defer cancel()
		(&task{party: who, stage: rt.stage, label: "message"}).perform(ctx)
	})
}

func (p *post) halt(who *party) {
	who.stopped, who.inbox = true, nil
	if who.busy {
		who.cancel()
	}
	p.shut(who.name()+" has stopped", func(rt *route) bool { return rt.other(who) != nil })
}

// stop returns once the parties are closed.
func (p *post) stop(parties ...*party) {
	done := p.change()
	for _, who := range parties {
		who.stopped = true // first, so that none is woken to hear of another
	}
	for _, who := range parties {
		p.halt(who)
	}
	done()
	_ = p.until(context.Background(), func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		return !slices.ContainsFunc(parties, func(who *party) bool { return who.busy })
	})
	for _, who := range parties {
		if who.agent != nil {
			who.agent.close()
		}
	}
}

// stopAll stops the parties of a frame, or with nil, all.
func (p *post) stopAll(of *frame) {
	p.mu.Lock()
	parties := slices.DeleteFunc(slices.Clone(p.parties), func(who *party) bool { return of != nil && who.frame != of })
	p.mu.Unlock()
	p.stop(parties...)
}

// collect empties an inbox into text for a prompt, and says whether an awaited reply was in it.
func (p *post) collect(who *party) (mail string, replied bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var parts []string
	for _, l := range who.inbox {
		parts, replied = append(parts, l.String()), replied || l.kind == reply || l.kind == noReply
		if l.kind == question && l.from.asked != nil && l.from.asked.signal == l.signal {
			l.from.asked.read = true
		}
	}
	who.inbox = nil
	return strings.Join(parts, "\n\n"), replied
}

// dues are what keeps an agent from being done after a turn.
type dues struct {
	mail     bool
	reminder string
	awaited  string // who owes it a reply
}

// due reminds an agent once of each reply that it owes, and then fails that question.
func (p *post) due(who *party) (d dues) {
	defer p.change()()
	for _, q := range p.debts(who) {
		switch {
		case who.asked != nil: // it may need that reply for its own
		case q.reminded:
			p.disappoint(q, "it ended its turn without one")
		default:
			q.reminded = true
			d.reminder += fmt.Sprintf("%s still waits for your reply. Send it with %s now.\n", q.from.name(), MessageTool)
		}
	}
	if d.mail = len(who.inbox) > 0; who.asked != nil {
		d.awaited = who.asked.to.name()
	}
	return d
}

// debts are the questions that an agent has read and not answered.
func (p *post) debts(who *party) (questions []*letter) {
	for _, asker := range p.parties {
		if q := asker.asked; q != nil && q.to == who && q.read {
			questions = append(questions, q)
		}
	}
	return questions
}

func (p *post) creditor(who *party) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if debts := p.debts(who); len(debts) > 0 {
		return debts[0].from.name()
	}
	return ""
}

// isAsking says whether an agent has yet to read the reply to its question.
func (p *post) isAsking(who *party) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return who.asked != nil || slices.ContainsFunc(who.inbox, func(l letter) bool { return l.kind == reply || l.kind == noReply })
}

func (p *post) awaitMail(ctx context.Context, who *party) error {
	return p.until(ctx, func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		return len(who.inbox) > 0
	})
}

// peers lists whom an agent may write to, a line each.
func (p *post) peers(who *party) (list string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, rt := range p.routes {
		if peer := rt.other(who); peer != nil && !rt.closed && (rt.carries(who) || peer.asked != nil && peer.asked.to == who) {
			list += fmt.Sprintf("\n- %s: %s", peer.name(), rt.purpose)
			if peer.agent == nil {
				list += " (a person)"
			}
		}
	}
	return list
}
