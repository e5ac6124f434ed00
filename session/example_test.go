package session_test

import (
	"context"
	"fmt"
	"log"

	"github.com/copane/copane/session"
)

type echo struct{}

func (echo) Run(_ context.Context, request session.Request, emit func(session.Delta)) (session.Reply, error) {
	emit(session.Delta{Text: "You said: " + request.Messages[len(request.Messages)-1].Text})
	return session.Reply{Stop: session.StopEnd}, nil
}

func Example() {
	s := session.New(session.Options{Runner: echo{}})
	if err := s.Send(session.Message{Text: "hello"}); err != nil {
		log.Fatal(err)
	}
	s.Wait()
	fmt.Println(s.At(1).Text)
	// Output: You said: hello
}
