package app

import (
	"sync"

	"github.com/copane/copane/internal/panes/apps"
	"github.com/copane/copane/surfaces/wire"
)

// A Wire is an open listener or connection, with its row in the Apps pane.
type Wire struct {
	URL string
	Row *apps.App
}

// Listen takes agents and applications over WebSocket until the project closes.
// It fills in the options that name the gate.
func (p *Project) Listen(address string, options wire.Options) (Wire, error) {
	options = p.offer(options)
	options.Join = func(peer wire.Peer) wire.Host { return p.apps.Join("app", peer.Name) }
	server, err := wire.Listen(address, options)
	if err != nil {
		return Wire{}, err
	}
	p.onClose(server.Close)
	row := p.apps.Join("listening", server.URL())
	row.SetStatus("for agents and applications", false)
	row.SetRefresh(server.Refresh)
	return Wire{server.URL(), row}, nil
}

// Connect offers the panes to an agent runtime, as Listen does.
func (p *Project) Connect(url string, options wire.Options) (Wire, error) {
	row := &runtimeRow{}
	if p.app.Unattended {
		row.warn = p.app.Warn
	}
	row.mu.Lock() // the first status may come before the row is there
	defer row.mu.Unlock()
	options = p.offer(options)
	options.OnStatus, options.Join = row.report, func(wire.Peer) wire.Host { return row }
	client, err := wire.Connect(url, options)
	if err != nil {
		return Wire{}, err
	}
	p.onClose(client.Close)
	row.App = p.apps.Join("runtime", client.URL())
	row.SetStatus("connecting", false)
	row.SetReconnect(client.Reconnect)
	row.SetRefresh(client.Refresh)
	return Wire{client.URL(), row.App}, nil
}

func (p *Project) offer(options wire.Options) wire.Options {
	options.Name, options.Gate, options.Do, options.Offer = "copane", p.gate, p.do, apps.Shared
	return options
}

// A runtimeRow is the one row of the Apps pane that all connections to a runtime share.
type runtimeRow struct {
	*apps.App
	warn func(string) // nil with a screen

	mu    sync.Mutex
	fault string
}

// Leave keeps the row, as the runtime is dialled again.
func (r *runtimeRow) Leave() {}

func (r *runtimeRow) report(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil {
		r.fault = ""
		return
	}
	r.SetStatus(err.Error(), true)
	if r.warn != nil && err.Error() != r.fault {
		r.warn("--connect: " + err.Error())
	}
	r.fault = err.Error()
}
