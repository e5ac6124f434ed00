package wire

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/copane/copane/surfaces"
)

const waitLimit = 30 * time.Second

func listen(t testing.TB, address string, options Options) (server *Server, host string) {
	t.Helper()
	options.Token = token
	server, err := Listen(address, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	u, _ := url.Parse(server.URL())
	return server, u.Host
}

// connect returns a client and its statuses.
func connect(t testing.TB, address string, options Options) (*Client, <-chan error) {
	t.Helper()
	statuses := make(chan error, 100)
	options.OnStatus = func(err error) { statuses <- err }
	client, err := Connect(address, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client, statuses
}

func (s *shelf) await(t testing.TB, done func() bool) {
	t.Helper()
	changes, stop := s.Watch()
	defer stop()
	for timeout := time.After(waitLimit); !done(); {
		select {
		case <-changes:
		case <-timeout:
			t.Fatalf("gave up waiting, with %s", s.seen())
		}
	}
}

func (s *shelf) awaitValue(t testing.TB, part string) {
	t.Helper()
	s.await(t, func() bool { return strings.Contains(s.seen(), part) })
}

func TestWhoIsLetIn(t *testing.T) {
	_, host := listen(t, "0", Options{Origins: []string{"HTTP://Localhost:3000/", "https://app.test:443"}})
	has(t, host, "127.0.0.1:")
	const good = "Bearer " + token
	for _, c := range []struct {
		path, auth, origin string
		want               int
	}{
		{plainPath, good, "", 101}, {plainPath, "bearer " + token, "", 101},
		{plainPath, good, "http://localhost:3000", 101}, {plainPath, good, "https://app.test", 101},
		{plainPath, "", "", 401}, {plainPath, good + "x", "", 401}, {plainPath, "Bearer ", "", 401}, {plainPath + "?token=" + token, "", "", 401},
		{plainPath, good, "http://" + host, 403}, {plainPath, good, "null", 403}, {socketIOQuery, good, "http://localhost:3001", 403},
		{"/socket.io/?EIO=4&transport=polling", good, "", 400}, {"/", good, "", 404},
	} {
		header := http.Header{"Authorization": {c.auth}}
		if c.origin != "" {
			header.Set("Origin", c.origin)
		}
		ws, response, err := new(websocket.Dialer).Dial("ws://"+host+c.path, header)
		if response == nil {
			t.Fatal(err)
		}
		same(t, fmt.Sprint(c), response.StatusCode, c.want)
		if _ = response.Body.Close(); ws != nil {
			_ = ws.Close()
		}
	}
}

func TestSocketIOTellsNothingBeforeTheToken(t *testing.T) {
	d := newDesk(t)
	_, host := listen(t, ":0", Options{Gate: d.Gate})
	for _, first := range []string{"40", `40{"token":"wrong"}`, `40/admin,{"token":"` + token + `"}`, `42["oui:dispatch",{"requestId":"a","surfaceId":"counter","actionId":"bump"}]`} {
		ws, response, err := new(websocket.Dialer).Dial("ws://"+host+socketIOQuery, nil)
		if err != nil {
			t.Fatal(err)
		}
		_ = response.Body.Close()
		for err = ws.WriteMessage(websocket.TextMessage, []byte(first)); err == nil; {
			var frame []byte
			if _, frame, err = ws.ReadMessage(); err == nil && frame[0] != '0' && !strings.HasPrefix(string(frame), "44") {
				t.Fatalf("after %s it was sent %s", first, frame)
			}
		}
		_ = ws.Close()
	}
	same(t, "runs", d.runs.Load(), 0)
}

func TestBadSettingsAreRefusedWithTheCause(t *testing.T) {
	_, host := listen(t, "localhost:0", Options{})
	_, port, _ := net.SplitHostPort(host)
	for address, want := range map[string]string{"": "not an address", "http": "not an address", "70000": "65535", "ws://localhost:1": "not an address", port: "bind", "0.0.0.0:0": "unencrypted"} {
		_, err := Listen(address, Options{Token: token})
		has(t, fmt.Sprint(err), want)
	}
	for _, origin := range []string{"*", "null", "localhost:3000", "http://a.test/page", "https://*.test"} {
		_, err := Listen("0", Options{Token: token, Origins: []string{origin}})
		has(t, fmt.Sprint(err), "not an origin")
	}
	for _, bad := range []string{"", "a b", "a\r\nX: y"} {
		_, err := Listen("0", Options{Token: bad})
		has(t, fmt.Sprint(err), "the token must be")
	}
	for address, want := range map[string]string{host: "not a WebSocket URL", "ftp://" + host: "not a WebSocket URL", "ws://me:secret@" + host: "password", "ws://127.0.0.1:99999": "65535"} {
		_, err := Connect(address, Options{Token: token})
		has(t, fmt.Sprint(err), want, "!secret")
	}
	_, err := Connect("ws://0.0.0.0:"+port, Options{Token: token})
	same(t, "off loopback without TLS", errors.Is(err, ErrUnencrypted), true)
}

func TestAClientReconnectsAndAnnouncesAgain(t *testing.T) {
	for _, path := range []string{"", "/socket.io"} {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			d, s := newDesk(t), newShelf()
			server, host := listen(t, "0", Options{Join: s.join})
			client, _ := connect(t, "http://"+host+path, Options{Token: token, Gate: d.Gate})
			s.awaitValue(t, `"value":0`)
			same(t, "data", string(s.Do(t.Context(), surfaces.Request{Surface: "counter", Action: "bump"}).Data), "1")
			server.Close()
			same(t, "surfaces", len(s.Surfaces()), 0)
			listen(t, host, Options{Join: s.join})
			s.awaitValue(t, `"value":1`)
			client.Close()
			s.await(t, func() bool { return s.peers.Load() == 0 })
		})
	}
}

func TestAClientSaysWhyItIsNotConnected(t *testing.T) {
	_, host := listen(t, "0", Options{})
	for path, want := range map[string]string{plainPath: "401 Unauthorized: the token", "/socket.io/": "refused: the token", "/else": "404"} {
		_, statuses := connect(t, "ws://"+host+path, Options{Token: "guess"})
		has(t, fmt.Sprint(<-statuses), want)
	}
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "\x1b[2Jbad "+r.Header.Get("Authorization"), http.StatusForbidden)
	}))
	defer echo.Close()
	_, statuses := connect(t, echo.URL, Options{Token: token})
	has(t, fmt.Sprint(<-statuses), "403", "!"+token, "!\x1b")
}

func TestClosingDoesNotWaitForAServerThatSaysNothing(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	client, statuses := connect(t, "ws://"+listener.Addr().String(), Options{Token: token})
	socket, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = socket.Close() }()
	go client.Close()
	_ = socket.SetReadDeadline(time.Now().Add(handshakeTimeout / 2))
	if _, err := io.ReadAll(socket); err != nil || len(statuses) > 0 {
		t.Errorf("the client did not hang up quietly: %v, %d statuses", err, len(statuses))
	}
}

func TestTLSIsServedAndChecked(t *testing.T) {
	maker := httptest.NewTLSServer(nil)
	defer maker.Close()
	server, _ := listen(t, "0", Options{TLS: &tls.Config{Certificates: maker.TLS.Certificates}})
	_, statuses := connect(t, server.URL(), Options{Token: token})
	has(t, fmt.Sprint(<-statuses), "certificate")
	_, statuses = connect(t, server.URL(), Options{Token: token, TLS: maker.Client().Transport.(*http.Transport).TLSClientConfig})
	same(t, "status", <-statuses, nil)
}
