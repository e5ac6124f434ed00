package wire

import (
	"crypto/sha256"
	"slices"
	"sync"
	"time"
)

// A requestLog makes a request run once, however often and on whichever connection
// it is sent.
//
// On one connection the id alone marks a repeat. On another it must be the same
// request in full, under the same name: callers share a token, and knowing an
// id must not be enough to read its result.
type requestLog struct {
	mu      sync.Mutex
	entries []*entry // oldest first
	kept    int      // bytes of data
}

type entry struct {
	id      string
	content [sha256.Size]byte
	known   string // the hash of the surfaces that the caller holds
	brief   bool   // its result goes without surfaces and observations

	// The rest is guarded by the requestLog.
	links    []*link // the open connections that have sent it
	cancel   func()  // set while it runs
	outcomes []outcome
	sent     time.Time
	acked    bool
}

// claim returns the first entry for e's request, and what to send again. A new
// request is entered, unless the link is busy: then there is no entry.
func (rl *requestLog) claim(e *entry, from *link, busy bool) (first *entry, again []outcome) {
	rl.mu.Lock()
	defer rl.mu.Unlock()
	first = rl.find(e, from)
	if first != nil {
		return first, first.repeat(from)
	}
	if busy {
		return nil, nil
	}
	if len(rl.entries) >= maxKeptIDs {
		rl.remove(slices.IndexFunc(rl.entries, func(old *entry) bool { return len(old.outcomes) > 0 }))
	}
	e.links, rl.entries = []*link{from}, append(rl.entries, e)
	return e, nil
}

func (rl *requestLog) find(e *entry, from *link) (found *entry) {
	for _, old := range rl.entries {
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
func (rl *requestLog) bind(e *entry, cancel func()) {
	rl.mu.Lock()
	defer rl.mu.Unlock()
	e.cancel = cancel
	e.cancelIfOrphaned()
}

func (rl *requestLog) leave(l *link) {
	rl.mu.Lock()
	defer rl.mu.Unlock()
	for _, e := range rl.entries {
		e.links = slices.DeleteFunc(e.links, func(other *link) bool { return other == l })
		e.cancelIfOrphaned()
	}
}

func (e *entry) cancelIfOrphaned() {
	if e.cancel != nil && len(e.links) == 0 {
		e.cancel()
	}
}

// removeIfOrphaned reports false if the caller has come back for the entry.
func (rl *requestLog) removeIfOrphaned(e *entry) bool {
	rl.mu.Lock()
	defer rl.mu.Unlock()
	if len(e.links) > 0 {
		return false
	}
	rl.remove(slices.Index(rl.entries, e))
	return true
}

func (rl *requestLog) remove(i int) {
	if i >= 0 {
		rl.dropData(rl.entries[i])
		rl.entries = slices.Delete(rl.entries, i, i+1)
	}
}

// record keeps an outcome, and returns the links to send it on.
func (rl *requestLog) record(e *entry, o outcome) []*link {
	rl.mu.Lock()
	defer rl.mu.Unlock()
	if slices.Contains(rl.entries, e) {
		e.outcomes, e.sent = append(e.outcomes, o), time.Now()
		rl.kept += len(o.data)
	}
	for i := 0; rl.kept > maxKeptData; i++ {
		rl.dropData(rl.entries[i])
	}
	return slices.Clone(e.links)
}

func (rl *requestLog) dropData(e *entry) {
	for i, o := range e.outcomes {
		rl.kept -= len(o.data)
		if o.data != nil {
			e.outcomes[i].data, e.outcomes[i].expired = nil, true
		}
	}
}

func (rl *requestLog) acknowledge(e *entry) {
	rl.mu.Lock()
	defer rl.mu.Unlock()
	e.acked = true
}
