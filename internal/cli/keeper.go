package cli

import (
	"bytes"
	"encoding/json"
	"maps"
	"sync"
	"time"

	"github.com/copane/copane/internal/crash"
)

const (
	writeDelay = 100 * time.Millisecond
	retryDelay = 2 * time.Second
)

// A stateStore takes keyed state. A nil value deletes its key.
type stateStore interface {
	Put(map[string]json.RawMessage) error
}

// A keeper writes a conversation's keyed state behind its callers' backs, and tries again after a failure.
type keeper struct {
	// before saves the transcript first, so that a kill between the two leaves
	// a sent message in the draft as well, and never in neither.
	before  func() error
	onError func()
	writer  debounce

	mu      sync.Mutex
	store   stateStore
	known   map[string]json.RawMessage
	pending map[string]json.RawMessage
	err     error
}

func (k *keeper) open(store stateStore, state map[string]json.RawMessage) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.store, k.known, k.pending = store, map[string]json.RawMessage{}, map[string]json.RawMessage{}
	maps.Copy(k.known, state)
}

// set is write for a value that is often the same as before.
func (k *keeper) set(key string, value json.RawMessage) {
	k.mu.Lock()
	same := bytes.Equal(k.known[key], value)
	k.known[key] = value
	k.mu.Unlock()
	if !same {
		k.write(key, value)
	}
}

func (k *keeper) write(key string, value json.RawMessage) {
	k.mu.Lock()
	k.pending[key] = value
	k.mu.Unlock()
	k.writer.after(writeDelay, k.put)
}

func (k *keeper) flush() error {
	k.writer.hold(k.put)
	return k.failure()
}

func (k *keeper) failure() error {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.err
}

func (k *keeper) put() {
	k.mu.Lock()
	batch, store := k.pending, k.store
	k.pending = map[string]json.RawMessage{}
	k.mu.Unlock()
	if len(batch) == 0 {
		return
	}
	err := k.before()
	if err == nil {
		err = store.Put(batch)
	}
	k.mu.Lock()
	news := err != nil || k.err != nil
	if k.err = err; err != nil {
		maps.Copy(batch, k.pending)
		k.pending = batch
		k.writer.after(retryDelay, k.put)
	}
	k.mu.Unlock()
	if news {
		k.onError()
	}
}

// A debounce runs work once for many requests, and never twice at a time.
type debounce struct {
	running sync.Mutex

	mu    sync.Mutex
	timer *time.Timer
}

// after has work run after the delay, unless it is already due.
func (d *debounce) after(delay time.Duration, work func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.timer == nil {
		d.timer = crash.After(delay, func() { d.hold(work) })
	}
}

// hold runs work now, in place of any that is due.
func (d *debounce) hold(work func()) {
	d.running.Lock()
	defer d.running.Unlock()
	d.mu.Lock()
	if d.timer != nil {
		d.timer.Stop()
		d.timer = nil
	}
	d.mu.Unlock()
	work()
}
