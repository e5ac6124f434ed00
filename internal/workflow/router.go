package workflow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/copane/copane/internal/sys/crash"
)

var errStopped = errors.New("the agent has stopped")

// router tracks which agents are busy, and delivers messages between their turns. A message starts a task for an idle
// agent, so an agent with unread messages is always busy.
type router struct {
	run *runner
	monitor

	participants []*participant
	routes       []*route
	questions    int
}

// join adds a participant to the attempt and to its frame. The caller holds the interpreter's lock.
func (p *router) join(member *participant) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.participants) == maxAgents {
		return fmt.Errorf("an attempt can open %d agents and participants at most: use some of them again", maxAgents)
	}
	p.participants = append(p.participants, member)
	member.frame.participants[member.key] = member
	return nil
}

// acquire waits until the agent is idle, and marks it busy.
func (p *router) acquire(ctx context.Context, who *participant, cancel context.CancelFunc) error {
	var refusal error
	err := p.until(ctx, func() bool {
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

func (p *router) release(who *participant, stop bool) {
	defer p.change()()
	if stop {
		p.halt(who)
	}
	if who.stopped {
		p.mu.Unlock()
		who.close()
		p.mu.Lock()
	}
	who.busy, who.woken = false, false
	p.wake(who)
}

func (p *router) wake(who *participant) {
	if who.busy || len(who.inbox) == 0 {
		return
	}
	rt := who.inbox[0].route
	ctx, cancel := context.WithCancel(rt.lifetime.ctx)
	who.busy, who.woken, who.cancel = true, true, cancel
	crash.Go(func() {
		defer cancel()
		(&task{participant: who, stage: rt.stage, label: "message"}).perform(ctx)
	})
}

func (p *router) halt(who *participant) {
	who.stopped, who.inbox = true, nil
	if who.busy {
		who.cancel()
	}
	p.closeRoutes(who.name()+" has stopped", func(rt *route) bool { return rt.other(who) != nil })
}

// stop returns once the participants are closed.
func (p *router) stop(participants ...*participant) {
	done := p.change()
	for _, who := range participants {
		who.stopped = true // first, so that none starts a task on hearing that another has stopped
	}
	for _, who := range participants {
		p.halt(who)
	}
	done()
	_ = p.until(context.Background(), func() bool {
		return !slices.ContainsFunc(participants, func(who *participant) bool { return who.busy })
	})
	for _, who := range participants {
		who.close()
	}
}

// stopAll stops the participants of a frame, or with nil, all.
func (p *router) stopAll(of *frame) {
	p.mu.Lock()
	participants := slices.DeleteFunc(slices.Clone(p.participants), func(who *participant) bool { return of != nil && who.frame != of })
	p.mu.Unlock()
	p.stop(participants...)
}

// collect empties an inbox into text for a prompt, and says whether an awaited reply was in it.
func (p *router) collect(who *participant) (unread string, replied bool) {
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

// pending is what an agent must still deal with after a turn.
type pending struct {
	unread   bool
	reminder string
	awaited  string // the participant whose reply it awaits
}

// pendingWork returns an agent's pending work. It reminds the agent once of each unanswered question, and then fails it.
func (p *router) pendingWork(who *participant) (d pending) {
	defer p.change()()
	for _, q := range p.unanswered(who) {
		switch {
		case who.asked != nil: // it may need that reply for its own
		case q.reminded:
			p.failQuestion(q, "it ended its turn without one")
		default:
			q.reminded = true
			d.reminder += fmt.Sprintf("%s still waits for your reply. Send it with %s now.\n", q.from.name(), MessageTool)
		}
	}
	d.unread = len(who.inbox) > 0
	if who.asked != nil {
		d.awaited = who.asked.to.name()
	}
	return d
}

// unanswered returns the questions that an agent has read and not answered.
func (p *router) unanswered(who *participant) (questions []*message) {
	for _, asker := range p.participants {
		if q := asker.asked; q != nil && q.to == who && q.read {
			questions = append(questions, q)
		}
	}
	return questions
}

func (p *router) awaitingReply(who *participant) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if unanswered := p.unanswered(who); len(unanswered) > 0 {
		return unanswered[0].from.name()
	}
	return ""
}

// isAsking says whether an agent has yet to read the reply to its question.
func (p *router) isAsking(who *participant) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return who.asked != nil || slices.ContainsFunc(who.inbox, func(l message) bool { return l.kind == reply || l.kind == noReply })
}

func (p *router) awaitMessage(ctx context.Context, who *participant) error {
	return p.until(ctx, func() bool { return len(who.inbox) > 0 })
}

// peers lists whom an agent may write to, a line each.
func (p *router) peers(who *participant) (list string) {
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
