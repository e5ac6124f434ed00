package channel

import (
	"context"
	"testing"
	"time"
)

func TestSendersNeverBlockAndTheLatestValueStays(t *testing.T) {
	signals, values := make(chan struct{}, 1), make(chan int, 1)
	for i := range 3 {
		Signal(signals)
		Replace(values, i)
	}
	if last := <-values; len(signals) != 1 || last != 2 {
		t.Errorf("%d signals wait, and the value is %d", len(signals), last)
	}
}

func TestWaitsSayWhatEndedThem(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	open := make(chan struct{})
	if Closed(open) || Wait(ended, open) || WaitFor(open, 0) || Sleep(ended, time.Hour) {
		t.Error("a wait that was given up reports success")
	}
	close(open)
	if !Closed(open) || !Wait(t.Context(), open) || !WaitFor(open, time.Hour) || !Sleep(t.Context(), 0) {
		t.Error("a wait that was answered reports failure")
	}
}
