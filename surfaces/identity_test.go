package surfaces_test

import (
	"context"
	"testing"

	"github.com/copane/copane/surfaces"
)

func TestOnlyARequestWithoutALabelIsTakenForTheOwnAgents(t *testing.T) {
	var judged, ran surfaces.Identity
	gate := surfaces.NewGate(surfaces.Options{Judge: func(intent surfaces.Intent) surfaces.Verdict {
		judged = intent.Identity
		return surfaces.Verdict{Outcome: surfaces.Allow}
	}})
	_, err := gate.Mount(surfaces.Surface{ID: "pane", Actions: []surfaces.Action{{
		ID: "act", Run: func(_ context.Context, call *surfaces.Call) (any, error) {
			ran = call.Identity
			return nil, nil
		},
	}}})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		label       string
		given, want surfaces.Identity
	}{{"", "", surfaces.OwnAgent}, {"own", "", ""}, {"", surfaces.Peer, surfaces.Peer}, {"own", "other", "other"}} {
		result := gate.Do(t.Context(), surfaces.Request{Surface: "pane", Action: "act", Caller: c.label, Identity: c.given})
		if result.Error != nil || judged != c.want || ran != c.want {
			t.Errorf("%+v: judged as %q and ran as %q: %v", c, judged, ran, result.Error)
		}
	}
}
