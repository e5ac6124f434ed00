package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/panes/apps"
	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/sys/crash"
)

const (
	// startTimeout leaves time for a package manager to download the server.
	startTimeout = 2 * time.Minute
	// requestTimeout bounds a list, a resource or a prompt. A tool takes as long as it needs.
	requestTimeout = time.Minute
	// refreshInterval is the least time between two reloads of the lists, however often the server reports a change.
	refreshInterval = 200 * time.Millisecond
	// minRenewalInterval keeps a server that forgets every session from being dialled in a loop.
	minRenewalInterval = 10 * time.Second
)

var errReconnect = errors.New("the user asked to connect again")

// A server is one entry of the settings, through all its connections.
type server struct {
	name      string
	settings  config.MCPServer
	options   *Options
	app       *apps.App
	reconnect chan struct{}

	settle     sync.Once
	settled    chan struct{}
	firstFault error // set before settled is closed
}

func newServer(name string, settings config.MCPServer, options *Options) *server {
	s := &server{
		name: name, settings: settings, options: options,
		reconnect: make(chan struct{}, 1), settled: make(chan struct{}),
	}
	s.app = options.Apps.Join(apps.KindMCP, name)
	s.app.SetStatus("starting", false)
	s.app.SetReconnect(func() { channel.Signal(s.reconnect) })
	return s
}

// run connects until ctx ends. A server that fails stays down until the user
// asks, as starting it again unasked could repeat whatever it does.
func (s *server) run(ctx context.Context) {
	defer s.app.Leave()
	var renewed time.Time
	for ctx.Err() == nil {
		s.app.SetStatus("starting", false)
		s.app.SetLog("")
		err := s.serve(ctx)
		if errors.Is(err, mcp.ErrSessionMissing) && time.Since(renewed) > minRenewalInterval {
			renewed = time.Now()
		} else if !errors.Is(err, errReconnect) && ctx.Err() == nil {
			s.fail(ctx, err)
		}
	}
}

// fail shows why, until the user asks to connect again.
func (s *server) fail(ctx context.Context, err error) {
	s.app.SetStatus(err.Error(), true)
	s.report(err)
	channel.Wait(ctx, s.reconnect)
}

func (s *server) report(fault error) {
	s.settle.Do(func() {
		s.firstFault = fault
		close(s.settled)
	})
}

// serve is one connection from start to end. It always returns why it ended.
func (s *server) serve(parent context.Context) error {
	if check := s.options.Check; check != nil {
		if err := cmp.Or(check(), withheldIn(s.settings)); err != nil {
			return err
		}
	}
	settings, mask, err := expand(s.settings, s.options.Project)
	if err != nil {
		return err
	}
	ctx, end := context.WithCancelCause(parent)
	var watching sync.WaitGroup
	defer watching.Wait()
	defer end(nil)
	crash.GoIn(&watching, func() {
		if channel.Wait(ctx, s.reconnect) {
			end(errReconnect)
		}
	})
	l := &link{server: s, ctx: ctx, expanded: settings, mask: mask, changed: make(chan struct{}, 1), unmount: func() {}}
	defer l.close()

	timeout := crash.After(startTimeout, func() { end(fmt.Errorf("it did not answer within %v", startTimeout)) })
	if err = l.open(); err == nil {
		err = l.refresh()
	}
	timeout.Stop()
	if err != nil {
		return l.explain(err)
	}
	s.report(nil)
	return l.explain(l.follow())
}

func (l *link) follow() error {
	ended := make(chan error, 1)
	crash.Go(func() { ended <- l.session.Wait() })
	changed, cooledDown := l.changed, (<-chan time.Time)(nil)
	for {
		select {
		case <-l.ctx.Done():
			return context.Cause(l.ctx)
		case err := <-ended:
			return cmp.Or(err, mcp.ErrConnectionClosed)
		case <-changed:
			if err := l.refresh(); err != nil {
				l.app.SetStatus("its lists are out of date: "+l.masked(err).Error(), true)
			}
			changed, cooledDown = nil, time.After(refreshInterval)
		case <-cooledDown:
			changed = l.changed
		}
	}
}

// refresh reloads the server's lists. Only a failure to list the tools is an error.
func (l *link) refresh() error {
	ctx, cancel := context.WithTimeout(l.ctx, requestTimeout)
	defer cancel()
	tools, err := l.offerTools(ctx)
	if err != nil {
		return err
	}
	var counts []string
	count := func(noun string, n int, err error) {
		switch {
		case err != nil:
			counts = append(counts, fmt.Sprintf("no %ss (%s)", noun, l.masked(err)))
		case n == 1:
			counts = append(counts, "1 "+noun)
		case n > 1 || noun == "tool":
			counts = append(counts, fmt.Sprintf("%d %ss", n, noun))
		}
	}
	count("tool", tools, nil)
	resources, err := l.offerResources(ctx)
	count("resource", resources, err)
	prompts, err := l.offerPrompts(ctx)
	count("prompt", prompts, err)
	l.app.SetStatus(strings.Join(counts, ", "), false)
	return nil
}
