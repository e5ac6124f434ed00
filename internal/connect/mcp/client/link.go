package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/sys/syncmap"
)

const (
	// handshakeVersion is the last with "initialize". It is tried first, as
	// many servers exit on any other opening request.
	handshakeVersion = "2025-11-25"
	// closeTimeout is how long closing a session may take.
	closeTimeout = 300 * time.Millisecond
	maxMessage   = mcp.DefaultMaxLineLength
)

var errTooLong = fmt.Errorf("it sent a message of over %d MiB", maxMessage>>20)

// A link is one connection to a server.
type link struct {
	*server
	ctx      context.Context
	expanded config.MCPServer
	// mask takes the secrets of the settings out of all that the server says.
	mask      *strings.Replacer
	changed   chan struct{}
	calls     syncmap.Map[string, activeCall] // those in flight, by progress token
	lastToken atomic.Int64

	process       *process       // nil over HTTP
	httpTransport *httpTransport // nil over stdio
	session       *mcp.ClientSession

	offered []byte // the tools that are mounted, as JSON
	unmount func()
}

func (l *link) open() error {
	err := l.connect(handshakeVersion)
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok &&
		(refusal.Code == mcp.CodeUnsupportedProtocolVersion || refusal.Code == jsonrpc.CodeMethodNotFound) {
		l.close()
		return l.connect("")
	}
	return err
}

func (l *link) connect(version string) (err error) {
	var transport mcp.Transport
	if l.expanded.Command != "" {
		if l.process, err = l.start(); err != nil {
			return err
		}
		transport = &mcp.IOTransport{Reader: l.process.messages, Writer: l.process.Input}
	} else {
		if l.httpTransport, err = newHTTPTransport(l.ctx, l.expanded); err != nil {
			return err
		}
		transport = l.httpTransport.transport()
	}
	l.session, err = l.client().Connect(l.ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	return err
}

//nolint:staticcheck // Roots are deprecated in the newest protocol, and are how today's servers learn of the project.
func (l *link) client() *mcp.Client {
	options := &mcp.ClientOptions{
		Capabilities:                &mcp.ClientCapabilities{},
		ElicitationHandler:          l.elicit,
		ProgressNotificationHandler: l.progress,
		ToolListChangedHandler:      func(context.Context, *mcp.ToolListChangedRequest) { channel.Signal(l.changed) },
		PromptListChangedHandler:    func(context.Context, *mcp.PromptListChangedRequest) { channel.Signal(l.changed) },
		ResourceListChangedHandler:  func(context.Context, *mcp.ResourceListChangedRequest) { channel.Signal(l.changed) },
	}
	if l.process != nil {
		options.Capabilities.RootsV2 = &mcp.RootCapabilities{}
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "copane", Version: l.options.Version}, options)
	root := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(l.options.Project), "/")}
	client.AddRoots(&mcp.Root{URI: root.String(), Name: filepath.Base(l.options.Project)})
	return client
}

func (l *link) close() {
	l.unmount()
	l.app.SetResources(nil)
	l.app.SetPrompts(nil)
	if session := l.session; session != nil {
		waitAtMost(closeTimeout, func() { _ = session.Close() }) // it is over either way
	}
	if l.process != nil {
		l.process.end()
	}
	if l.httpTransport != nil {
		l.httpTransport.close()
	}
}

// explain puts a failure in words for the user, without secrets.
func (l *link) explain(err error) error {
	switch {
	case l.ctx.Err() != nil:
		return context.Cause(l.ctx)
	case errors.Is(err, mcp.ErrSessionMissing):
		return mcp.ErrSessionMissing
	case l.process != nil:
		err = l.process.explain(err)
	case l.httpTransport != nil:
		err = l.httpTransport.explain(err)
	}
	return l.masked(err)
}

// failure is explain for one request, which may have been stopped or refused.
func (l *link) failure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if l.ctx.Err() != nil || errors.Is(err, mcp.ErrConnectionClosed) {
		return fmt.Errorf("the connection to %s ended; the user can reconnect it in the Apps pane", l.name)
	}
	return l.masked(err)
}

// masked also shortens the URL that net/http quotes in an error, as a key in it may not look like one.
func (l *link) masked(err error) error {
	text := err.Error()
	if l.httpTransport != nil {
		origin := l.httpTransport.origin
		text = strings.ReplaceAll(text, strconv.Quote(origin.String()), origin.Scheme+"://"+origin.Host)
	}
	return errors.New(l.mask.Replace(text))
}

func (l *link) capabilities() mcp.ServerCapabilities {
	return *cmp.Or(l.session.InitializeResult().Capabilities, &mcp.ServerCapabilities{})
}

// listLimit ends a list whose pagination loops.
const listLimit = 1900

func collect[T any](pages iter.Seq2[*T, error]) ([]*T, error) {
	var all []*T
	for item, err := range pages {
		if err != nil {
			return nil, err
		}
		if len(all) == listLimit {
			break
		}
		if item != nil {
			all = append(all, item)
		}
	}
	return all, nil
}
