package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/copane/copane/internal/sys/crash"
)

const proxyTimeout = 30 * time.Second

// cloudMetadata holds the credential services of clouds that are not on a link-local address.
var cloudMetadata = []string{"100.100.100.200", "168.63.129.16", "192.0.0.192", "fd00:ec2::254", "fd20:ce::254"}

// A proxy is the only way out of a sandbox that has no network of its own.
type proxy struct {
	domains []string
	forward *httputil.ReverseProxy
	alive   context.Context
	close   func()
}

func listen(socket string, domains []string) (*proxy, error) {
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, err
	}
	quiet := log.New(io.Discard, "", 0) // stderr is the screen
	alive, end := context.WithCancel(context.Background())
	p := &proxy{domains: domains, alive: alive}
	transport := &http.Transport{DialContext: p.dial, DisableCompression: true, DisableKeepAlives: true}
	p.forward = &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
		Transport: transport, FlushInterval: -1, ErrorLog: quiet, ErrorHandler: refuse,
	}
	server := &http.Server{Handler: p, ReadHeaderTimeout: proxyTimeout, ErrorLog: quiet}
	p.close = func() {
		end()
		closeQuietly(server)
	}
	crash.Go(func() { _ = server.Serve(listener) }) // it returns when closed
	return p, nil
}

var errUnlisted = errors.New("the sandbox does not allow it")

func refuse(w http.ResponseWriter, r *http.Request, err error) {
	status := http.StatusBadGateway
	if errors.Is(err, errUnlisted) {
		status = http.StatusForbidden
	}
	http.Error(w, fmt.Sprintf("copane cannot reach %s: %v", r.Host, err), status)
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodConnect {
		p.forward.ServeHTTP(w, r)
		return
	}
	far, err := p.dial(p.alive, "tcp", r.Host)
	if err != nil {
		refuse(w, r, err)
		return
	}
	defer closeQuietly(far)
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer closeQuietly(near)
	defer context.AfterFunc(p.alive, func() { closeQuietly(far) })()
	early, _ := buffered.Peek(buffered.Reader.Buffered()) // that much is there
	if _, err := far.Write(early); err != nil {
		return
	}
	if _, err := io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n"); err == nil {
		join(near, far)
	}
}

// dial judges the name before it is looked up, as a lookup is itself a way
// out, and then each address as it is used, so that the answer cannot change.
func (p *proxy) dial(ctx context.Context, network, address string) (net.Conn, error) {
	host, _, err := net.SplitHostPort(address)
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	if err != nil || !slices.ContainsFunc(p.domains, func(domain string) bool { return covers(domain, host) }) {
		return nil, fmt.Errorf("%w: it is not listed under network", errUnlisted)
	}
	dialer := net.Dialer{Timeout: proxyTimeout, Control: func(_, address string, _ syscall.RawConn) error {
		to, err := netip.ParseAddrPort(address)
		if err != nil || !mayLeadTo(host, to.Addr()) {
			return fmt.Errorf("%w: it leads to this machine or its link", errUnlisted)
		}
		return nil
	}}
	return dialer.DialContext(ctx, network, address)
}

// covers reports whether a listed domain matches a name, or all of another listed domain.
func covers(domain, name string) bool {
	suffix, subdomains := strings.CutPrefix(domain, "*")
	return domain == name || subdomains && len(name) > len(suffix) && strings.HasSuffix(name, suffix)
}

// mayLeadTo keeps whoever controls a listed name from pointing it at this machine.
func mayLeadTo(name string, address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	if name == "localhost" {
		return address.IsLoopback()
	}
	own, err := net.InterfaceAddrs()
	return err == nil && address.IsGlobalUnicast() && !slices.Contains(cloudMetadata, address.String()) &&
		!slices.ContainsFunc(own, func(a net.Addr) bool { return strings.HasPrefix(a.String(), address.String()+"/") })
}

// join copies both ways, until both have ended.
func join(a, b net.Conn) {
	pour := func(to, from net.Conn) {
		_, err := io.Copy(to, from)
		if half, ok := to.(interface{ CloseWrite() error }); !ok || err != nil || half.CloseWrite() != nil {
			closeQuietly(to)
		}
	}
	var other sync.WaitGroup
	crash.GoIn(&other, func() { pour(a, b) })
	pour(b, a)
	other.Wait()
}

// closeQuietly ignores the error, as nothing can be done about it.
func closeQuietly(c io.Closer) { c.Close() }
