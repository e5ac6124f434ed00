package provider

import (
	"testing"
	"testing/synctest"
	"time"
)

// A drip has one more byte to give after each interval.
type drip struct {
	next     time.Time
	interval time.Duration
	waits    int
}

func (d *drip) Read([]byte) (int, error) {
	if wait := time.Until(d.next); wait > 0 {
		d.waits++
		<-time.After(wait)
	}
	d.next = d.next.Add(d.interval)
	return 1, nil
}

// The clock here is the bubble's own.
func TestOnlyAFastStreamIsReadInBatches(t *testing.T) {
	const events = 1200
	for _, c := range []struct {
		interval, mostLate time.Duration
		mostWaits          int
	}{
		{0, 0, 0},
		{time.Millisecond, batchTime, events / 10},
		{20 * time.Millisecond, 0, events},
	} {
		synctest.Test(t, func(t *testing.T) {
			source := &drip{next: time.Now(), interval: c.interval}
			p := &pacer{source: source}
			for range events {
				due := source.next
				if _, _ = p.Read(make([]byte, 8)); time.Since(due) > c.mostLate {
					t.Fatalf("at one each %v, an event was %v late", c.interval, time.Since(due))
				}
			}
			if source.waits > c.mostWaits {
				t.Errorf("at one each %v, the source was waited for %d times", c.interval, source.waits)
			}
		})
	}
}
