package provider

import (
	"context"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/session"
)

const (
	maxAttempts  = 5
	firstBackoff = time.Second
	// maxWait is the longest Retry-After that is honoured.
	maxWait = 2 * time.Minute
	// maxStalls is low, as each stall lasts the endpoint's whole timeout.
	maxStalls = 2
)

// retries counts the failures of one reply.
type retries struct {
	attempts       int
	backoff        time.Duration
	failed, stalls int
}

// wait announces a retry and sleeps until it is due. It returns an error if there is to be none.
func (r *retries) wait(ctx context.Context, e *Error, emit func(session.Delta)) error {
	r.failed++
	if e.stalled {
		r.stalls++
	}
	if !e.Retryable || r.failed >= r.attempts || r.stalls >= maxStalls {
		return e
	}
	pause := e.RetryAfter
	if pause == 0 {
		pause = r.backoff << (r.failed - 1)
		pause += rand.N(pause/4 + 1)
	}
	emit(session.Delta{Retry: &session.Retry{Attempt: r.failed + 1, Of: r.attempts, At: time.Now().Add(pause), Cause: e.cause()}})
	channel.Sleep(ctx, pause)
	return ctx.Err()
}

// cause is the error without its advice, which is for when no attempt is left.
func (e *Error) cause() string {
	if i := strings.LastIndex(e.text, "). "); i >= 0 { // a server's own words are in brackets
		return e.text[:i+2]
	}
	sentence, _, _ := strings.Cut(e.text, ". ")
	return sentence + "."
}

func retryAfter(header http.Header) time.Duration {
	if wait := amount(header.Get("Retry-After-Ms"), time.Millisecond); wait > 0 {
		return wait
	}
	value := header.Get("Retry-After")
	if at, err := http.ParseTime(value); err == nil {
		return max(time.Until(at), 0)
	}
	return amount(value, time.Second)
}

var waitPatterns = sync.OnceValues(func() (phrase, term *regexp.Regexp) {
	const one = `(\d+(?:\.\d+)?) ?(ms|milli|[smhd])[a-z]*`
	return regexp.MustCompile(`(?:again|retry|resets?) (?:in|after) ((?:` + one + `,? ?)+)`), regexp.MustCompile(one)
})

// statedWait reads a wait out of prose, such as "try again in 3h12m" or "resets in 2 hours".
func statedWait(message string) (wait time.Duration) {
	phrase, term := waitPatterns()
	units := map[string]time.Duration{
		"ms": time.Millisecond, "milli": time.Millisecond, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour,
	}
	for _, match := range term.FindAllStringSubmatch(phrase.FindString(strings.ToLower(message)), len(units)) {
		wait += amount(match[1], units[match[2]])
	}
	return wait
}

func amount(number string, unit time.Duration) time.Duration {
	const year = 365 * 24 * time.Hour
	if n, err := strconv.ParseFloat(number, 64); err == nil && n > 0 {
		return time.Duration(min(n*float64(unit), float64(year)))
	}
	return 0
}
