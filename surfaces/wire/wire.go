// Package wire carries the OUI protocol over WebSocket, in the specification's
// {type, payload} frames and in the Socket.IO framing of its reference
// implementation.
//
// Who dials has no bearing on who acts. After [Listen] or [Connect], a side
// with [Options.Gate] offers its surfaces, and a side with [Options.Join] takes
// those that its peer offers. One side may do both.
package wire

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/copane/copane/surfaces"
)

// ErrUnencrypted is why an address other than loopback is refused without TLS.
var ErrUnencrypted = errors.New("it is not on loopback, so the token and all else would cross the network unencrypted")

// Options set up one side. Only Token is required. The functions may be called
// from several goroutines at once.
type Options struct {
	// Token is what a server demands and a client presents: printable ASCII.
	Token string
	// Name is what a client calls itself.
	Name string

	// Gate holds the surfaces to offer. Call [surfaces.Gate.Changed] when an
	// observation changes other than by an action.
	Gate *surfaces.Gate
	// Offer says which of the gate's surfaces peers may know of. Nil offers all.
	Offer func(surfaceID string) bool
	// Do runs a peer's request in place of Gate.Do, which it should call in turn.
	// Its Caller is "ws/" and the name that the peer claims. The context ends
	// when the peer goes.
	Do func(context.Context, surfaces.Request) surfaces.Result

	// Join is called for each connection, and returns where its surfaces go.
	// If it is nil they are ignored.
	Join func(Peer) Host

	// Origins are the web pages that a server lets in, as in "http://localhost:3000".
	Origins []string
	// TLS holds a server's certificate, or what a client trusts.
	TLS *tls.Config
	// Insecure allows an address other than loopback without TLS.
	Insecure bool

	// OnStatus hears nil each time that a client has connected, and an error
	// when it has failed, lost its connection, or had a surface refused.
	OnStatus func(error)
}

// A Peer is the other side of a connection.
type Peer struct {
	// Name is a client's own claim, or a server's host, cut down to a short word.
	Name string
}

// A Host takes the surfaces of one peer. Its methods are called one at a time.
type Host interface {
	// Mount gets a surface whose handlers call the peer. Its ids, texts and
	// effects are the peer's own claims, and need not be valid for a gate.
	Mount(surfaces.Surface) (unmount func(), err error)
	// SetStatus says how the connection is doing, in words for the user.
	SetStatus(text string, failed bool)
	// Leave is called once, when the peer has gone and its surfaces are unmounted.
	Leave()
}

// A side is what all the connections of one server or client share.
type side struct {
	Options
	ctx        context.Context
	stop       context.CancelFunc
	requestLog requestLog
	// conversation stands where a relay names one. A peer has no need of the real id.
	conversation string

	// work counts goroutines, so that nothing is called back after close.
	work sync.WaitGroup

	mu    sync.Mutex
	links map[*link]bool
}

func newSide(options Options) (*side, error) {
	if options.Token == "" || len(options.Token) > maxToken || strings.ContainsFunc(options.Token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, errors.New("the token must be 1 to 4096 printable ASCII characters, without spaces")
	}
	if options.Gate == nil {
		options.Gate = surfaces.NewGate(surfaces.Options{})
	}
	if options.Do == nil {
		options.Do = options.Gate.Do
	}
	if options.Offer == nil {
		options.Offer = func(string) bool { return true }
	}
	s := &side{Options: options, conversation: rand.Text(), links: map[*link]bool{}}
	s.ctx, s.stop = context.WithCancel(context.Background())
	return s, nil
}

// admit makes a connection one of the side's, unless it is full or closed. The
// link must then be run.
func (s *side) admit(c *conn, name string) *link {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil || len(s.links) >= maxConnections {
		return nil
	}
	l := newLink(s, c, name)
	s.links[l] = true
	s.work.Add(1)
	return l
}

// release forgets a link. A peer that reconnected before its old connection was
// seen to be dead may now have its surface ids back.
func (s *side) release(l *link) {
	defer s.work.Done()
	s.mu.Lock()
	delete(s.links, l)
	s.mu.Unlock()
	for _, other := range s.connected() {
		other.remotes.mountRefused()
	}
}

func (s *side) connected() []*link {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.links))
}

func (s *side) close() {
	s.mu.Lock()
	s.stop()
	s.mu.Unlock()
	s.work.Wait()
}

func (s *side) report(err error) {
	if s.OnStatus != nil && s.ctx.Err() == nil {
		s.OnStatus(err)
	}
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.Unmap().IsLoopback()
}
