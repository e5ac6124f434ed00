package surfaces

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func deciding(d Decision, cards *[]Card) func(context.Context, Card) Decision {
	return func(_ context.Context, card Card) Decision {
		*cards = append(*cards, card)
		return d
	}
}

func TestEffectsDecideWhatAsks(t *testing.T) {
	for _, c := range []struct {
		effect        Effect
		confirm, asks bool
	}{
		{EffectView, true, false}, {EffectOpen, true, false}, {EffectEdit, false, false},
		{EffectEdit, true, true}, {"", true, true}, {EffectTransaction, false, true},
	} {
		r := newRig(t, Options{}, Action{ID: "act", Effect: c.effect, Confirm: c.confirm, Run: func(context.Context, *Call) (any, error) { return 1, nil }})
		if result := r.call("act", ``); c.asks {
			wantError(t, result, CodeApprovalRequired, "must be confirmed", "Nobody can be asked")
		} else {
			wantData(t, result, "1")
		}
	}
}

func TestADeclineCarriesTheNoteAndTheCardShowsTheParams(t *testing.T) {
	var cards []Card
	r := newRig(t, Options{Ask: deciding(Decision{Note: "not there"}, &cards)})
	result := r.call("note", `{"text":"a"}`)
	wantError(t, result, CodeDenied, "not there")
	if cards[0].Text != "{\n  \"text\": \"a\"\n}" || cards[0].Editable || result.Summary != "a" {
		t.Errorf("got %+v and %+v", cards, result)
	}
	r.wantRuns(0)
}

func TestTheUserIsNeitherJudgedNorAskedButIsValidated(t *testing.T) {
	r := newRig(t, Options{Judge: func(Intent) Verdict { return Verdict{Outcome: Deny, Reason: "never"} }},
		Action{ID: "who", Run: func(ctx context.Context, call *Call) (any, error) { return call.ByUser, call.Require(ctx, Proposal{}) }})
	wantData(t, r.DoAsUser(t.Context(), request("who", ``)), "true")
	wantError(t, r.DoAsUser(t.Context(), request("note", ``)), CodeInvalidParams)
	wantError(t, r.call("who", ``), CodeDenied, "never")
}

func TestApprovalIsVoidIfThingsChangedWhileTheCardWaited(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(r *rig, stopTurn func())
		code      string
	}{
		"turn stopped": {func(_ *rig, stop func()) { stop() }, CodeStopped},
		"unmounted":    {func(r *rig, _ func()) { r.unmount() }, CodeSurfaceNotMounted},
		"replaced":     {func(r *rig, _ func()) { r.mount(r.pad()) }, CodeSurfaceNotMounted},
	} {
		t.Run(name, func(t *testing.T) {
			turn, stop := context.WithCancel(t.Context())
			defer stop()
			var r *rig
			r = newRig(t, Options{Ask: func(context.Context, Card) Decision { c.meanwhile(r, stop); return Decision{Approve: true} }})
			req := request("note", `{"text":"a"}`)
			req.TurnID = r.BeginTurn(turn)
			wantError(t, r.Do(t.Context(), req), c.code)
			r.wantRuns(0)
		})
	}
}

func TestACardMayWaitForDays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, Options{Ask: func(context.Context, Card) Decision { <-time.After(72 * time.Hour); return Decision{Approve: true} }})
		wantData(t, r.call("note", `{"text":"a"}`), `{"text":"a"}`)
	})
}

func TestAGrantBindsSurfaceActionAndParamsOnceAndExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cards []Card
		r := newRig(t, Options{Ask: deciding(Decision{Approve: true}, &cards)})
		grant := func() Approval {
			approval, err := r.Grant("pad", "note", json.RawMessage(`{"text":"a","times":2}`))
			if err != nil {
				t.Fatal(err)
			}
			return approval
		}
		const same = `{"times":2,"text":"a"}`
		with := func(approval Approval, action, params string) Result {
			req := request(action, params)
			req.Approval = &approval
			return r.Do(t.Context(), req)
		}
		approval := grant()
		wantError(t, with(Approval{ID: "forged", ArgsHash: approval.ArgsHash}, "note", same), CodeApprovalRequired)
		wantError(t, with(Approval{ID: approval.ID, ArgsHash: strings.Repeat("0", 64)}, "note", same), CodeApprovalRequired)
		wantError(t, with(approval, "note", `{"text":"b","times":2}`), CodeApprovalRequired)
		wantError(t, with(approval, "look", same), CodeApprovalRequired)
		wantData(t, with(approval, "note", same), same)
		wantError(t, with(approval, "note", same), CodeApprovalRequired)

		approval = grant()
		<-time.After(grantLife)
		wantError(t, with(approval, "note", same), CodeApprovalRequired, "expired")

		approval = grant()
		r.mount(r.pad())
		wantError(t, with(approval, "note", same), CodeApprovalRequired)
		if r.wantRuns(1); len(cards) > 0 {
			t.Errorf("the user was asked %d times", len(cards))
		}
	})
}

func revisable() Action {
	return Action{ID: "say", Input: json.RawMessage(noteInput), Plan: func(_ context.Context, call *Call) (Plan, error) {
		var params struct{ Text string }
		err := call.Decode(&params)
		return Plan{
			Proposal: Proposal{Summary: "say " + params.Text, Text: params.Text},
			Run:      func(_ context.Context, call *Call) (any, error) { return []any{params.Text, call.Revised}, nil },
			Revise:   func(text string) (json.RawMessage, error) { return json.Marshal(map[string]string{"text": text}) },
		}, err
	}}
}

func judgeText(intent Intent) Verdict {
	if intent.Text == "forbidden" {
		return Verdict{Outcome: Deny, Reason: "a rule"}
	}
	return Verdict{Reason: "why", Rules: []string{"rule"}}
}

func TestARevisionIsValidatedPlannedAndJudgedWithoutASecondCard(t *testing.T) {
	var cards []Card
	revise := func(action, text string) Result {
		decision := Decision{Approve: true, Revision: &text, Note: "left out hunk 2"}
		return newRig(t, Options{Judge: judgeText, Ask: deciding(decision, &cards)}, revisable()).call(action, `{"text":"first"}`)
	}
	result := revise("say", "second")
	wantData(t, result, `["second",true]`)
	if len(cards) != 1 || !cards[0].Editable || cards[0].Rules[0] != "rule" || result.Note != "left out hunk 2" || result.Summary != "say second" {
		t.Errorf("got %+v and %+v", cards, result)
	}
	wantError(t, revise("say", ""), CodeInvalidParams, "revised")
	wantError(t, revise("say", "forbidden"), CodeDenied, "a rule")
	wantError(t, revise("note", "second"), CodeInvalidParams, "cannot be edited")
}

func TestRequireIsJudgedLikeACallOfItsOwn(t *testing.T) {
	var cards []Card
	r := newRig(t, Options{Judge: judgeText, Ask: deciding(Decision{Approve: true}, &cards)},
		Action{ID: "follow", Run: func(ctx context.Context, call *Call) (any, error) {
			if err := call.Require(ctx, Proposal{Text: "another host"}); err != nil {
				return nil, err
			}
			return nil, call.Require(ctx, Proposal{Text: "forbidden"})
		}})
	wantError(t, r.call("follow", ``), CodeDenied, "a rule")
	if len(cards) != 2 || cards[1].Text != "another host" || cards[0].ID == cards[1].ID {
		t.Errorf("got %+v", cards)
	}
}
