package wire

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/sys/crash"
)

// The protocol has no request for the surfaces, but every ordinary result lists
// them, even a failure. So we ask for an action that no application has.
const (
	probeSurface = "copane-discovery"
	probeAction  = "list_surfaces"
)

// A discovery follows the surfaces of a peer that does not announce them.
type discovery struct {
	announces atomic.Bool // it has registered a surface, so results are not needed for this
	lists     atomic.Bool // a result of its has had a surfacesHash

	mu      sync.Mutex
	known   string        // the hash of the surfaces that we hold
	probing chan struct{} // closed when the probe that is under way ends

	applyMu     sync.Mutex
	applied     uint64 // the serial of the result that the surfaces are from
	definitions map[entryKey]json.RawMessage
}

// An entryKey names one version of an action.
type entryKey struct{ surface, action, hash string }

func (d *discovery) knownHash() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.known
}

func (d *discovery) setKnownHash(hash string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.known = ""
	if isID(hash) {
		d.known = hash
	}
}

// refresh probes every peer, and waits a little for those that can be expected to answer.
func (s *side) refresh(ctx context.Context) {
	began, probes := time.Now(), map[*link]<-chan struct{}{}
	for _, l := range s.connected() {
		probes[l] = l.probe()
	}
	for l, done := range probes {
		since := l.began
		if l.discovery.lists.Load() {
			since = began
		}
		select {
		case <-done:
		case <-time.After(time.Until(since.Add(refreshWait))):
		case <-ctx.Done():
		}
	}
}

// probe asks the peer for its surfaces and values, unless it announces them or is being asked.
func (l *link) probe() (done <-chan struct{}) {
	d := &l.discovery
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.probing != nil {
		return d.probing
	}
	d.probing = make(chan struct{})
	crash.Go(func() {
		channel.Sleep(l.ctx, time.Until(l.began.Add(announceWait)))
		if l.side.Join != nil && !d.announces.Load() {
			switch result, err := l.query(l.ctx, request{SurfaceID: probeSurface, ActionID: probeAction}); {
			case err == nil:
				l.applySurfaces(result)
			case errors.Is(err, errRefused):
				l.remotes.showRefusal(err)
			}
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		close(d.probing)
		d.probing = nil
	})
	return d.probing
}

// applySurfaces makes the surfaces those that a result lists. It may ask the peer for
// definitions, so it must not run on the reading goroutine.
func (l *link) applySurfaces(result answer) {
	d := &l.discovery
	d.applyMu.Lock()
	defer d.applyMu.Unlock()
	if d.announces.Load() || result.serial < d.applied {
		return
	}
	d.applied = result.serial
	hash, listed := result.text("surfacesHash"), result.value("surfaces") != nil || result.value("index") != nil
	if hash != "" || listed {
		d.lists.Store(true)
	}
	if !listed {
		if hash != "" && hash != d.knownHash() {
			d.setKnownHash("")
			l.probe()
		}
		return
	}
	manifests := append(result.objects("surfaces"), l.described(result.objects("index"))...)
	if d.announces.Load() { // it began to while we asked
		return
	}
	l.remotes.setAll(manifests)
	l.takeValues(result.members)
	d.setKnownHash(hash)
}

// described turns surfaces in index form into manifests. An entry that the peer does not describe stays one.
func (l *link) described(index []members) []members {
	ctx, done := context.WithTimeout(l.ctx, queryTimeout)
	defer done()
	kept, size := map[entryKey]json.RawMessage{}, 0
	for _, surface := range index[:min(len(index), maxSurfaces)] {
		entries := surface.objects("index")
		if len(entries) > maxMembers || size > maxHeld {
			continue // it will be refused
		}
		keys := make([]entryKey, len(entries))
		for i, entry := range entries {
			keys[i] = entryKey{surface.text("id"), entry.text("id"), entry.text("definitionHash")}
		}
		definitions := l.describe(ctx, keys)
		var actions []json.RawMessage
		var undescribed []members
		for i, key := range keys {
			if definition := definitions[key]; definition != nil {
				kept[key], actions, size = definition, append(actions, definition), size+len(definition)
			} else {
				undescribed = append(undescribed, entries[i])
			}
		}
		surface["actions"], surface["index"] = encode(actions), encode(undescribed)
	}
	l.discovery.definitions = kept
	return index
}

type actionName struct {
	Surface string `json:"surface"`
	Action  string `json:"action"`
}

// describe returns the definitions of one surface's entries, and asks only for those that have changed.
func (l *link) describe(ctx context.Context, keys []entryKey) map[entryKey]json.RawMessage {
	found, size := map[entryKey]json.RawMessage{}, 0
	var wanted []actionName
	for _, key := range keys {
		if held := l.discovery.definitions[key]; held != nil && key.hash != "" {
			found[key] = held
		} else {
			wanted = append(wanted, actionName{key.surface, key.action})
		}
	}
	for len(wanted) > 0 && size <= maxHeld {
		params := encode(map[string][]actionName{"actions": wanted})
		result, _ := l.query(ctx, request{SurfaceID: runtimeID, ActionID: "describe", Params: params})
		data := result.object("data") // a failure has none, which ends the loop
		for _, definition := range data.objects("definitions") {
			id := definition.object("action").text("id")
			if i := slices.IndexFunc(keys, func(key entryKey) bool { return key.action == id }); i >= 0 {
				found[keys[i]], size = definition["action"], size+len(definition["action"])
			}
		}
		deferred := as[[]actionName](data["deferred"])
		if len(deferred) >= len(wanted) {
			break
		}
		wanted = deferred
	}
	return found
}
