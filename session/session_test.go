package session

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/copane/copane/surfaces"
)

func (h *harness) wantCards(want string) {
	h.t.Helper()
	synctest.Wait()
	var actions []string
	for _, card := range h.Cards() {
		actions = append(actions, card.Action)
	}
	if got := strings.Join(actions, " "); got != want {
		h.t.Fatalf("the cards are %q, want %q", got, want)
	}
}

func TestAPostedCardWaitsBehindAllThatHoldsUpACall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t, Options{}, calls(StopToolUse, "guarded"))
		h.Post(surfaces.Card{ID: "p", Intent: surfaces.Intent{Action: "idea"}}, func(d surfaces.Decision) {
			h.Notice(d.Note) // which needs the session's lock
		})
		h.send("go")
		h.wantCards("guarded idea")
		if !h.Posted("p") || h.Posted(h.Cards()[0].ID) {
			t.Error("Posted has them mixed up")
		}
		h.Stop()
		h.wantCards("idea")

		ctx, withdraw := context.WithCancel(t.Context())
		go func() { _, _ = h.AskQuestion(ctx, Question{Text: "which?"}) }()
		h.wantCards("")
		withdraw()
		h.wantCards("idea")

		before := h.Len()
		h.Decide("p", surfaces.Decision{Note: "first"})
		h.Decide("p", surfaces.Decision{Note: "second"})
		h.wantCards("")
		if h.Len() != before+1 || h.At(before).Notices[0] != "first" {
			t.Errorf("it was not decided once: %s", sketch(h.Request().Messages))
		}
	})
}

func TestCloseEndsTheTurnAndWithdrawsWhatOthersAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t, Options{}, holds("so far", nil))
		h.send("go")
		decided, answered := make(chan surfaces.Decision, 1), make(chan error, 1)
		go func() { decided <- h.Ask(t.Context(), surfaces.Card{Intent: surfaces.Intent{Action: "theirs"}}) }()
		go func() {
			_, err := h.AskQuestion(t.Context(), Question{Text: "which?"})
			answered <- err
		}()
		h.wantCards("theirs")
		h.Close()
		if status := h.Status(); status.Running || status.Last != Stopped || (<-decided).Approve {
			t.Errorf("the card was approved, or the status is %+v", status)
		}
		refusal, ok := errors.AsType[*surfaces.Error](<-answered)
		if !ok || refusal.Code != surfaces.CodeSurfaceNotMounted {
			t.Errorf("the question ended with %v", refusal)
		}
		h.wantCards("")
		if asked, waits := h.Question(); waits {
			t.Errorf("%+v still waits", asked)
		}
	})
}

func TestRunTurnGivesTheLastReplyOrStopsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var h *harness
		withRows := func(ctx context.Context, emit func(Delta)) (Reply, error) {
			defer h.Track("peer", "count", nil)
			defer h.Notice("later")
			return says("the report")(ctx, emit)
		}
		h = newHarness(t, Options{}, calls(StopToolUse, "count"), withRows, holds("so far", nil))
		first, cancel := context.WithCancel(t.Context())
		defer cancel()
		if reply, status, err := h.RunTurn(first, Message{Text: "go"}); reply != "the report" || status.Last != Done {
			t.Errorf("got %q, %+v, %v", reply, status, err)
		}

		second, stop := context.WithCancel(t.Context())
		go func() {
			defer stop()
			cancel() // the end of an earlier turn's context is nothing to this one
			synctest.Wait()
			if _, _, err := h.RunTurn(second, Message{Text: "too"}); !errors.Is(err, ErrBusy) {
				t.Errorf("got %v", err)
			}
		}()
		if reply, status, err := h.RunTurn(second, Message{Text: "on"}); reply != "so far" || status.Last != Stopped {
			t.Errorf("got %q, %+v, %v", reply, status, err)
		}
	})
}

func TestATurnThatIsNotReadyAsksNoModel(t *testing.T) {
	h := newHarness(t, Options{Ready: func(context.Context) error { return errors.New("no server") }}, says("ok"))
	if status := h.turn("go", Failed); status.Error != "no server" || len(h.requests) > 0 {
		t.Errorf("got %+v after %d requests", status, len(h.requests))
	}
}

func TestAnOutsideCallThatOutlastsItsConversationIsAskedAndShownInTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first, next := newHarness(t, Options{}), newHarness(t, Options{})
		var current atomic.Pointer[Session]
		gate := surfaces.NewGate(surfaces.Options{})
		moveTo := func(h *harness) {
			current.Store(h.Session)
			gate.Follow(h.options.Gate)
		}
		moveTo(first)
		request := surfaces.Request{Surface: "test", Action: "guarded", Caller: "peer", Identity: surfaces.Peer}
		go DoIn(t.Context(), current.Load, gate, request)
		first.wantCards("guarded")
		moveTo(next)
		first.Close()
		next.wantCards("guarded")
		next.Decide(next.Cards()[0].ID, surfaces.Decision{Approve: true})
		next.wantCards("")
		if first.counted() != 0 || next.counted() != 1 || next.Len() != 1 {
			t.Fatalf("it ran %d and %d times, with %d rows", first.counted(), next.counted(), next.Len())
		}
		if m := next.At(0); m.Caller != "peer" || m.Partial || m.ToolResults[0].Error != "" {
			t.Errorf("got %+v", m)
		}
		next.sees("")
	})
}

func TestAnOutsideCallsRowGetsTheEndOfItsBackgroundWork(t *testing.T) {
	h := newHarness(t, Options{})
	h.Do(t.Context(), h.options.Gate, surfaces.Request{Surface: "oui", Action: "describe"})
	result := h.Do(t.Context(), h.options.Gate, surfaces.Request{Surface: "test", Action: "job"})
	h.job <- errors.New("exit 1")
	if final := <-result.Final; final.Error == nil || h.Len() != 1 || h.At(0).ToolResults[0].Error != "exit 1" {
		t.Errorf("got %v, and the first of %d rows is %+v", final.Error, h.Len(), h.At(0))
	}
}
