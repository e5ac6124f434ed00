package acp

import (
	"context"
	"strings"
	"time"

	wire "github.com/coder/acp-go-sdk"

	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/session"
)

// flushDelay is the silence after which what an agent has said between turns counts as whole.
const flushDelay = time.Second

// An interlude shows what an agent does between two prompts, such as its reply
// to a background task that has ended. Its turn has no id at the gate, and takes no requests.
type interlude struct {
	*turn

	// The turn's lock guards these.
	text  strings.Builder
	timer *time.Timer
}

// beginInterlude ends a turn that the agent has answered. No update falls between it and the interlude.
func (l *link) beginInterlude(t *turn) {
	i := &interlude{}
	i.turn = l.newTurn(context.Background(), t.chat, t.session, i.take)
	l.routing.Lock()
	l.turn.Store(nil)
	l.interlude.Store(i)
	l.routing.Unlock()
	t.end()
}

func (l *link) endInterlude() {
	if i := l.interlude.Swap(nil); i != nil {
		i.locked(i.flush)
		i.end()
	}
}

func (i *interlude) update(u wire.SessionUpdate) {
	if u.Plan == nil && i.inCurrentChat() {
		i.turn.update(u)
	}
}

func (i *interlude) take(delta session.Delta) {
	switch {
	case delta.Warning != "":
		i.chat.Session.Warn(delta.Warning)
	case delta.Break:
		i.flush()
	case delta.Text == "":
	case i.timer == nil:
		i.timer = crash.After(flushDelay, func() { i.locked(i.flush) })
	default:
		i.timer.Reset(flushDelay)
	}
	i.text.WriteString(delta.Text)
}

func (i *interlude) flush() {
	text := strings.TrimSpace(i.text.String())
	i.text.Reset()
	if text != "" && i.inCurrentChat() {
		i.chat.Session.Note(i.options.Name + ", between turns:\n\n" + text)
	}
}
