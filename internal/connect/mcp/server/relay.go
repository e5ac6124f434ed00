package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/copane/copane/internal/sys/crash"
)

const (
	// firstRequestTimeout is how long Refuse waits for a request to answer.
	firstRequestTimeout = 2 * time.Second
	internalError       = -32603
)

// Dial connects to the copane at a socket.
func Dial(socket string) (*net.UnixConn, error) {
	if err := (Place{Dir: filepath.Dir(socket)}).check(); err != nil {
		return nil, fmt.Errorf("cannot use the socket %s: %w", socket, err)
	}
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Net: "unix", Name: socket})
	if err != nil {
		return nil, fmt.Errorf("no copane answers at %s; it may have quit", socket)
	}
	return conn, nil
}

// Relay joins a client's pipes to a copane until either leaves, and closes conn.
func Relay(ctx context.Context, conn *net.UnixConn, in io.Reader, out io.Writer) error {
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	var left atomic.Bool
	crash.Go(func() {
		if _, err := io.Copy(conn, in); err == nil {
			left.Store(true)
		}
		_ = conn.CloseWrite() // the other direction reports a broken connection
	})
	_, _ = io.Copy(out, conn) // all that matters is who left
	if ctx.Err() != nil || left.Load() {
		return ctx.Err()
	}
	return errors.New("copane has quit, or dropped this connection; start it if need be, then connect again")
}

// Refuse answers a client's first request with an error, as many clients show
// that and hide stderr.
func Refuse(in io.Reader, out io.Writer, why error) {
	first := make(chan json.RawMessage, 1)
	crash.Go(func() {
		var request struct{ ID json.RawMessage }
		_ = json.NewDecoder(io.LimitReader(in, maxMessage)).Decode(&request) // what is no request has no id
		first <- request.ID
	})
	select {
	case id := <-first:
		if message, _ := json.Marshal(why.Error()); id != nil {
			fmt.Fprintf(out, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`+"\n", id, internalError, message)
		}
	case <-time.After(firstRequestTimeout):
	}
}
