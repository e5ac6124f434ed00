package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// A disk records, in order, what a keeper does.
type disk struct {
	mu   sync.Mutex
	full error
	log  []string
}

func (d *disk) note(entry string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.full == nil {
		d.log = append(d.log, entry)
	}
	return d.full
}

func (d *disk) fill(err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.full = err
}

func (d *disk) Put(values map[string]json.RawMessage) error {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, fmt.Sprintf("%s=%s", key, values[key]))
	}
	return d.note(strings.Join(pairs, " "))
}

func (d *disk) holdsAfter(t *testing.T, wait time.Duration, want ...string) {
	t.Helper()
	<-time.After(wait)
	synctest.Wait()
	d.mu.Lock()
	defer d.mu.Unlock()
	if !slices.Equal(d.log, want) {
		t.Errorf("got %q, want %q", d.log, want)
	}
}

func keeping(d *disk, state map[string]json.RawMessage) *keeper {
	k := &keeper{before: func() error { return d.note("transcript") }, onError: func() {}}
	k.open(d, state)
	return k
}

func TestChangesAreWrittenOnceAfterTheTranscript(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := &disk{}
		k := keeping(d, map[string]json.RawMessage{"same": []byte("1"), "gone": []byte("1")})
		k.set("same", []byte("1"))
		k.set("gone", nil)
		k.set("draft", []byte("1"))
		d.holdsAfter(t, writeDelay/2)
		k.set("draft", []byte("2")) // typing on must not put the write off
		d.holdsAfter(t, writeDelay/2, "transcript", "draft=2 gone=")
		d.holdsAfter(t, time.Hour, "transcript", "draft=2 gone=")
	})
}

func TestARefusedWriteIsShownAndMadeAgainWithTheNewestValues(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		full := errors.New("disk full")
		d := &disk{full: full}
		k := keeping(d, nil)
		k.set("a", []byte("1"))
		k.set("b", []byte("1"))
		if err := k.flush(); !errors.Is(err, full) {
			t.Errorf("got %v", err)
		}
		k.set("a", []byte("2"))
		d.holdsAfter(t, 3*retryDelay)
		d.fill(nil)
		d.holdsAfter(t, retryDelay, "transcript", "a=2 b=1")
		if err := k.failure(); err != nil {
			t.Errorf("still failing: %v", err)
		}
	})
}

func TestHeldWorkReplacesWhatWasDue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var work debounce
		d := &disk{}
		work.after(time.Second, func() { _ = d.note("due") })
		work.hold(func() { _ = d.note("held") })
		d.holdsAfter(t, time.Hour, "held")
		work.after(time.Second, func() { _ = d.note("later") })
		d.holdsAfter(t, time.Second, "held", "later")
	})
}
