// Package server offers a running copane to MCP clients: actions as tools and
// observations as resources. The copane listens on a unix socket, and
// "copane mcp" relays between that and a client's pipes.
package server

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/surfaces"
)

const (
	maxClients = 32
	maxMessage = 32 << 20
	// writeTimeout is how long a client may leave its messages unread.
	writeTimeout = 30 * time.Second
	// acceptPause follows a failure that may pass, such as a lack of descriptors.
	acceptPause = time.Second
)

const instructions = "The panes that the user has open in copane: Files, Viewer, Changes, Run and Canvas. " +
	"The tool read tells what they show. Use show_file to point at code. " +
	`A widget is {"name","props","children"}, and widget_schema lists them. ` +
	"Edits and commands made through these tools appear there, and may wait for the user's approval. The user can undo such edits."

// Options say what is served.
type Options struct {
	Place Place
	// Folder is what [Place.Find] knows the server by. With none, only its Socket leads to it.
	Folder  string
	Version string
	// Surfaces returns those on offer. Nothing of any other reaches a client.
	Surfaces func() []surfaces.Surface
	Do       func(context.Context, surfaces.Request) surfaces.Result
}

// A Server serves each client that connects, until it is closed.
type Server struct {
	options  Options
	listener net.Listener
	end      context.CancelFunc
	running  sync.WaitGroup
}

// Listen opens a socket that only this user can reach.
func Listen(options Options) (*Server, error) {
	listener, err := options.Place.listen(options.Folder)
	if err != nil {
		return nil, err
	}
	ctx, end := context.WithCancel(context.Background())
	s := &Server{options: options, listener: listener, end: end}
	crash.GoIn(&s.running, func() { s.accept(ctx) })
	return s, nil
}

// Socket is the path that the server listens at.
func (s *Server) Socket() string { return s.listener.Addr().String() }

// Close removes the socket, drops every client and waits for their calls to end.
func (s *Server) Close() {
	s.end()
	_ = s.listener.Close()
	s.running.Wait()
}

func (s *Server) accept(ctx context.Context) {
	slots := make(chan struct{}, maxClients)
	for {
		conn, err := s.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			channel.Sleep(ctx, acceptPause)
			continue
		}
		select {
		case slots <- struct{}{}:
			crash.GoIn(&s.running, func() {
				s.serve(ctx, conn)
				<-slots
			})
		default:
			_ = conn.Close()
		}
	}
}

// serve lasts as long as the connection. Its end cancels the client's calls, which withdraws their cards.
func (s *Server) serve(ctx context.Context, conn net.Conn) {
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	server := mcp.NewServer(&mcp.Implementation{Name: "copane", Version: s.options.Version}, &mcp.ServerOptions{
		Instructions: instructions,
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}, Resources: &mcp.ResourceCapabilities{}},
	})
	c := &client{options: s.options, offered: s.options.Surfaces(), calls: make(chan struct{}, maxCalls)}
	c.addTools(server)
	c.addResources(server)
	if peer, err := server.Connect(ctx, &mcp.IOTransport{Reader: conn, Writer: deadlineConn{conn}, MaxLineLength: maxMessage}, nil); err == nil {
		_ = peer.Wait() // however it ended, the client is gone
	}
}

// deadlineConn closes the connection to a client that has stopped reading.
type deadlineConn struct{ net.Conn }

func (c deadlineConn) Write(data []byte) (n int, err error) {
	if err = c.SetWriteDeadline(time.Now().Add(writeTimeout)); err == nil {
		n, err = c.Conn.Write(data)
	}
	if err != nil {
		_ = c.Close()
	}
	return n, err
}
