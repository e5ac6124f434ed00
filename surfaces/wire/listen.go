package wire

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gorilla/websocket"
	"golang.org/x/net/netutil"

	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/sys/syncmap"
)

const (
	plainPath    = "/oui/v1"
	socketIOPath = "/socket.io"

	wrongToken = "the token is missing or wrong"
	tooMany    = "there are too many connections; close one and try again"
)

// A Server takes connections at /oui/v1 and /socket.io/.
type Server struct {
	side *side
	http *http.Server
	url  string

	pollers syncmap.Map[string, *poller] // with those that have not shown the token
}

// Listen starts a server. The address is "host:port"; a bare port, or ":port",
// is on loopback, and port 0 is any free one.
func Listen(address string, options Options) (*Server, error) {
	host, port, err := splitAddress(address)
	if err != nil {
		return nil, err
	}
	if !isLoopback(host) && options.TLS == nil && !options.Insecure {
		return nil, fmt.Errorf("cannot listen on %s: %w", host, ErrUnencrypted)
	}
	if options.Origins, err = canonicalOrigins(options.Origins); err != nil {
		return nil, err
	}
	s := &Server{}
	s.pollers.Limit = maxSockets
	if s.side, err = newSide(options); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, err
	}
	_, port, _ = net.SplitHostPort(listener.Addr().String())
	scheme := "ws://"
	listener = netutil.LimitListener(listener, maxSockets)
	if options.TLS != nil {
		scheme, listener = "wss://", tls.NewListener(listener, options.TLS)
	}
	s.url = scheme + net.JoinHostPort(host, port) + plainPath
	s.start(listener)
	return s, nil
}

func (s *Server) start(listener net.Listener) {
	s.http = &http.Server{
		Handler: http.HandlerFunc(s.serve), MaxHeaderBytes: 64 << 10,
		ReadTimeout: handshakeTimeout, WriteTimeout: handshakeTimeout,
		ErrorLog: log.New(io.Discard, "", 0), // it would write over the screen
	}
	s.http.SetKeepAlivesEnabled(false)
	crash.GoIn(&s.side.work, func() { _ = s.http.Serve(listener) }) // it ends only with Close
}

// URL returns the address of the plain framing, such as ws://127.0.0.1:7411/oui/v1.
func (s *Server) URL() string { return s.url }

// Refresh asks the peers that do not announce for their surfaces and values, and
// waits up to 2 seconds for them. Call it before an agent's turn.
func (s *Server) Refresh(ctx context.Context) { s.side.refresh(ctx) }

// Close ends every connection, and waits for the requests that this stops.
func (s *Server) Close() {
	_ = s.http.Close() // the listener is of no more use either way
	s.side.close()
}

func splitAddress(address string) (host, port string, err error) {
	port = address
	if strings.Contains(address, ":") {
		host, port, err = net.SplitHostPort(address)
	}
	if _, notPort := strconv.ParseUint(port, 10, 16); err != nil || notPort != nil {
		return "", "", fmt.Errorf("%q is not an address; give a port up to 65535, as in 7411 or 127.0.0.1:7411", address)
	}
	if host == "" || strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	return host, port, nil
}

// canonicalOrigins spells each as a browser does.
func canonicalOrigins(origins []string) (canonical []string, err error) {
	for _, origin := range origins {
		u, err := url.Parse(strings.ToLower(strings.TrimSuffix(origin, "/")))
		if err != nil || u.Host == "" || u.String() != u.Scheme+"://"+u.Host || strings.Contains(origin, "*") {
			return nil, fmt.Errorf("%q is not an origin; give a scheme and a host with no path or wildcard, as in http://localhost:3000", origin)
		}
		implied := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
		canonical = append(canonical, strings.TrimSuffix(u.String(), implied))
	}
	return canonical, nil
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	path, query := strings.TrimSuffix(r.URL.Path, "/"), r.URL.Query()
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	trusted := strings.EqualFold(scheme, "Bearer") && s.isToken(strings.TrimSpace(token))
	if !s.admitOrigin(w, r) {
		http.Error(w, "this Origin is not allowed; a client that is not a browser should send none", http.StatusForbidden)
		return
	}
	upgrades := websocket.IsWebSocketUpgrade(r)
	polls := !upgrades && query.Get("transport") == "polling"
	switch {
	case path != plainPath && path != socketIOPath:
		http.Error(w, "OUI is served at "+plainPath+" and "+socketIOPath+"/", http.StatusNotFound)
	case path == plainPath && !trusted:
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, wrongToken+"; send it as Authorization: Bearer", http.StatusUnauthorized)
	case path == socketIOPath && (query.Get("EIO") != "4" || !polls && query.Get("transport") != "websocket"):
		http.Error(w, "use Socket.IO 4, over WebSocket or HTTP long-polling", http.StatusBadRequest)
	case r.Method == http.MethodOptions:
		w.Header().Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
		w.WriteHeader(http.StatusNoContent)
	case r.Method != http.MethodGet && (r.Method != http.MethodPost || !query.Has("sid")):
		http.Error(w, "a connection begins with GET", http.StatusBadRequest)
	case path == socketIOPath && query.Has("sid"):
		s.resume(w, r, query.Get("sid"), polls)
	case len(s.side.connected()) >= maxConnections:
		http.Error(w, tooMany, http.StatusServiceUnavailable)
	case path == socketIOPath && polls:
		p := s.newPoller()
		if p == nil {
			http.Error(w, tooMany, http.StatusServiceUnavailable)
			return
		}
		crash.Go(func() { s.handshake(newConn(p.ctx, p, true), trusted, query.Get("name")) })
		p.serve(w, r)
	default:
		if ws, ok := upgrade(w, r); ok {
			crash.Go(func() { s.handshake(newConn(s.side.ctx, ws, path == socketIOPath), trusted, query.Get("name")) })
		}
	}
}

