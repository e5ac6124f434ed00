package webpage

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/net/dns/dnsmessage"
)

// loopbackNames gives every name the address 127.0.0.1, and contacts nothing.
func loopbackNames() *net.Resolver {
	return &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		go func() {
			defer func() { _ = far.Close() }()
			var m dnsmessage.Message
			query := make([]byte, 512)
			if n, err := io.ReadAtLeast(far, query, 3); err != nil || m.Unpack(query[2:n]) != nil {
				return
			}
			m.Response, m.Authoritative = true, true
			if q := m.Questions[0]; q.Type == dnsmessage.TypeA {
				m.Answers = []dnsmessage.Resource{{Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class}, Body: &dnsmessage.AResource{A: [4]byte{127, 0, 0, 1}}}}
			}
			answer, _ := m.Pack()
			_, _ = far.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(answer))), answer...))
		}()
		return near, nil
	}}
}

func TestANameReachesAPrivateAddressOnlyIfThatIsPermitted(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1); r.URL.Path == "/a" {
			http.Redirect(w, r, "/b", http.StatusFound)
			return
		}
		_, _ = io.WriteString(w, r.Host)
	}))
	defer server.Close()
	own, _ := url.Parse(server.URL)
	for _, c := range []struct {
		name, host string
		proxy      *url.URL
		answer     error
		asked      []string
	}{
		{name: "declined", host: "docs.test", answer: errors.New("declined"), asked: []string{server.URL + "/a"}},
		{name: "approved", host: "docs.test", asked: []string{server.URL + "/a"}},
		{name: "plainly local", host: "app.localhost"},
		{name: "through a proxy", host: "docs.test", proxy: own, asked: []string{server.URL + "/a"}},
		{name: "declined through a proxy", host: "docs.test", proxy: own, answer: errors.New("declined"),
			asked: []string{server.URL + "/a"}},
	} {
		requests.Store(0)
		var asked []string
		u := &url.URL{Scheme: "http", Host: c.host + ":" + own.Port(), Path: "/a"}
		page, err := fetch(t.Context(), network{proxy: http.ProxyURL(c.proxy), resolver: loopbackNames()}.transport, u, func(_, to *url.URL) error {
			asked = append(asked, to.String())
			return c.answer
		})
		switch {
		case !errors.Is(err, c.answer) || !slices.Equal(asked, c.asked):
			t.Errorf("%s: asked about %q, and got %v", c.name, asked, err)
		case err == nil && page.Text != u.Host:
			t.Errorf("%s: the server saw the host %q", c.name, page.Text)
		case err != nil && (requests.Load() > 0 || !strings.Contains(err.Error(), "private address "+own.Host)):
			t.Errorf("%s: %d requests were made; %v", c.name, requests.Load(), err)
		}
	}
}

func TestWhichAddressesANameHides(t *testing.T) {
	for pair, want := range map[string]bool{
		"a.test 10.1.2.3": true, "a.test ::ffff:192.168.0.2": true, "a.test fd00::2": true, "a.test 100.64.0.2": true,
		"a.test 169.254.3.4": true, "a.test fe80::2%lo": true, "a.test 0.0.0.0": true, "a.test ::1": true,
		"notlocalhost 127.0.0.1": true, "localhost 10.1.2.3": true,
		"a.test 203.0.113.7": false, "a.test 2001:db8::7": false, "LocalHost. ::1": false, "10.1.2.3 10.1.2.3": false,
	} {
		if host, ip, _ := strings.Cut(pair, " "); hidesPrivate(host, netip.MustParseAddr(ip)) != want {
			t.Errorf("%s: want %v", pair, want)
		}
	}
}
