package wire

import (
	"crypto/sha256"
	"slices"
	"sync"
	"time"
)

// A ledger makes a request run once, however often and on whichever connection
// it is sent.
//
// On one connection the id alone marks a repeat. On another it must be the same
// request in full, under the same name: callers share a token, and knowing an
// id must not be enough to read its result.
type ledger struct {
	mu      sync.Mutex
	entries []*entry // oldest first
	kept    int      // bytes of data
}

type entry struct {
	id      string
	content [sha256.Size]byte
	known   string // the hash of the surfaces that the caller holds
	brief   bool   // its result goes without surfaces and observations

	// The rest is guarded by the ledger.
	links    []*link // the open connections that have sent it
	cancel   func()  // set while it runs
	outcomes []outcome
	sent     time.Time
	acked    bool
}

// claim returns the first entry for e's request, and what to send again. A new
// request is entered, unless the link is busy: then there is no entry.
func (g *ledger) claim(e *entry, from *link, busy bool) (first *entry, again []outcome) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if first = g.find(e, from); first != nil {
		return first, first.repeat(from)
	}
	if busy {
		return nil, nil
	}
	if len(g.entries) >= maxKeptIDs {
		g.remove(slices.IndexFunc(g.entries, func(old *entry) bool { return len(old.outcomes) > 0 }))
	}
	e.links, g.entries = []*link{from}, append(g.entries, e)
	return e, nil
}

func (g *ledger) find(e *entry, from *link) (found *entry) {
	for _, old := range g.entries {
		if old.id == e.id && slices.Contains(old.links, from) {
			return old
		}
		if old.id == e.id && old.content == e.content {
			found = old
		}
	}
	return found
}

func (e *entry) repeat(from *link) []outcome {
	again := slices.Clone(e.outcomes)
	switch {
	case !slices.Contains(e.links, from): // what the old connection was sent may never have arrived
		e.links, e.acked = append(e.links, from), false
	case len(again) == 0 || e.acked || time.Since(e.sent) < reanswerAfter:
		return nil
	default:
		again = again[:1]
	}
	e.sent = time.Now()
	return again
}

// bind has cancel called once no connection waits for the entry. Nil takes that back.
func (g *ledger) bind(e *entry, cancel func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	e.cancel = cancel
	e.stopIfOrphan()
}

func (g *ledger) leave(l *link) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, e := range g.entries {
		e.links = slices.DeleteFunc(e.links, func(other *link) bool { return other == l })
		e.stopIfOrphan()
	}
}

func (e *entry) stopIfOrphan() {
	if e.cancel != nil && len(e.links) == 0 {
		e.cancel()
	}
}

// forgetIfOrphan reports false if the caller has come back for the entry.
func (g *ledger) forgetIfOrphan(e *entry) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(e.links) > 0 {
		return false
	}
	g.remove(slices.Index(g.entries, e))
	return true
}

func (g *ledger) remove(i int) {
	if i >= 0 {
		g.dropData(g.entries[i])
		g.entries = slices.Delete(g.entries, i, i+1)
	}
}

// record keeps an outcome, and returns the links to send it on.
func (g *ledger) record(e *entry, o outcome) []*link {
	g.mu.Lock()
	defer g.mu.Unlock()
	if slices.Contains(g.entries, e) {
		e.outcomes, e.sent = append(e.outcomes, o), time.Now()
		g.kept += len(o.data)
	}
	for i := 0; g.kept > maxKeptData; i++ {
		g.dropData(g.entries[i])
	}
	return slices.Clone(e.links)
}

func (g *ledger) dropData(e *entry) {
	for i, o := range e.outcomes {
		if g.kept -= len(o.data); o.data != nil {
			e.outcomes[i].data, e.outcomes[i].expired = nil, true
		}
	}
}

func (g *ledger) acknowledge(e *entry) {
	g.mu.Lock()
	defer g.mu.Unlock()
	e.acked = true
}
