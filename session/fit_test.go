package session

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// A small model takes requests of up to so many bytes, and meets a larger one with tooLarge.
type small struct {
	bytes     int
	tooLarge  step
	replies   []step
	taken     []Request
	summaries int
}

func (s *small) Run(ctx context.Context, request Request, emit func(Delta)) (Reply, error) {
	switch {
	case 4*estimate(request.Messages...) > s.bytes:
		return s.tooLarge(ctx, emit)
	case request.Instructions == summaryInstructions:
		s.summaries++
		return says("notes")(ctx, emit)
	}
	next := s.replies[0]
	s.replies, s.taken = s.replies[1:], append(s.taken, request)
	return next(ctx, emit)
}

func (s *small) lastTaken() string { return string(mustJSON(s.taken[len(s.taken)-1].Messages)) }

func mustJSON(messages []Message) []byte {
	data, _ := json.Marshal(messages)
	return data
}

// awaiting is a session whose history ends with results that the model has not seen.
func awaiting(t *testing.T, options Options, model *small, window int, history []Message) *harness {
	options.History = history
	h := newHarness(t, options)
	h.SetRunner(model)
	h.SetWindow(window)
	if err := h.Retry(); err != nil {
		t.Fatal(err)
	}
	return h
}

func lines(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, `line %04d of the file\n`, i)
	}
	return text.String()
}

func TestASmallFileIsSeenWholeInAWindowThatTheToolsNearlyFill(t *testing.T) {
	model := &small{bytes: 1 << 20, replies: []step{says("ok")}}
	h := awaiting(t, Options{Instructions: strings.Repeat("rule", 3200)}, model, 4096, exchange("", lines(75)))
	if h.ends(Done); !strings.Contains(model.lastTaken(), lines(75)) || model.summaries != 0 {
		t.Errorf("%d summaries, then %s", model.summaries, model.lastTaken())
	}
}

func TestAnUnseenResultIsClippedAndNeverSummarised(t *testing.T) {
	cuts := func(_ context.Context, emit func(Delta)) (Reply, error) {
		emit(Delta{Text: "a guess"})
		return Reply{Stop: StopEnd, Window: 2000, PromptCut: true}, nil
	}
	for name, c := range map[string]struct {
		window   int
		tooLarge step
	}{
		"known window":     {2000, fails("", fmt.Errorf("it was sent whole"))},
		"named window":     {0, fails("", overflow(2000))},
		"unnamed window":   {0, fails("", overflow(0))},
		"wrong window":     {100_000, fails("", overflow(0))},
		"unknown wording":  {0, fails("", ErrRefused)},
		"cut without word": {0, cuts},
	} {
		t.Run(name, func(t *testing.T) {
			model := &small{bytes: 8000, tooLarge: c.tooLarge, replies: []step{says("ok"), says("more")}}
			h := awaiting(t, Options{}, model, c.window, append(longHistory(1), exchange("", lines(800))...))
			h.ends(Done)
			sent := model.lastTaken()
			for _, want := range []string{lines(100), `line 0799 of the file`, "characters are left out here", "notes"} {
				if !strings.Contains(sent, want) {
					t.Fatalf("%.40q is not in %s", want, sent)
				}
			}
			kept := h.Request().Messages
			if string(mustJSON(kept[1:3])) != string(mustJSON(model.taken[0].Messages[1:])) || sketch(kept[3:]) != "assistant:ok" {
				t.Errorf("what was sent is not what is kept: %s", sketch(kept))
			}
			if !h.warned[clippedWarning] || model.summaries != 1 {
				t.Errorf("%d summaries, told %v", model.summaries, h.warned)
			}
		})
	}
}

func TestALongHistoryRefusedInUnknownWordsIsCompactedAndNothingWithheld(t *testing.T) {
	model := &small{bytes: 9000, tooLarge: fails("", ErrRefused), replies: []step{says("ok")}}
	h := awaiting(t, Options{}, model, 0, append(longHistory(2), exchange("", lines(150))...))
	if h.ends(Done); !strings.Contains(model.lastTaken(), lines(150)) || !h.Request().Messages[0].Summary {
		t.Errorf("sent %s", model.lastTaken())
	}
}

func TestASmallerRequestThatIsRefusedTooChangesNothing(t *testing.T) {
	h, _ := censored(t, "taboo", append(longHistory(2), exchange("", "taboo "+lines(400))...), says("notes"), says("ok"))
	h.turn("next", Done)
	result := h.At(10)
	if h.Request().Messages[0].Summary || !result.Withheld || strings.Contains(result.ToolResults[0].Text(), "Clipped") {
		t.Errorf("got %s", sketch(h.Request().Messages))
	}
}

func TestTheResultOfACallTooLargeToKeepIsQuoted(t *testing.T) {
	model := &small{bytes: 8000, tooLarge: fails("", overflow(2000)), replies: []step{says("ok")}}
	h := awaiting(t, Options{}, model, 0, exchange(lines(500), lines(60)))
	if h.ends(Done); !strings.Contains(model.lastTaken(), strings.TrimSuffix(lines(60), `\n`)) {
		t.Errorf("sent %s", model.lastTaken())
	}
}

func TestAReplyToACutMessageIsNoSuccess(t *testing.T) {
	model := &small{bytes: 8000, tooLarge: func(_ context.Context, emit func(Delta)) (Reply, error) {
		emit(Delta{Text: "a guess"})
		return Reply{Window: 2000, PromptCut: true, ToolCalls: []ToolCall{{ID: "c", Name: "count"}}}, nil
	}}
	h := newHarness(t, Options{})
	h.SetRunner(model)
	status := h.turn(lines(800), Failed)
	if h.sees(""); status.Unsent == nil || status.Window != 2000 || h.counted() != 0 || h.At(1).Text != "a guess" {
		t.Errorf("status %+v", status)
	}
}

func TestANoticeNeverAltersAMessageThatWasSent(t *testing.T) {
	var h *harness
	noticed := func(next step) step {
		return func(ctx context.Context, emit func(Delta)) (Reply, error) {
			h.Notice("a job ended")
			return next(ctx, emit)
		}
	}
	h = newHarness(t, Options{}, noticed(calls(StopToolUse, "count")), noticed(says("ok")), says("yes"))
	h.turn("go", Done)
	h.turn("more", Done)
	h.sees("user:go | assistant:(c0) | tool:c0=ok;+ | assistant:ok | user:more+ | assistant:yes")
}
