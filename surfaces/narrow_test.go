package surfaces_test

import (
	"context"
	"strings"
	"testing"

	"github.com/copane/copane/surfaces"
)

func TestANarrowedGateHidesWhatItDoesNotOffer(t *testing.T) {
	whole := surfaces.NewGate(surfaces.Options{})
	part := whole.Narrow(func(_, action string) bool { return action == "look" })
	run := func(context.Context, *surfaces.Call) (any, error) { return "ran", nil }
	state := []surfaces.Observation{{ID: "state", Value: func() any { return "held" }}}
	for _, s := range []surfaces.Surface{
		{ID: "shelf", Actions: []surfaces.Action{{ID: "look", Run: run}, {ID: "burn", Tool: true, Run: run}}},
		{ID: "vault", Actions: []surfaces.Action{{ID: "open", Run: run}}, Observations: state},
	} {
		if _, err := whole.Mount(s); err != nil {
			t.Fatal(err)
		}
	}
	turn := whole.BeginTurn(t.Context())
	do := func(gate *surfaces.Gate, surface, action, params string) surfaces.Result {
		return gate.Do(t.Context(), surfaces.Request{Surface: surface, Action: action, Params: []byte(params), TurnID: turn})
	}
	if do(part, "shelf", "look", "").Error != nil || do(whole, "shelf", "burn", "").Error != nil {
		t.Error("an action on offer did not run")
	}
	if do(part, "shelf", "burn", "").Error == nil || do(part, "oui", "read", `{"surface":"vault","observation":"state"}`).Error == nil {
		t.Error("something hidden was reached")
	}
	if len(part.Tools()) != len(whole.Tools())-1 || strings.Contains(part.Index(), "vault") || len(part.Snapshot(1000)) > 0 {
		t.Errorf("something hidden is listed: %v %s", part.Tools(), part.Index())
	}
}
