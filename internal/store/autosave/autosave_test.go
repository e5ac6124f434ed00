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

var errFull = errors.New("disk full")

// A disk logs each write of its saver as "TIME KEY=VALUE...", and each failure as "TIME full".
type disk struct {
	*Saver
	*Pending
	t     *testing.T
	start time.Time

	mu    sync.Mutex
	full  bool
	log   []string
	heard int // calls of OnError
}

func story(t *testing.T, stored map[string]json.RawMessage, tell func(*disk)) {
	synctest.Test(t, func(t *testing.T) {
		d := &disk{Pending: NewPending(stored), t: t, start: time.Now()}
		d.Saver = New(Options{
			Write:   func() error { return d.Write(d.put) },
			OnError: func() { d.locked(func() { d.heard++ }) },
		})
		tell(d)
	})
}

func (d *disk) locked(do func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	do()
}

func (d *disk) put(values map[string]json.RawMessage) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	entry := time.Since(d.start).String()
	if d.full {
		d.log = append(d.log, entry+" full")
		return errFull
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		entry += fmt.Sprintf(" %s=%s", key, values[key])
	}
	d.log = append(d.log, entry)
	return nil
}

func (d *disk) change(key, value string, delay time.Duration) {
	d.Set(key, []byte(value))
	d.Within(delay)
}

// after lets time pass, and checks what has been logged since the last check.
func (d *disk) after(wait time.Duration, want string) {
	d.t.Helper()
	<-time.After(wait)
	synctest.Wait()
	d.mu.Lock()
	defer d.mu.Unlock()
	if got := strings.Join(d.log, "; "); got != want {
		d.t.Errorf("got %q, want %q", got, want)
	}
	d.log = nil
}

func TestChangesAreMergedIntoOneWriteAtTheEarliestDeadline(t *testing.T) {
	story(t, map[string]json.RawMessage{"same": []byte("1"), "gone": []byte("1")}, func(d *disk) {
		d.Set("gone", nil)
		d.change("same", "1", time.Minute)
		d.change("draft", "1", 2*time.Second)
		d.after(time.Second, "")
		d.change("draft", "2", 2*time.Second) // typing on must not put the write off
		d.after(time.Hour, "2s draft=2 gone=")

		d.Put("same", []byte("1"))
		d.change("draft", "2", time.Second)
		d.after(time.Hour, "1h0m2s same=1")
		if d.heard > 0 {
			t.Error("a failure was reported")
		}
	})
}

func TestARefusedWriteIsReportedAndMadeAgainWithTheNewestValues(t *testing.T) {
	story(t, nil, func(d *disk) {
		d.full = true
		d.Set("a", []byte("1"))
		d.Set("b", []byte("1"))
		if err := d.Flush(); !errors.Is(err, errFull) || !errors.Is(d.Err(), errFull) {
			t.Errorf("got %v, then %v", err, d.Err())
		}
		d.change("a", "2", time.Millisecond) // which must not hurry the next try
		d.after(5*time.Second, "0s full; 2s full; 4s full")
		d.locked(func() { d.full = false })
		d.after(time.Hour, "6s a=2 b=1")
		if d.Err() != nil || d.heard != 4 {
			t.Errorf("still failing with %v after %d reports", d.Err(), d.heard)
		}
	})
}

func TestAChangeDuringAFailedWriteOutranksWhatThatHeld(t *testing.T) {
	story(t, nil, func(d *disk) {
		d.Set("a", []byte("old"))
		_ = d.Write(func(map[string]json.RawMessage) error {
			d.change("a", "new", time.Second)
			return errFull
		})
		d.after(time.Hour, "1s a=new")
	})
}

func TestCloseWritesForTheLastTime(t *testing.T) {
	for full, want := range map[bool]string{false: "0s a=1", true: "0s full"} {
		story(t, nil, func(d *disk) {
			d.full = full
			d.options.Collect = func() { t.Error("it collected after Close") }
			d.change("a", "1", time.Second)
			if err := d.Close(); (err != nil) != full {
				t.Errorf("got %v", err)
			}
			d.change("a", "2", time.Millisecond)
			if d.Flush() == nil {
				t.Error("Flush did not fail after Close")
			}
			d.after(time.Hour, want)
		})
	}
}

func TestCollectMayWaitForAFlushAndWhatChangesMeanwhileIsWrittenToo(t *testing.T) {
	story(t, nil, func(d *disk) {
		flushed := make(chan struct{})
		d.options.Collect = func() {
			<-flushed
			d.Set("collected", []byte("1"))
		}
		d.change("a", "1", time.Second)
		d.after(2*time.Second, "")
		if err := d.Flush(); err != nil {
			t.Fatal(err)
		}
		d.Within(time.Second)
		close(flushed)
		d.after(0, "2s a=1; 2s collected=1")
		d.Set("b", []byte("1"))
		d.after(time.Hour, "3s b=1")
	})
}
