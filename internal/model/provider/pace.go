package provider

import (
	"io"
	"time"
)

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
