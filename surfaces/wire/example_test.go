package wire_test

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/surfaces/wire"
)

// arrivals is a Host that passes on each surface that it is given.
type arrivals chan surfaces.Surface

func (a arrivals) Mount(s surfaces.Surface) (func(), error) { a <- s; return func() {}, nil }
func (arrivals) SetStatus(string, bool)                     {}
func (arrivals) Leave()                                     {}

func Example() {
	// The agent's side, which "copane --listen" is.
	token, arrived := rand.Text(), make(arrivals)
	server, err := wire.Listen("0", wire.Options{Token: token, Join: func(wire.Peer) wire.Host { return arrived }})
	if err != nil {
		panic(err)
	}
	defer server.Close()

	// The application's side.
	gate := surfaces.NewGate(surfaces.Options{})
	ring := func(context.Context, *surfaces.Call) (any, error) { return "ding", nil }
	if _, err := gate.Mount(surfaces.Surface{ID: "bell", Actions: []surfaces.Action{{ID: "ring", Run: ring}}}); err != nil {
		panic(err)
	}
	client, err := wire.Connect(server.URL(), wire.Options{Token: token, Gate: gate})
	if err != nil {
		panic(err)
	}
	defer client.Close()

	bell := <-arrived
	sound, err := bell.Actions[0].Run(context.Background(), &surfaces.Call{})
	fmt.Printf("%s %s %v\n", bell.ID, sound, err)
	// Output: bell "ding" <nil>
}
