package wire

import (
	"cmp"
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

	"github.com/copane/copane/internal/crash"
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
	if s.side, err = newSide(options); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, err
	}
	_, port, _ = net.SplitHostPort(listener.Addr().String())
	scheme := "ws://"
	if listener = netutil.LimitListener(listener, maxSockets); options.TLS != nil {
		scheme, listener = "wss://", tls.NewListener(listener, options.TLS)
	}
	s.url = scheme + net.JoinHostPort(host, port) + plainPath
	s.http = &http.Server{
		Handler: http.HandlerFunc(s.serve), MaxHeaderBytes: 64 << 10, ReadTimeout: handshakeTimeout, WriteTimeout: handshakeTimeout,
		ErrorLog: log.New(io.Discard, "", 0), // it would write over the screen
	}
	s.http.SetKeepAlivesEnabled(false)
	crash.GoIn(&s.side.work, func() { _ = s.http.Serve(listener) }) // it ends only with Close
	return s, nil
}

// URL returns the address of the plain framing, such as ws://127.0.0.1:7411/oui/v1.
func (s *Server) URL() string { return s.url }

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
	foreign := func(origin string) bool { return !slices.Contains(s.side.Origins, strings.ToLower(origin)) }
	switch {
	case slices.ContainsFunc(r.Header.Values("Origin"), foreign):
		http.Error(w, "this Origin is not allowed; a client that is not a browser should send none", http.StatusForbidden)
	case path != plainPath && path != socketIOPath:
		http.Error(w, "OUI is served at "+plainPath+" and "+socketIOPath+"/", http.StatusNotFound)
	case path == plainPath && !trusted:
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, wrongToken+"; send it as Authorization: Bearer", http.StatusUnauthorized)
	case path == socketIOPath && (query.Get("EIO") != "4" || query.Get("transport") != "websocket"):
		http.Error(w, `use Socket.IO 4 with transports: ["websocket"]`, http.StatusBadRequest)
	case len(s.side.connected()) >= maxConnections:
		http.Error(w, tooMany, http.StatusServiceUnavailable)
	default:
		upgrader := websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }} // checked above
		if ws, err := upgrader.Upgrade(w, r, nil); err == nil {
			crash.Go(func() { s.greet(newConn(s.side.ctx, ws, path == socketIOPath), trusted, query.Get("name")) })
		}
	}
}

// isToken compares digests, so that not even the length shows in the time taken.
func (s *Server) isToken(claim string) bool {
	got, want := sha256.Sum256([]byte(claim)), sha256.Sum256([]byte(s.side.Token))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1
}

func (s *Server) greet(c *conn, trusted bool, name string) {
	defer c.end(nil)
	if c.socketIO {
		auth, err := awaitJoin(c)
		if err != nil {
			return
		}
		if !trusted && !s.isToken(auth.text("token")) {
			_ = c.write(rejection("", wrongToken).socketIO()) // it is hung up on either way
			return
		}
		name = cmp.Or(auth.text("name"), name)
		c.post(packet{kind: kindJoin, payload: encode(map[string]string{"sid": rand.Text()})}.socketIO())
	}
	if l := s.side.admit(c, name); l != nil {
		_ = l.run() // a peer may leave for any reason
	}
}

// awaitJoin opens an Engine.IO session, and returns the client's auth data.
func awaitJoin(c *conn) (members, error) {
	opening := encode(map[string]any{
		"sid": rand.Text(), "upgrades": []string{}, "maxPayload": maxFrame,
		"pingInterval": pingInterval.Milliseconds(), "pingTimeout": pingTimeout.Milliseconds(),
	})
	if err := c.write(packet{kind: kindOpen, payload: opening}.socketIO()); err != nil {
		return nil, err
	}
	c.ws.SetReadLimit(maxHandshake)
	p, _, err := c.read(time.Now().Add(handshakeTimeout))
	switch {
	case err != nil:
		return nil, err
	case p.kind != kindJoin:
		return nil, errors.New("it did not join")
	case p.namespace != "":
		return nil, errors.Join(errors.New("it asked for another namespace"), c.write(rejection(p.namespace, "Invalid namespace").socketIO()))
	}
	return as[members](p.payload), nil
}
