package server

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/surfaces"
)

// keepAliveInterval is how often a silent call reports progress, as an approval may outlast the client's timeout.
const keepAliveInterval = 15 * time.Second

// relayProgress passes a call's reports on until stop returns. report never
// blocks: a client that lags gets only the latest.
func relayProgress(ctx context.Context, peer *mcp.ServerSession, token any) (report func(surfaces.Progress), stop func()) {
	latest, done := make(chan surfaces.Progress, 1), make(chan struct{})
	var relaying sync.WaitGroup
	crash.GoIn(&relaying, func() {
		// MCP wants a number that always grows, which an action's own count need not.
		for count := 1.0; ; count++ {
			message := "Still running, or waiting for the user."
			select {
			case progress := <-latest:
				message = progressText(progress)
			case <-time.After(keepAliveInterval):
			case <-done:
				return
			}
			params := &mcp.ProgressNotificationParams{ProgressToken: token, Progress: count, Message: message}
			_ = peer.NotifyProgress(ctx, params) // the call ends with its client
		}
	})
	report = func(progress surfaces.Progress) { channel.Replace(latest, progress) }
	return report, func() { close(done); relaying.Wait() }
}

func progressText(p surfaces.Progress) string {
	if p.Total > 0 {
		return strings.TrimSpace(fmt.Sprintf("%s (%d of %d)", p.Message, p.Done, p.Total))
	}
	return p.Message
}
