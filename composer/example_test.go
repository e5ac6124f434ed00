package composer_test

import (
	"context"
	"fmt"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/session"
)

type echo struct{}

func (echo) Run(_ context.Context, request session.Request, emit func(session.Delta)) (session.Reply, error) {
	emit(session.Delta{Text: "You said: " + request.Messages[len(request.Messages)-1].Text})
	return session.Reply{Stop: session.StopEnd}, nil
}

// One goroutine owns the composer. It passes on the keys, runs what is posted,
// and calls Tick after each event of the session.
func Example() {
	posted, events := make(chan func()), make(chan struct{}, 1)
	s := session.New(session.Options{Runner: echo{}, OnEvent: func(session.Event) {
		select {
		case events <- struct{}{}:
		default: // one is waiting already
		}
	}})
	c := composer.New(composer.Options{
		Session: s, OnChange: func() {},
		Post: func(fn func()) { posted <- fn },
	})
	defer c.Close()

	c.Insert("explain the tests")
	c.Do(composer.KillWordLeft)
	c.Insert("build")
	c.Do(composer.Enter)
	c.Insert("then run it")
	c.Do(composer.Enter) // it is queued while the first turn runs

	for c.Queued() > 0 || s.Status().Running {
		select {
		case fn := <-posted:
			fn()
		case <-events:
			c.Tick()
		}
	}
	fmt.Println(s.At(1).Text)
	fmt.Println(s.At(3).Text)
	// Output:
	// You said: explain the build
	// You said: then run it
}
