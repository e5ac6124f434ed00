package surfaces_test

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/copane/copane/surfaces"
)

func Example() {
	gate := surfaces.NewGate(surfaces.Options{
		Ask: func(_ context.Context, card surfaces.Card) surfaces.Decision {
			fmt.Println("approve?", card.Title)
			return surfaces.Decision{Approve: true}
		},
	})
	var lamp struct {
		On bool `json:"on"`
	}
	unmount, err := gate.Mount(surfaces.Surface{
		ID: "lamp",
		Actions: []surfaces.Action{{
			ID: "switch_lamp", Title: "Switch the lamp", Tool: true, Confirm: true,
			Input: json.RawMessage(`{"type":"object","properties":{"on":{"type":"boolean"}},"required":["on"]}`),
			Run:   func(_ context.Context, call *surfaces.Call) (any, error) { return "done", call.Decode(&lamp) },
		}},
		Observations: []surfaces.Observation{{ID: "state", Value: func() any { return lamp }}},
	})
	if err != nil {
		panic(err)
	}
	defer unmount()

	request, _ := gate.RequestFor("switch_lamp", json.RawMessage(`{"on":true}`))
	result := gate.Do(context.Background(), request)
	fmt.Printf("%s %s\n", result.Data, result.Changes[0].Value)
	// Output:
	// approve? Switch the lamp
	// "done" {"on":true}
}
