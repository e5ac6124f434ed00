// Package keeper writes a conversation's keyed state in the background, so that
// nobody who changes it waits for the disk.
package keeper

import (
	"bytes"
	"encoding/json"
	"maps"
	"sync"
	"time"
)

const (
	writeDelay = 100 * time.Millisecond
	retryDelay = 2 * time.Second
)

// A Store takes keyed state. A nil value deletes its key.
type Store interface {
	Put(map[string]json.RawMessage) error
}

// A Keeper gathers changes into one write, and tries again after a failure.
type Keeper struct {
	// Before saves the transcript first, so that a kill between the two leaves
	// a sent message in the draft as well, and never in neither.
	Before func() error
	// OnError hears that a write failed, or that one has worked again.
	OnError func()

	writer Debounce

	mu      sync.Mutex
	store   Store
	known   map[string]json.RawMessage
	pending map[string]json.RawMessage
	err     error
}

// Open goes over to a store that holds state. Flush first: what is not written is dropped.
func (k *Keeper) Open(store Store, state map[string]json.RawMessage) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.store, k.known, k.pending = store, map[string]json.RawMessage{}, map[string]json.RawMessage{}
	maps.Copy(k.known, state)
}

// Set is Write for a value that is often the same as before.
func (k *Keeper) Set(key string, value json.RawMessage) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if !bytes.Equal(k.known[key], value) {
		k.known[key], k.pending[key] = value, value
		k.writer.After(writeDelay, k.put)
	}
}

// Write stores a value soon, and keeps no copy of it afterwards. Nil deletes the key.
func (k *Keeper) Write(key string, value json.RawMessage) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.pending[key] = value
	k.writer.After(writeDelay, k.put)
}

// Flush writes now.
func (k *Keeper) Flush() error {
	k.writer.Hold(k.put)
	return k.Err()
}

// Err is why the latest write failed, or nil.
func (k *Keeper) Err() error {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.err
}

func (k *Keeper) put() {
	k.mu.Lock()
	batch, store := k.pending, k.store
	k.pending = map[string]json.RawMessage{}
	k.mu.Unlock()
	if len(batch) == 0 {
		return
	}
	err := k.Before()
	if err == nil {
		err = store.Put(batch)
	}
	k.mu.Lock()
	news := err != nil || k.err != nil
	if k.err = err; err != nil {
		maps.Copy(batch, k.pending)
		k.pending = batch
		k.writer.After(retryDelay, k.put)
	}
	k.mu.Unlock()
	if news {
		k.OnError()
	}
}
