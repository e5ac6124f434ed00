// Package client connects to the user's MCP servers, and offers what they have
// through the Apps pane: tools to the gate, resources to @ and prompts to /.
package client

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/panes/apps"
	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/sys/proc"
)

// shutdownTimeout is long enough for a process to be asked to exit, and then killed.
const shutdownTimeout = proc.Grace + 500*time.Millisecond

// Options say what to connect to.
type Options struct {
	Servers map[string]config.MCPServer
	Apps    *apps.Registry
	// Home is the config folder: where a server runs, and what its relative paths start from.
	Home string
	// Project is named to local servers as their root. Nothing is looked up in it.
	Project string
	Version string
	// Ask puts a server's form before the user. If nil, forms are declined.
	Ask Asker
	// Check is set for a project's servers, and must pass each time before one is
	// started. Such a server cannot ask for a model's key.
	Check func() error
}

// A Client keeps the connections.
type Client struct {
	options Options
	alive   context.Context
	end     context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex
	started bool
	servers []*server
}

// New returns a client that connects at [Client.Start].
func New(options Options) *Client {
	c := &Client{options: options}
	c.alive, c.end = context.WithCancel(context.Background())
	return c
}

// Start connects to each server in the background. Only the first call counts.
func (c *Client) Start() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.started || c.alive.Err() != nil {
		return
	}
	c.started = true
	for _, name := range slices.Sorted(maps.Keys(c.options.Servers)) {
		if settings := c.options.Servers[name]; !settings.Disabled {
			s := newServer(name, settings, &c.options)
			c.servers = append(c.servers, s)
			crash.GoIn(&c.running, func() { s.run(c.alive) })
		}
	}
}

// Wait returns once each server is ready or has failed, or ctx ends. It says what became of those that are not ready.
func (c *Client) Wait(ctx context.Context) (faults []error) {
	c.mu.Lock()
	servers := c.servers
	c.mu.Unlock()
	for _, s := range servers {
		if !s.await(ctx) {
			faults = append(faults, fmt.Errorf("the MCP server %s is still starting; going on without it", s.name))
		} else if s.firstFault != nil {
			faults = append(faults, fmt.Errorf("the MCP server %s failed: %w", s.name, s.firstFault))
		}
	}
	return faults
}

// Await is Wait for one server. It reports the current state, which a reconnection may have changed.
func (c *Client) Await(ctx context.Context, name string) error {
	c.mu.Lock()
	servers := c.servers
	c.mu.Unlock()
	i := slices.IndexFunc(servers, func(s *server) bool { return s.name == name })
	if i < 0 || !servers[i].await(ctx) {
		return errors.New("it has not started")
	}
	connections, _ := c.options.Apps.Connections()
	for _, connection := range connections {
		if connection.Key == servers[i].app && connection.Failed {
			return errors.New(connection.Status)
		}
	}
	return nil
}

// await reports whether the server was ready, or had failed, before ctx ended.
func (s *server) await(ctx context.Context) bool {
	channel.Wait(ctx, s.settled)
	return channel.Closed(s.settled)
}

// Close ends the connections and their processes, and waits only briefly for them.
func (c *Client) Close() {
	c.mu.Lock()
	c.end()
	c.mu.Unlock()
	waitAtMost(shutdownTimeout, c.running.Wait)
}

// waitAtMost stops waiting for fn after a time, and leaves it running.
func waitAtMost(limit time.Duration, fn func()) {
	done := make(chan struct{})
	crash.Go(func() { fn(); close(done) })
	channel.WaitFor(done, limit)
}
