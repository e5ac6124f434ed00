package wire

import (
	"context"
	"time"

	"github.com/copane/copane/internal/sys/channel"
)

// Sizes, in bytes.
const (
	maxFrame      = 1_000_000 // Socket.IO's default, and within the specification's 1 MB
	maxHandshake  = 16 << 10  // a frame from a peer that has not shown the token
	maxToken      = 4096
	maxID         = 200
	maxMessage    = 8 << 10   // the text of an error
	maxBacklog    = 16 << 20  // written, and not yet taken by one peer
	maxHeld       = 8 << 20   // one peer's manifests and values
	maxChunk      = 512 << 10 // of an attachment, so that it fits a frame in base64
	maxAttachment = 64 << 20  // that we fetch
	maxKeptData   = 8 << 20   // results kept for repeats

	resultBudget      = 480 << 10
	observationBudget = 256 << 10
	observationFloor  = 16 << 10
)

// Counts. Those after the first three are for each connection.
const (
	maxSockets     = 128 // with those that have not shown the token
	maxConnections = 32
	maxKeptIDs     = 2000
	maxRequests    = 16  // from the peer, not yet answered
	maxCalls       = 128 // to the peer, with its jobs
	maxAcks        = 256
	maxBatch       = 16 // frames in one answer to a poll, which is all that some clients take
	maxSurfaces    = 32
	maxMembers     = 500 // actions and observations of one surface
)

const (
	handshakeTimeout = 10 * time.Second
	writeTimeout     = 10 * time.Second
	closeTimeout     = 100 * time.Millisecond
	noopInterval     = 100 * time.Millisecond
	pingInterval     = 25 * time.Second
	pingTimeout      = 20 * time.Second
	firstRedial      = time.Second
	longestRedial    = 30 * time.Second

	announceInterval = 100 * time.Millisecond
	reanswerAfter    = 8 * time.Second

	callTimeout = 30 * time.Second
	// A peer that gave a receipt is known to be at work, or to be asking its user.
	receivedTimeout = 5 * time.Minute
	jobTimeout      = time.Hour
	// An action may remove its own surface, and then its result follows the notice
	// of that, by as much as the 5 seconds that an application waits to settle.
	removalGrace = 6 * time.Second

	approvalTimeout = 5 * time.Minute
	grantDelay      = 100 * time.Millisecond
	grantRetryDelay = time.Second
	// questionLeadTime is how long a Socket.IO application has the question before it gets the request.
	questionLeadTime = 10 * time.Second

	announceWait   = 250 * time.Millisecond // before a new peer is asked for its surfaces
	refreshWait    = 2 * time.Second
	queryTimeout   = 10 * time.Second
	statusInterval = time.Second
)

// A rate is a token bucket for one goroutine.
type rate struct {
	perSecond, burst float64
	spent            float64
	at               time.Time
}

// A frame costs one, and one more for each frameUnit of its length.
const frameUnit = 16 << 10

func frameRate() rate   { return rate{perSecond: 200, burst: 1000} }
func requestRate() rate { return rate{perSecond: 20, burst: 60} }

func (r *rate) refill() {
	now := time.Now()
	r.spent, r.at = max(0, r.spent-now.Sub(r.at).Seconds()*r.perSecond), now
}

func (r *rate) allow() bool {
	r.refill()
	if r.spent+1 > r.burst {
		return false
	}
	r.spent++
	return true
}

// wait takes cost tokens, and blocks until the bucket has had that many.
func (r *rate) wait(ctx context.Context, cost int) {
	r.refill()
	r.spent += float64(cost)
	if r.spent > r.burst {
		channel.Sleep(ctx, time.Duration((r.spent-r.burst)/r.perSecond*float64(time.Second)))
	}
}
