package policy

import (
	"strings"
	"testing"

	"github.com/copane/copane/surfaces"
)

func TestAnUnknownIdentityIsRefusedInEveryMode(t *testing.T) {
	p := with(t, sample(t), All, "action *")
	for identity, want := range map[surfaces.Identity]surfaces.Outcome{
		surfaces.OwnAgent: allow, surfaces.Peer: allow, "": deny, "flow/maker": deny,
	} {
		got := p.Judge(surfaces.Intent{Caller: "flow/maker", Identity: identity, Effect: surfaces.EffectView})
		if got.Outcome != want || want == deny && !strings.Contains(got.Reason, "identity") {
			t.Errorf("%q: got %+v", identity, got)
		}
	}
}

func TestAGrantStandsInForAnAllowRuleOnly(t *testing.T) {
	ws := sample(t)
	for _, c := range []struct {
		mode    Mode
		rules   []string
		confirm bool
		want    surfaces.Outcome
	}{
		{Ask, nil, false, allow},
		{Ask, []string{"fetch one.test"}, true, ask},
		{Ask, []string{"action functions.*"}, true, allow},
		{All, []string{"!fetch one.test"}, true, deny},
		{Plan, nil, false, deny},
	} {
		got := with(t, ws, c.mode, c.rules...).Judge(surfaces.Intent{
			Identity: surfaces.OwnAgent, Surface: "functions", Action: "post", Confirm: c.confirm,
			Proposal: surfaces.Proposal{Granted: []surfaces.Need{{Access: surfaces.AccessFetch, Target: "https://one.test/"}}},
		})
		if got.Outcome != c.want {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}
