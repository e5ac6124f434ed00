package webpage

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

const lookupTimeout = 2 * time.Second

// A network makes requests. Whoever permits a name does not see its address,
// so a name reaches a private one only if that is permitted too.
type network struct {
	proxy     func(*http.Request) (*url.URL, error)
	resolver  *net.Resolver // nil is the system's
	permitted []string      // as [hostOf] spells them
}

// A privateError is a request that was not made. Its URL has the address in place of the name.
type privateError struct{ url *url.URL }

func (e privateError) Error() string { return e.url.Host + " is a private address" }

func (n network) transport(permitted []string) http.RoundTripper {
	n.permitted = permitted
	return n
}

func (n network) RoundTrip(request *http.Request) (*http.Response, error) {
	proxy, err := n.proxy(request)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{Proxy: http.ProxyURL(proxy), DisableKeepAlives: true, ForceAttemptHTTP2: true}
	if proxy == nil {
		transport.DialContext = func(ctx context.Context, protocol, address string) (net.Conn, error) {
			return n.dial(ctx, protocol, address, request.URL)
		}
	} else if err := n.checkName(request.Context(), request.URL); err != nil {
		return nil, err
	}
	return transport.RoundTrip(request)
}

// checkName is for a request through a proxy, which looks the name up for
// itself. Many such networks answer no look-ups, so a failure says nothing.
func (n network) checkName(ctx context.Context, named *url.URL) error {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	addresses, _ := n.resolver.LookupNetIP(ctx, "ip", named.Hostname())
	var withheld error
	for _, ip := range addresses {
		if !hidesPrivate(named.Hostname(), ip) {
			continue
		}
		direct := withAddress(named, ip.Unmap())
		if slices.Contains(n.permitted, hostOf(direct)) {
			return nil
		}
		withheld = cmp.Or[error](withheld, privateError{direct})
	}
	return withheld
}

func withAddress(named *url.URL, ip netip.Addr) *url.URL {
	direct := *named
	direct.Host = strings.TrimSuffix(net.JoinHostPort(ip.String(), named.Port()), ":")
	return &direct
}

// dial judges each address as it is about to be connected to, since a second look-up could give another.
func (n network) dial(ctx context.Context, protocol, address string, named *url.URL) (net.Conn, error) {
	var withheld atomic.Pointer[url.URL] // addresses are tried in parallel
	dialer := net.Dialer{Resolver: n.resolver, Control: func(_, address string, _ syscall.RawConn) error {
		to, err := netip.ParseAddrPort(address)
		if err != nil || !hidesPrivate(named.Hostname(), to.Addr()) {
			return err
		}
		direct := withAddress(named, to.Addr())
		if slices.Contains(n.permitted, hostOf(direct)) {
			return nil
		}
		withheld.CompareAndSwap(nil, direct)
		return privateError{direct}
	}}
	conn, err := dialer.DialContext(ctx, protocol, address)
	if direct := withheld.Load(); err != nil && direct != nil {
		return nil, privateError{direct}
	}
	return conn, err
}

// hidesPrivate reports whether an address is of this machine or its network, and the host does not say so.
func hidesPrivate(host string, ip netip.Addr) bool {
	if _, err := netip.ParseAddr(host); err == nil {
		return false
	}
	ip = ip.Unmap()
	if ip.IsLoopback() {
		return !strings.HasSuffix("."+strings.ToLower(strings.TrimSuffix(host, ".")), ".localhost")
	}
	shared := netip.MustParsePrefix("100.64.0.0/10") // carriers and mesh VPNs
	return !ip.IsGlobalUnicast() || ip.IsPrivate() || shared.Contains(ip)
}
