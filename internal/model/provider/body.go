package provider

import (
	"bufio"
	"io"
	"time"
	"unicode"
)

// A body is a reply whose reads fail once the server has been silent too long.
type body struct {
	*bufio.Reader
	watchdog *watchdog
}

// first skips a BOM and white space, and returns the byte that comes next, or
// 0 at the end. It tells formats apart, as servers mislabel the content type.
func (b *body) first() byte {
	for {
		r, _, err := b.ReadRune()
		if err != nil {
			return 0
		}
		if r != '\uFEFF' && !unicode.IsSpace(r) {
			_ = b.UnreadRune() // cannot fail after ReadRune
			next, _ := b.Peek(1)
			return next[0]
		}
	}
}

// A watchdog resets its timer whenever data arrives.
type watchdog struct {
	source  io.Reader
	timer   *time.Timer
	timeout time.Duration // zero once the timer is a fixed deadline
}

func (w *watchdog) Read(p []byte) (int, error) {
	n, err := w.source.Read(p)
	if n > 0 && w.timeout > 0 {
		w.timer.Reset(w.timeout)
	}
	return n, err
}

// expectEnd gives the rest of the body this long, however much of it arrives.
func (w *watchdog) expectEnd(within time.Duration) {
	w.timeout = 0
	w.timer.Reset(within)
}

const (
	// batchTime is how long a fast stream's events are left to gather. Waking for
	// each of a thousand a second costs more than decoding and drawing them.
	batchTime = 12 * time.Millisecond
	// A read that takes longer than this had to wait: nothing was buffered.
	bufferedRead = 100 * time.Microsecond
)

// A pacer reads a fast stream in batches. It holds back neither a slow stream, nor what has already arrived.
type pacer struct {
	source io.Reader
	resume time.Time
}

func (p *pacer) Read(b []byte) (int, error) {
	if rest := time.Until(p.resume); rest > 0 {
		<-time.After(rest)
	}
	began := time.Now()
	n, err := p.source.Read(b)
	if time.Since(began) > bufferedRead && n < len(b) {
		p.resume = began.Add(batchTime)
	}
	return n, err
}
