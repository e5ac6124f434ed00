package autosave

import (
	"bytes"
	"encoding/json"
	"maps"
	"sync"
)

// Pending holds the changes to keyed state that are not written yet. A nil
// value deletes its key. It is safe for concurrent use.
type Pending struct {
	mu      sync.Mutex
	known   map[string]json.RawMessage
	changed map[string]json.RawMessage
}

// NewPending takes the values that the store already has for the keys of Set.
func NewPending(stored map[string]json.RawMessage) *Pending {
	p := &Pending{known: map[string]json.RawMessage{}, changed: map[string]json.RawMessage{}}
	maps.Copy(p.known, stored)
	return p
}

// Set is Put for a value that is often the same as before.
func (p *Pending) Set(key string, value json.RawMessage) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !bytes.Equal(p.known[key], value) {
		p.known[key], p.changed[key] = value, value
	}
}

// Put holds a value until it is written, and keeps no copy afterwards.
func (p *Pending) Put(key string, value json.RawMessage) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.changed[key] = value
}

// Write hands the changes so far to put, even if there are none. If that fails, they stay pending.
func (p *Pending) Write(put func(map[string]json.RawMessage) error) error {
	p.mu.Lock()
	batch := p.changed
	p.changed = map[string]json.RawMessage{}
	p.mu.Unlock()
	err := put(batch)
	if err != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		maps.Copy(batch, p.changed)
		p.changed = batch
	}
	return err
}
