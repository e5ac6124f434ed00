package wire

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/surfaces"
)

// remotes are the surfaces that one peer has registered.
type remotes struct {
	link *link

	// mu is held while the host is called, so Observation.Value must not take it.
	mu   sync.Mutex
	host Host // nil unless they are wanted, and once the peer has gone
	byID map[string]*remote
}

// A remote lasts from a surface's first registration until its removal.
type remote struct {
	id       string
	manifest json.RawMessage
	surface  surfaces.Surface
	size     int    // of its values, in bytes
	unmount  func() // nil while the host refuses it
	fault    error  // why it does, or why a value was dropped

	hasReader bool // its actions end with readerAction

	turn  chan struct{} // a surface takes one request at a time
	alive context.Context
	end   context.CancelFunc

	mu     sync.Mutex
	values map[string]observed
}

type observed struct {
	value json.RawMessage
	at    float64
}

func (rs *remotes) open(host Host) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	rs.host, rs.byID = host, map[string]*remote{}
	rs.showStatus()
}

func (rs *remotes) close() {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	for _, r := range rs.byID {
		r.withdraw()
	}
	if rs.host != nil {
		rs.host.Leave()
	}
	rs.host, rs.byID = nil, nil
}

func (r *remote) withdraw() {
	if r.unmount != nil {
		r.unmount()
		r.unmount = nil
	}
}

// register takes a manifest, or tells both the peer and the user why not.
func (rs *remotes) register(text json.RawMessage) error {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if rs.host == nil {
		return errors.New("no surfaces are taken here")
	}
	manifest := as[members](text)
	id := truncate.Shorten(manifest.text("id"), maxID)
	err := rs.replace(id, manifest, text)
	if err == nil {
		rs.showStatus()
		return nil
	}
	rs.showFault(id, err)
	rs.link.notify(eventRefused, notification{SurfaceID: id, Reason: err.Error()})
	return err
}

// setAll makes the surfaces those of a list.
func (rs *remotes) setAll(manifests []members) {
	rs.mu.Lock()
	held := slices.Collect(maps.Keys(rs.byID))
	rs.mu.Unlock()
	for _, id := range held {
		if !slices.ContainsFunc(manifests, func(m members) bool { return m.text("id") == id }) {
			rs.deregister(id)
		}
	}
	// One more than the limit is enough to have its refusal shown.
	for _, manifest := range manifests[:min(len(manifests), maxSurfaces+1)] {
		_ = rs.register(encode(manifest)) // it tells the peer and the user
	}
}

func (rs *remotes) replace(id string, manifest members, text json.RawMessage) error {
	r := rs.byID[id]
	switch {
	case !isID(id) || id == runtimeID:
		return fmt.Errorf("a manifest needs an id of 1 to %d bytes, other than %q", maxID, runtimeID)
	case r != nil && r.unmount != nil && bytes.Equal(r.manifest, text):
		return nil
	case r == nil && len(rs.byID) >= maxSurfaces:
		return fmt.Errorf("one connection may register at most %d surfaces", maxSurfaces)
	case r == nil:
		r = &remote{id: id, turn: make(chan struct{}, 1)}
		r.alive, r.end = context.WithCancel(context.Background())
	}
	if rs.held()-len(r.manifest)+len(text) > maxHeld {
		return errHoldsTooMuch
	}
	surface, err := rs.link.surfaceOf(r, manifest)
	if err != nil {
		return err
	}
	r.withdraw()
	r.declare(surface.Observations)
	r.manifest, r.surface, rs.byID[id] = text, surface, r
	return rs.mount(r)
}

var errHoldsTooMuch = errors.New("the manifests and values of one connection may take at most 8 MiB")

func (rs *remotes) mount(r *remote) error {
	r.unmount, r.fault = rs.host.Mount(r.surface)
	if r.fault != nil {
		r.unmount = nil
	}
	return r.fault
}

func (rs *remotes) mountRefused() {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	for _, r := range rs.byID {
		if r.unmount == nil && rs.mount(r) == nil {
			rs.showStatus()
		}
	}
}

func (rs *remotes) deregister(id string) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if r := rs.byID[id]; r != nil {
		delete(rs.byID, id)
		r.withdraw()
		crash.After(removalGrace, r.end)
		rs.showStatus()
	}
}

// update keeps the latest value of a declared observation. Without a timestamp it counts as the latest.
func (rs *remotes) update(surface, observation string, value json.RawMessage, at float64) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	r := rs.byID[surface]
	if r == nil {
		return
	}
	old, declared := r.observed(observation)
	at = cmp.Or(at, old.at)
	if !declared || at < old.at {
		return
	}
	var fault error
	if rs.held()-len(old.value)+len(value) > maxHeld {
		value, fault = nil, errHoldsTooMuch
	}
	r.mu.Lock()
	r.values[observation] = observed{value, at}
	r.size += len(value) - len(old.value)
	r.mu.Unlock()
	if r.unmount != nil && (fault != nil || !bytes.Equal(old.value, value)) {
		r.fault = fault
		rs.showStatus() // which is also how a host hears that it has something new to show
	}
}

func (rs *remotes) held() (size int) {
	for _, r := range rs.byID {
		size += len(r.manifest) + r.size
	}
	return size
}

func (rs *remotes) showStatus() {
	for _, id := range slices.Sorted(maps.Keys(rs.byID)) {
		if fault := rs.byID[id].fault; fault != nil {
			rs.showFault(id, fault)
			return
		}
	}
	if rs.host != nil {
		rs.host.SetStatus("connected", false)
	}
}

// showRefusal says why nothing is known of a peer that does not announce.
func (rs *remotes) showRefusal(err error) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if rs.host != nil && len(rs.byID) == 0 {
		rs.host.SetStatus("cannot list its surfaces. "+err.Error(), true)
	}
}

func (rs *remotes) showFault(id string, err error) {
	rs.host.SetStatus(fmt.Sprintf("the surface %q: %v", brief(id), err), true)
}

func (r *remote) observed(id string) (o observed, declared bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	o, declared = r.values[id]
	return o, declared
}

// declare keeps the values of the observations that are still there.
func (r *remote) declare(observations []surfaces.Observation) {
	r.mu.Lock()
	defer r.mu.Unlock()
	values := map[string]observed{}
	for _, o := range observations {
		values[o.ID] = r.values[o.ID]
	}
	r.values, r.size = values, 0
	for _, o := range values {
		r.size += len(o.value)
	}
}
