package session

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/copane/copane/surfaces"
)

func TestCallsRunEvenWhenTheReplyEndsWithAPlainStop(t *testing.T) {
	h := newHarness(t, Options{}, calls(StopEnd, "count", "nonsense", "count"), says("done"))
	h.turn("go", Done)
	results := h.At(2).ToolResults
	if h.counted() != 2 || !strings.Contains(results[1].Error, "count") {
		t.Errorf("counted %d; results %+v", h.counted(), results)
	}
	if len(results[0].Changes) != 0 || string(results[2].Changes[0].Value) != "2" {
		t.Errorf("only the last report of an observation should stay: %+v", results)
	}
	if screen := h.At(0).Screen; len(screen) != 1 || string(screen[0].Value) != "0" {
		t.Errorf("the message should carry the panes as they were: %+v", screen)
	}
}

func TestTheSameCallIDInTwoRepliesRunsTwice(t *testing.T) {
	h := newHarness(t, Options{}, calls(StopToolUse, "count"), calls(StopToolUse, "count"), says("done"))
	h.turn("go", Done)
	h.sees("user:go | assistant:(c0) | tool:c0=ok; | assistant:(c0) | tool:c0=ok; | assistant:done")
}

func TestACutReplyRunsNothing(t *testing.T) {
	h := newHarness(t, Options{}, calls(StopLength, "count"), fails("half a th", errors.New("cut")))
	h.turn("a", Failed)
	h.turn("b", Failed)
	h.sees("user:a | assistant:(c0)! | tool:c0=Not run; | user:b | assistant:half a th~!")
	if h.counted() != 0 {
		t.Error("a call ran")
	}
}

func TestMalformedArgumentsDoNotRun(t *testing.T) {
	h := newHarness(t, Options{}, func(context.Context, func(Delta)) (Reply, error) {
		return Reply{ToolCalls: []ToolCall{{ID: "x", Name: "count", Args: []byte("{}"), Malformed: `{"path":`}}}, nil
	}, says("sorry"))
	h.turn("go", Done)
	h.sees("user:go | assistant:(x) | tool:x=Not run; | assistant:sorry")
}

func TestAMessageThatTheModelNeverSawIsGivenBack(t *testing.T) {
	h := newHarness(t, Options{}, fails("", errors.New("server down")), says(""), says("hello"))
	if status := h.turn("hi", Failed); status.Unsent.Text != "hi" || h.At(1).Error != "server down" {
		t.Errorf("status %+v, entry %+v", status, h.At(1))
	}
	h.sees("")
	if status := h.turn("hi", Failed); status.Error != emptyReply {
		t.Errorf("got %q", status.Error)
	}
	if err := h.Retry(); err != nil {
		t.Fatal(err)
	}
	h.ends(Done)
	h.sees("user:hi | assistant:hello")
}

func TestRetryRunsNoCallTwice(t *testing.T) {
	h := newHarness(t, Options{}, calls(StopToolUse, "count"), fails("so", errors.New("cut")), says("so there"))
	h.turn("go", Failed)
	if err := h.Retry(); err != nil {
		t.Fatal(err)
	}
	h.ends(Done)
	h.sees("user:go | assistant:(c0) | tool:c0=ok; | assistant:so there")
}

func TestARetryThatFailsKeepsTheEarlierReply(t *testing.T) {
	h := newHarness(t, Options{}, says("first"), fails("", errors.New("down")), fails("sec", errors.New("cut")))
	h.turn("go", Done)
	for range 2 {
		if err := h.Retry(); err != nil {
			t.Fatal(err)
		}
		if h.ends(Failed).Unsent != nil {
			t.Error("an answered message was given back")
		}
		h.sees("user:go | assistant:first")
	}
}

func TestALongResultIsClippedBehindANotice(t *testing.T) {
	h := newHarness(t, Options{}, calls(StopToolUse, "flood"), says("done"))
	h.turn("go", Done)
	notice, rest, _ := strings.Cut(h.At(2).ToolResults[0].Text(), "\n")
	if !strings.Contains(notice, "30000 characters") || rest != strings.Repeat("é", resultLimit)+"…" {
		t.Errorf("notice %q, then %d bytes", notice, len(rest))
	}
}

