//go:build unix

package ui

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/app/backend"
	"github.com/copane/copane/internal/app/desk"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/session"
)

// A parrot says what it was told, and then ends the program.
type parrot struct{ quit func() }

func (p parrot) Run(_ context.Context, request session.Request, _ func(session.Delta)) (session.Reply, error) {
	fmt.Println("the model was told:", request.Messages[len(request.Messages)-1].Text)
	p.quit()
	return session.Reply{}, nil
}

func orExit[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// A pipe stands in for the keyboard here, and nothing is stored.
func ExampleRun() {
	ctx, quit := context.WithCancel(context.Background())
	defer quit()
	d := orExit(desk.New(orExit(workspace.Open(".")), desk.Options{
		Instructions: func(string) string { return "Be brief." }, OnChange: func() {}, OnRecord: func(string, json.RawMessage) {},
	}))
	defer d.Close()
	d.Session.SetRunner(parrot{quit})

	input, keyboard, err := os.Pipe()
	defer orExit(keyboard, err).Close()
	orExit(keyboard.WriteString("hello\r"))
	fmt.Println(Run(ctx, backend.Options{
		Input: input, Output: orExit(os.OpenFile(os.DevNull, os.O_WRONLY, 0)),
		Desk: d, Settings: &config.Settings{}, Models: oneModel{}, Conversation: unstored{}, Permissions: asking{},
		Prompts: func() ([]composer.Command, []error) { return nil, nil },
	}))
	// Output:
	// the model was told: hello
	// <nil>
}
