package autosave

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

func keeping(d *disk, state map[string]json.RawMessage) *Keeper {
	k := &Keeper{Before: func() error { return d.note("transcript") }, OnError: func() {}}
	k.Open(d, state)
	return k
}

func TestChangesAreWrittenOnceAfterTheTranscript(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := &disk{}
		k := keeping(d, map[string]json.RawMessage{"same": []byte("1"), "gone": []byte("1")})
		k.Set("same", []byte("1"))
		k.Set("gone", nil)
		k.Set("draft", []byte("1"))
		d.holdsAfter(t, writeDelay/2)
		k.Set("draft", []byte("2")) // typing on must not put the write off
		d.holdsAfter(t, writeDelay/2, "transcript", "draft=2 gone=")
		d.holdsAfter(t, time.Hour, "transcript", "draft=2 gone=")
	})
}

func TestARefusedWriteIsShownAndMadeAgainWithTheNewestValues(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		full := errors.New("disk full")
		d := &disk{full: full}
		k := keeping(d, nil)
		k.Set("a", []byte("1"))
		k.Set("b", []byte("1"))
		if err := k.Flush(); !errors.Is(err, full) {
			t.Errorf("got %v", err)
		}
		k.Set("a", []byte("2"))
		d.holdsAfter(t, 3*retryDelay)
		d.fill(nil)
		d.holdsAfter(t, retryDelay, "transcript", "a=2 b=1")
		if err := k.Err(); err != nil {
			t.Errorf("still failing: %v", err)
		}
	})
}

func TestHeldWorkReplacesWhatWasDue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var work Debounce
		d := &disk{}
		work.After(time.Second, func() { _ = d.note("due") })
		work.Hold(func() { _ = d.note("held") })
		d.holdsAfter(t, time.Hour, "held")
		work.After(time.Second, func() { _ = d.note("later") })
		d.holdsAfter(t, time.Second, "held", "later")
	})
}
