package workflow

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/copane/copane/internal/sys/crash"
)

type messageKind int

const (
	note messageKind = iota
	question
	reply
	noReply
)

// message is sent between two participants on a route.
type message struct {
	kind     messageKind
	route    *route
	from, to *participant
	text     string

	// Of a question.
	signal         string // names it
	read, reminded bool
	timer          *time.Timer
}

// String quotes the text, so that it cannot pass for the workflow's words or another sender's.
func (l message) String() string {
	from, quoted := fmt.Sprintf("%s (%s)", l.from.name(), l.route.purpose), "> "+strings.ReplaceAll(l.text, "\n", "\n> ")
	switch l.kind {
	case question:
		return fmt.Sprintf("Question from %s:\n%s\nReply with %s.", from, quoted, MessageTool)
	case reply:
		return fmt.Sprintf("Reply from %s:\n%s", from, quoted)
	case noReply:
		return fmt.Sprintf("No reply from %s: %s. Go on without it.", from, l.text)
	default:
		return fmt.Sprintf("Message from %s:\n%s", from, quoted)
	}
}

func (p *router) send(from *participant, to, text string, ask bool) error {
	defer p.change()()
	for _, rt := range slices.Backward(p.routes) {
		if peer := rt.other(from); peer != nil && peer.name() == to {
			return p.submit(message{route: rt, from: from, to: peer, text: text}, ask)
		}
	}
	return fmt.Errorf("no-route: you cannot write to %.80q; use a name from this tool's description", to)
}

func (p *router) fromUser(signal, text string) error {
	defer p.change()()
	for _, rt := range p.routes {
		user, agent := rt.from, rt.to
		if user.agent != nil {
			user, agent = agent, user
		}
		if q := agent.asked; !rt.closed && (rt.signal == signal || q != nil && q.route == rt && q.signal == signal) {
			return p.submit(message{route: rt, from: user, to: agent, text: text}, false)
		}
	}
	return errors.New("closed: nobody waits for it any more")
}

// submit checks a message and delivers it. Any message to a participant that awaits the sender's reply is that reply.
func (p *router) submit(l message, ask bool) error {
	if q := l.to.asked; q != nil && q.to == l.from && q.read {
		l.kind = reply
	}
	if err := l.refusal(ask); err != nil {
		return err
	}
	l.route.sent++
	switch {
	case l.kind == reply:
		p.resolve(l.to.asked)
	case ask:
		p.questions++
		l.kind, l.signal, l.read = question, fmt.Sprintf("%s%d.%d", replyPrefix, p.run.attempt, p.questions), l.to.agent == nil
		l.from.asked = &l
	}
	if l.to.agent == nil {
		p.showUser(&l)
		return nil
	}
	p.run.announce(fmt.Sprintf("message from %s to %s", l.from.name(), l.to.name()))
	p.deliver(l)
	return nil
}

func (l message) refusal(ask bool) error {
	to, room := l.to.name(), l.route.limit-l.route.sent
	// Each open question keeps a place for its reply.
	for _, q := range []*message{l.from.asked, l.to.asked} {
		if q != nil && q.route == l.route && l.kind != reply {
			room--
		}
	}
	switch {
	case l.kind != reply && !l.route.carries(l.from):
		return fmt.Errorf("no-route: you can only reply to questions from %s; go on without it", to)
	case l.to.stopped:
		return fmt.Errorf("peer-stopped: %s has stopped; go on without it", to)
	case l.route.closed:
		return fmt.Errorf("closed: the route to %s has closed; go on without it", to)
	case len(l.text) > maxMessageBytes:
		return fmt.Errorf("too-large: a message is %d KB at most; put it in a file, and send the path", maxMessageBytes>>10)
	case ask && l.from.asked != nil:
		return fmt.Errorf("awaiting: you already wait for %s; end your turn to get that reply", l.from.asked.to.name())
	case ask && l.kind == reply:
		return errors.New("unsupported: a reply cannot be a question too; send it without ask")
	case ask && l.to.waitsFor(l.from):
		return fmt.Errorf("cycle: %s is waiting for you, itself or through others; end your turn, and reply first", to)
	case room < 1 || ask && room < 2:
		return fmt.Errorf("limit: this route carries %d messages, replies included; finish with what you have", l.route.limit)
	case l.kind != reply && len(l.to.inbox) >= maxUnread:
		return fmt.Errorf("inbox-full: %s has %d unread messages; go on, and send it later", to, maxUnread)
	}
	return nil
}

func (p *participant) waitsFor(other *participant) bool {
	return p.asked != nil && (p.asked.to == other || p.asked.to.waitsFor(other))
}

func (p *router) deliver(l message) {
	if !l.to.stopped {
		l.to.inbox = append(l.to.inbox, l)
		p.wake(l.to)
	}
}

func (p *router) showUser(l *message) {
	r := p.run
	shown := Message{From: l.from.name(), To: l.to.name(), Purpose: l.route.purpose, Text: l.text, Reply: l.signal}
	r.update(fmt.Sprintf("%s to %s (%s): %s", shown.From, shown.To, shown.Purpose, shown.Text), func(s *Snapshot) {
		s.Messages = latest(append(s.Messages, shown))
	})
	if l.kind != question {
		return
	}
	text := "Reply with: " + Snapshot{ID: r.id}.SignalCommand(l.signal) + " TEXT"
	if err := r.offer(text, Awaited{Name: l.signal, Prompt: oneLine(shown.From + " asks: " + l.text)}); err != nil {
		p.failQuestion(l, "the question could not be recorded")
	} else if l.route.timeout > 0 {
		l.timer = crash.After(time.Duration(l.route.timeout), func() { p.expire(l) })
	}
}

func (p *router) resolve(q *message) {
	q.from.asked = nil
	if q.timer != nil {
		q.timer.Stop()
	}
	if q.to.agent == nil {
		p.run.withdraw(q.signal)
	}
}

// failQuestion tells the asker that no reply will come.
func (p *router) failQuestion(q *message, why string) {
	p.resolve(q)
	p.deliver(message{kind: noReply, route: q.route, from: q.to, to: q.from, text: why})
}
