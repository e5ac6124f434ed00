package surfaces

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
)

// hiding is a filter that knows one secret.
type hiding string

func (h hiding) Mask(text string, _ ...string) string {
	return strings.ReplaceAll(text, string(h), "[masked]")
}
func (hiding) HoldsMask(text string) bool { return strings.Contains(text, "[masked]") }

func always(outcome Outcome) func(Intent) Verdict {
	return func(Intent) Verdict { return Verdict{Outcome: outcome} }
}

func following(t *testing.T, other *rig) *rig {
	follower := &rig{Gate: NewGate(Options{}), t: t}
	follower.Follow(other.Gate)
	return follower
}

func TestAFollowerHasTheJudgeMaskAndMountsOfTheGateThatItFollows(t *testing.T) {
	first := newRig(t, Options{Judge: always(Allow), Filter: hiding("red")})
	second := newRig(t, Options{Judge: always(Deny), Filter: hiding("blue")})
	first.mount(Surface{ID: "extra", Actions: []Action{{ID: "more", Run: nothing}}})
	follower := following(t, first)
	wantData(t, follower.call("note", `{"text":"red blue"}`), `{"text":"[masked] blue"}`)
	if !strings.Contains(follower.Index(), "extra") {
		t.Errorf("a mount is missing from %s", follower.Index())
	}

	follower.Follow(second.Gate)
	wantError(t, follower.call("note", `{"text":"a"}`), CodeDenied)
	wantError(t, follower.Do(t.Context(), Request{Surface: "extra", Action: "more"}), CodeSurfaceNotMounted)
	if got := follower.Mask("red blue"); got != "red [masked]" {
		t.Error(got)
	}
	first.wantRuns(1)
	second.wantRuns(0)
}

func TestAFollowersWatchersHearOfTheChangeAndOfTheNextGate(t *testing.T) {
	first, second := newRig(t, Options{}), newRig(t, Options{})
	follower := following(t, first)
	changes, stop := follower.Watch()
	defer stop()
	for i, change := range []func(){first.Changed, func() { follower.Follow(second.Gate) }, second.unmount} {
		change()
		select {
		case <-changes:
		default:
			t.Errorf("change %d was not heard", i)
		}
	}
}

func TestAFollowersTurnsAndAnswersLastThroughAChange(t *testing.T) {
	first, second := newRig(t, Options{}), newRig(t, Options{})
	follower := following(t, first)
	turn, end := context.WithCancel(t.Context())
	defer end()
	turnID := follower.BeginTurn(turn)
	look := func(id, text string) Result {
		r := request("look", `{"text":"`+text+`"}`)
		r.ID, r.TurnID = id, turnID
		return follower.Do(t.Context(), r)
	}
	wantData(t, look("1", "before"), `{"text":"before"}`)
	follower.Follow(second.Gate)
	wantData(t, look("1", "repeated"), `{"text":"before"}`)
	wantData(t, look("2", "after"), `{"text":"after"}`)
	end()
	wantError(t, look("3", "late"), CodeStopped)
	first.wantRuns(1)
	second.wantRuns(1)
}

func TestACallThatWaitsAcrossAChangeIsAskedOnceMoreInTheNextGate(t *testing.T) {
	// The first card is withdrawn, or approved too late. The second is approved or declined.
	for _, c := range [][2]bool{{false, true}, {false, false}, {true, true}, {true, false}} {
		synctest.Test(t, func(t *testing.T) {
			answer, asked := make(chan Decision), []Card{}
			first := newRig(t, Options{Ask: func(context.Context, Card) Decision { return <-answer }})
			second := newRig(t, Options{Ask: deciding(Decision{Approve: c[1]}, &asked)})
			follower, result := following(t, first), make(chan Result)
			go func() { result <- follower.call("note", `{"text":"a"}`) }()
			synctest.Wait()
			follower.Follow(second.Gate)
			answer <- Decision{Approve: c[0]}
			if got := <-result; c[1] {
				wantData(t, got, `{"text":"a"}`)
				second.wantRuns(1)
			} else {
				wantError(t, got, CodeDenied)
				second.wantRuns(0)
			}
			first.wantRuns(0)
			if len(asked) != 1 {
				t.Errorf("%v: the next gate asked %d times", c, len(asked))
			}
		})
	}
}

func TestOnlyAHandlerThatSaysItDidNothingIsCalledAgainAfterAChange(t *testing.T) {
	unrun := &Error{Code: CodeSurfaceNotMounted, Message: "closing"}
	for outcome, want := range map[error]string{nil: "first", errors.New("it broke"): "first", unrun: "first second"} {
		var ran []string
		var follower *rig
		second := newRig(t, Options{}, Action{ID: "work", Run: func(context.Context, *Call) (any, error) {
			ran = append(ran, "second")
			return nil, outcome
		}})
		follower = following(t, newRig(t, Options{}, Action{ID: "work", Run: func(context.Context, *Call) (any, error) {
			ran = append(ran, "first")
			follower.Follow(second.Gate)
			return nil, outcome
		}}))
		result := follower.call("work", `{}`)
		if strings.Join(ran, " ") != want || (result.Error == nil) != (outcome == nil) {
			t.Errorf("%v: ran in %v, with %v", outcome, ran, result.Error)
		}
	}
}

func TestANarrowedFollowerFollowsToo(t *testing.T) {
	var asked []Card
	first := newRig(t, Options{Judge: always(Deny)})
	second := newRig(t, Options{Ask: deciding(Decision{Approve: true}, &asked)})
	follower := following(t, first)
	part := &rig{Gate: follower.Narrow(func(_, action string) bool { return action == "note" }), t: t}
	note := request("note", `{"text":"a"}`)
	note.TurnID = part.BeginTurn(t.Context())
	wantError(t, part.Do(t.Context(), note), CodeDenied)

	follower.Follow(second.Gate)
	wantData(t, part.Do(t.Context(), note), `{"text":"a"}`)
	if hidden := part.call("look", `{"text":"a"}`); hidden.Error == nil || len(asked) != 1 {
		t.Errorf("a hidden action gave %v, and the cards are %v", hidden.Error, asked)
	}
	second.wantRuns(1)
}