// admitOrigin reports whether a request may go on, and lets an allowed page read the answer.
func (s *Server) admitOrigin(w http.ResponseWriter, r *http.Request) bool {
	for _, origin := range r.Header.Values("Origin") {
		if !slices.Contains(s.side.Origins, strings.ToLower(origin)) {
			return false
		}
	}
	origin := r.Header.Get("Origin")
	if origin == "" {
		// A browser sends none for another site's image, script or frame.
		site := r.Header.Get("Sec-Fetch-Site")
		return site != "cross-site" && site != "same-site"
	}
	w.Header().Set("Access-Control-Allow-Origin", origin)
	w.Header().Set("Access-Control-Allow-Credentials", "true")
	return true
}

// resume serves a later request of a session that began by polling. The session's id is its secret.
func (s *Server) resume(w http.ResponseWriter, r *http.Request, id string, polls bool) {
	p := s.pollers.Get(id)
	switch {
	case p == nil:
		http.Error(w, "this session is unknown or has ended", http.StatusBadRequest)
	case polls:
		p.serve(w, r)
	default:
		if ws, ok := upgrade(w, r); ok {
			crash.Go(func() { p.upgrade(ws) })
		}
	}
}

// upgrade has answered the request if it fails.
func upgrade(w http.ResponseWriter, r *http.Request) (_ webSocket, ok bool) {
	upgrader := websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }} // admitOrigin has checked it
	ws, err := upgrader.Upgrade(w, r, nil)
	return webSocket{ws}, err == nil
}

// isToken compares digests, so that not even the length shows in the time taken.
func (s *Server) isToken(claim string) bool {
	got, want := sha256.Sum256([]byte(claim)), sha256.Sum256([]byte(s.side.Token))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1
}

func (s *Server) handshake(c *conn, trusted bool, name string) {
	defer c.end(nil)
	if c.socketIO {
		auth, err := awaitJoin(c)
		if err != nil {
			return
		}
		if !trusted && !s.isToken(auth.text("token")) {
			_ = c.transport.write(rejection("", wrongToken).socketIO()) // it is hung up on either way
			return
		}
		name = cmp.Or(auth.text("name"), name)
		c.transport.SetReadLimit(maxFrame) // before a polling client hears that it may send
		c.post(packet{kind: kindJoin, payload: encode(map[string]string{"sid": rand.Text()})}.socketIO())
	}
	if l := s.side.admit(c, name); l != nil {
		_ = l.run() // a peer may leave for any reason
	}
}

// awaitJoin opens an Engine.IO session, and returns the client's auth data.
func awaitJoin(c *conn) (members, error) {
	id, upgrades := rand.Text(), []string{}
	if p, ok := c.transport.(*poller); ok {
		id, upgrades = p.id, []string{"websocket"}
	}
	c.transport.SetReadLimit(maxHandshake)
	opening := encode(map[string]any{
		"sid": id, "upgrades": upgrades, "maxPayload": maxFrame,
		"pingInterval": pingInterval.Milliseconds(), "pingTimeout": pingTimeout.Milliseconds(),
	})
	if err := c.transport.write(packet{kind: kindOpen, payload: opening}.socketIO()); err != nil {
		return nil, err
	}
	p, _, err := c.read(time.Now().Add(handshakeTimeout))
	switch {
	case err != nil:
		return nil, err
	case p.kind != kindJoin:
		return nil, errors.New("it did not join")
	case p.namespace != "":
		err = c.transport.write(rejection(p.namespace, "Invalid namespace").socketIO())
		return nil, errors.Join(errors.New("it asked for another namespace"), err)
	}
	return as[members](p.payload), nil
}
