package workflow

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"go.starlark.net/starlark"
)

const (
	maxMessages     = 40 // on a route, replies included
	maxMessageBytes = 16 << 10
	maxUnread       = 16
	maxPurposeRunes = 200
)

// lifetime identifies the attempt, stage or call with which a route closes.
type lifetime struct{ ctx context.Context }

// A grant holds the arguments of ctx.allow.
type grant struct {
	from, to *participant
	both     bool
	purpose  string
	limit    int
	timeout  duration // of a question to the user
}

// A route lets two participants exchange messages. The router's lock guards it.
type route struct {
	grant
	lifetime *lifetime
	stage    string
	sent     int
	closed   bool
	signal   string // by which the user writes on it
}

func (g grant) joins(a, b *participant) bool {
	return g.from == a && g.to == b || g.from == b && g.to == a
}

func (g grant) carries(from *participant) bool { return g.from == from || g.both && g.to == from }

// other is the far end from p, or nil if p is at neither.
func (g grant) other(p *participant) *participant {
	switch p {
	case g.from:
		return g.to
	case g.to:
		return g.from
	}
	return nil
}

// participant returns the participant with a key. A new key stands for the user.
func (r *runner) participant(a arguments) (starlark.Value, error) {
	key := "user"
	if err := a.unpack("key?", &key); err != nil {
		return nil, err
	}
	if err := checkName("the key", key); err != nil {
		return nil, a.errorf("%w", err)
	}
	p, ok := r.here.frame.participants[key]
	if !ok {
		p = &participant{run: r, key: key, frame: r.here.frame}
		if err := r.router.join(p); err != nil {
			return nil, a.errorf("%w", err)
		}
	} else if p.agent != nil {
		return p, r.wait(func(ctx context.Context) error { return receive(ctx, p.agent.ready) })
	}
	return p, nil
}

func (r *runner) allow(a arguments) (starlark.Value, error) {
	var from, to starlark.Value
	g := grant{limit: maxMessages}
	err := a.unpack("sender", &from, "to", &to, "purpose", &g.purpose, "both??", &g.both, "max_messages??", &g.limit, "timeout??", &g.timeout)
	if err != nil {
		return nil, err
	}
	g.from, _ = from.(*participant)
	g.to, _ = to.(*participant)
	switch {
	case g.from == nil || g.to == nil:
		return nil, a.errorf("each end must be what ctx.agent or ctx.participant returned")
	case g.from == g.to || g.from.agent == nil && g.to.agent == nil:
		return nil, a.errorf("a route needs two different ends, and one must be an agent")
	case strings.TrimSpace(g.purpose) == "" || strings.ContainsAny(g.purpose, "\r\n") || utf8.RuneCountInString(g.purpose) > maxPurposeRunes:
		return nil, a.errorf("the purpose must be one line of at most %d characters", maxPurposeRunes)
	case g.limit < 1 || g.limit > maxMessages:
		return nil, a.errorf("max_messages must be from 1 to %d", maxMessages)
	case g.timeout > 0 && g.from.agent != nil && g.to.agent != nil:
		return nil, a.errorf("timeout is only for questions to the user")
	}
	if err := r.router.open(&route{grant: g, lifetime: r.here.lifetime, stage: r.here.stage}); err != nil {
		return nil, a.errorf("%w", err)
	}
	return starlark.None, nil
}

func (p *router) open(rt *route) error {
	defer p.change()()
	if rt.from.stopped || rt.to.stopped {
		rt.closed = true // senders are told why
	}
	if old := p.between(rt.from, rt.to); old != nil && !old.closed {
		mirrored := rt.grant
		mirrored.from, mirrored.to = rt.to, rt.from
		if old.grant == rt.grant || old.both && old.grant == mirrored {
			return nil
		}
		return fmt.Errorf("%s and %s already have a different route: use both = True for two directions", rt.from.name(), rt.to.name())
	}
	p.routes = append(p.routes, rt)
	for _, end := range []*participant{rt.from, rt.to} {
		if end.agent == nil && rt.carries(end) && !rt.closed {
			rt.signal = tellPrefix + strings.ReplaceAll(rt.other(end).name(), "/", ".")
			if slices.ContainsFunc(p.routes, func(o *route) bool { return o != rt && !o.closed && o.signal == rt.signal }) {
				rt.signal += fmt.Sprint(".", len(p.routes))
			}
			prompt := fmt.Sprintf("Write to %s (%s)", rt.other(end).name(), rt.purpose)
			return p.run.offer("", Awaited{Name: rt.signal, Prompt: prompt, Optional: true})
		}
	}
	return nil
}

// between is the latest route of a pair, or nil.
func (p *router) between(a, b *participant) *route {
	for _, rt := range slices.Backward(p.routes) {
		if rt.joins(a, b) {
			return rt
		}
	}
	return nil
}

// closeRoutes closes routes, and fails the questions that are open on them.
func (p *router) closeRoutes(why string, which func(*route) bool) {
	for _, rt := range p.routes {
		if rt.closed || !which(rt) {
			continue
		}
		rt.closed = true
		if rt.signal != "" {
			p.run.withdraw(rt.signal)
		}
		for _, end := range []*participant{rt.from, rt.to} {
			if end.asked != nil && end.asked.route == rt {
				p.failQuestion(end.asked, why)
			}
		}
	}
}

// drainRoutes waits until no message is in flight on the routes that the current stage or call opened, and closes them.
func (r *runner) drainRoutes() error {
	p, ending := &r.router, r.here.lifetime
	own := func(rt *route) bool { return rt.lifetime == ending && !rt.closed }
	active := func(end *participant) bool { return end.woken || len(end.inbox) > 0 || end.asked != nil }
	quiet := func() bool {
		if slices.ContainsFunc(p.routes, func(rt *route) bool { return own(rt) && (active(rt.from) || active(rt.to)) }) {
			return false
		}
		p.closeRoutes("the route closed", own)
		return true
	}
	return r.wait(func(ctx context.Context) error { return p.until(ctx, quiet) })
}

// expire fails a question to the user after the route's timeout.
func (p *router) expire(question *message) {
	defer p.change()()
	if question.from.asked == question {
		p.failQuestion(question, "none came within "+time.Duration(question.route.timeout).String())
	}
}
