package acp

import (
	"io"
	"log/slog"

	wire "github.com/coder/acp-go-sdk"

	"context"
	"os"
	"strings"
	"time"

	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/sys/proc"
)

const (
	logBytes = 2000
	logLines = 12
	// drainTimeout is how long the output of an agent that has exited is awaited: its children may hold it open.
	drainTimeout = 300 * time.Millisecond
)

// spawn starts the agent's process, and connects to it.
func spawn(a *Agent) (_ *link, err error) {
	l := &link{
		agent: a, log: &proc.Tail{Limit: logBytes, Separators: " \n"},
		gone: make(chan struct{}), listed: make(chan struct{}, 1), settingMode: make(chan struct{}, 1),
	}
	cmd := proc.Shell(context.Background(), a.options.Command)
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = a.options.StartIn, l.log, drainTimeout
	for _, name := range a.options.Keys {
		if value := os.Getenv(name); value != "" && !strings.HasPrefix(strings.ToUpper(name), "COPANE_") {
			cmd.Env, l.keys = append(cmd.Env, name+"="+value), append(l.keys, value)
		}
	}
	if l.Child, err = proc.Spawn(cmd); err != nil {
		return nil, err
	}
	rest, pass := io.Pipe()
	l.conn = wire.NewConnection(l.handle, l.Input, rest)
	l.conn.SetLogger(slog.New(slog.DiscardHandler))
	read := make(chan struct{})
	crash.Go(func() {
		defer close(read)
		l.read(pass)
	})
	crash.Go(func() {
		// Whichever of the process and its output ends first, the other follows in a moment or is made to.
		var other <-chan struct{} = read
		select {
		case <-read:
			other = l.Exited
		case <-l.Exited:
		}
		select {
		case <-other:
		case <-time.After(drainTimeout):
		}
		l.End()
		_ = pass.Close()
		l.stopTerminals(nil)
		l.endInterlude()
		close(l.gone)
	})
	return l, nil
}

func (l *link) lastLines() string {
	lines := strings.Split(strings.TrimSpace(l.maskKeys(l.log.String())), "\n")
	return strings.Join(lines[max(len(lines)-logLines, 0):], "\n")
}

func (l *link) maskKeys(text string) string {
	for _, key := range l.keys {
		text = strings.ReplaceAll(text, key, "[key]")
	}
	return text
}