func TestStopKeepsTheTextAndANoteTakesNoDelta(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t, Options{}, holds("so far", nil))
		h.send("go")
		synctest.Wait()
		if err := h.Send(Message{Text: "more"}); !errors.Is(err, ErrBusy) {
			t.Errorf("got %v", err)
		}
		h.Note("aside")
		h.Stop()
		h.ends(Stopped)
		h.sees("user:go | assistant:so far~")
	})
}

func TestStopWithdrawsTheCardAndALateApprovalRunsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t, Options{}, calls(StopToolUse, "guarded", "count"))
		h.send("go")
		synctest.Wait()
		card := h.Cards()[0]
		h.Stop()
		h.Decide(card.ID, surfaces.Decision{Approve: true})
		h.ends(Stopped)
		synctest.Wait()
		if results := h.At(2).ToolResults; h.counted() != 0 || len(h.Cards()) != 0 || results[0].Error == "" || results[1].Code != surfaces.CodeStopped {
			t.Errorf("counted %d, cards %v, results %+v", h.counted(), h.Cards(), results)
		}
	})
}

func TestADeclinedCallDoesNotStopTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t, Options{}, calls(StopToolUse, "guarded", "guarded"), says("done"))
		h.send("go")
		for _, approve := range []bool{false, true} {
			synctest.Wait()
			h.Decide(h.Cards()[0].ID, surfaces.Decision{Approve: approve})
		}
		h.ends(Done)
		h.sees("user:go | assistant:(c0)(c1) | tool:c0=declined;c1=ok; | assistant:done")
	})
}

func TestTheStepBudgetAsksOrEnds(t *testing.T) {
	loop := calls(StopToolUse, "count")
	h := newHarness(t, Options{MaxSteps: 2, Unattended: true}, loop, loop, loop)
	if status := h.turn("go", Stopped); h.counted() != 2 || !strings.Contains(status.Error, "2 steps") {
		t.Errorf("counted %d, status %+v", h.counted(), status)
	}
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t, Options{MaxSteps: 2}, loop, loop, loop, loop, loop)
		h.send("go")
		for _, approve := range []bool{true, false} {
			synctest.Wait()
			h.Decide(h.Cards()[0].ID, surfaces.Decision{Approve: approve})
		}
		if h.ends(Stopped); h.counted() != 4 {
			t.Errorf("counted %d", h.counted())
		}
	})
}

func TestSteeringReachesTheRunningTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		h := newHarness(t, Options{}, holds("one", release), says("two"))
		h.send("go")
		synctest.Wait()
		kept, withdrawn := h.Steer(Message{Text: "left"}), h.Steer(Message{Text: "right"})
		withdrawn.Withdraw()
		close(release)
		h.ends(Done)
		h.sees("user:go | assistant:one | user:left | assistant:two")
		if !kept.Delivered() || kept.Withdraw() || withdrawn.Delivered() {
			t.Error("the handles disagree with the transcript")
		}
	})
}

func TestBackgroundWorkThatFailsIsAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t, Options{}, calls(StopToolUse, "job"), says("started it"), says("I see"))
		h.turn("go", Done)
		h.job <- errors.New("exit 1")
		synctest.Wait()
		h.turn("and?", Done)
		notices := h.requests[2].Messages[4].Notices
		if h.At(2).ToolResults[0].Background != BackgroundFailed || len(notices) != 1 || !strings.Contains(notices[0], "exit 1\nlast words") {
			t.Errorf("result %+v, notices %q", h.At(2).ToolResults, notices)
		}
	})
}

func TestAFailedSaveIsShownAndTheNextWritesAllOfIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t, Options{}, holds("so far", nil))
		defer h.Close()
		h.diskFull = true
		h.send("go")
		synctest.Wait()
		if h.Flush() == nil || h.Status().SaveError == nil {
			t.Error("the failure was swallowed")
		}
		h.diskFull = false
		if h.Flush() != nil || h.Status().SaveError != nil || sketch(h.saved) != "user:go | assistant:so far~" {
			t.Errorf("status %+v, saved %s", h.Status(), sketch(h.saved))
		}
	})
}

func TestThePanesRideOnlyWithTheUsersOwnMessages(t *testing.T) {
	h := newHarness(t, Options{Caller: "helper"}, says("ok"))
	if h.turn("go", Done); len(h.At(0).Screen) > 0 {
		t.Errorf("got %+v", h.At(0).Screen)
	}
}
