package session

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/copane/copane/reference"
)

type overflow int

func (overflow) Error() string        { return "Too long." }
func (overflow) Is(err error) bool    { return err == ErrOverflow }
func (o overflow) ContextWindow() int { return int(o) }

// A narrow model refuses any request of more bytes than its window, as one with a vocabulary of bytes does.
type narrow struct {
	window    int
	summarise step
	replies   []step
	summaries []string // the prompts
}

func (n *narrow) Run(ctx context.Context, request Request, emit func(Delta)) (Reply, error) {
	if request.Instructions == summaryInstructions {
		n.summaries = append(n.summaries, request.Messages[0].Text)
	}
	switch {
	case 4*estimate(request.Messages...) > n.window:
		return Reply{}, overflow(n.window)
	case request.Instructions == summaryInstructions:
		return n.summarise(ctx, emit)
	}
	next := n.replies[0]
	n.replies = n.replies[1:]
	return next(ctx, emit)
}

func longHistory(exchanges int) []Message {
	var history []Message
	for i := range exchanges {
		history = append(history, Message{Role: User, Text: fmt.Sprintf("question %d", i)},
			Message{Role: Assistant, ToolCalls: []ToolCall{{ID: "c", Name: "count", Args: []byte("{}")}}},
			Message{Role: Tool, ToolResults: []ToolResult{{ID: "c", Name: "count", Result: []byte(`"` + strings.Repeat("x", 3000) + `"`)}}},
			Message{Role: Assistant, Text: fmt.Sprintf("answer %d", i)})
	}
	return history
}

func compacting(t *testing.T, options Options, history []Message, model *narrow) *harness {
	options.History = history
	h := newHarness(t, options)
	h.SetRunner(model)
	return h
}

func TestAHistoryFarPastTheWindowIsSummarisedInParts(t *testing.T) {
	model := &narrow{window: 8000, summarise: says("notes"), replies: []step{says("ok")}}
	h := compacting(t, Options{}, longHistory(200), model)
	status := h.turn("next", Done)
	h.sees("user:notes | user:next | assistant:ok")
	all := strings.Join(model.summaries, "\n")
	if len(model.summaries) > maxParts+maxRefusals || !strings.Contains(all, "question 0\n") || !strings.Contains(model.summaries[len(model.summaries)-1], "answer 199") {
		t.Errorf("%d requests:\n%s", len(model.summaries), all)
	}
	if h.Len() != 803 || h.At(0).Text != "question 0" || status.Window != 8000 {
		t.Errorf("%d messages, status %+v", h.Len(), status)
	}
}

func TestCompactionInTheMiddleOfATurnKeepsTheRequestAndThePairs(t *testing.T) {
	flood, count := calls(StopToolUse, "flood"), calls(StopToolUse, "count")
	model := &narrow{window: 1 << 30, summarise: says("steps 1 and 2 are done"), replies: []step{flood, count, count, says("finished")}}
	h := compacting(t, Options{CompactAt: 10_250}, nil, model)
	h.turn("do all five steps", Done)
	messages := h.Request().Messages
	if len(model.summaries) != 1 || !messages[0].Summary || !strings.Contains(messages[0].Text, "steps 1 and 2") || !strings.HasSuffix(messages[0].Text, "do all five steps") {
		t.Fatalf("%d summaries; %s", len(model.summaries), sketch(messages))
	}
	if got := sketch(messages[1:]); got != "assistant:(c0) | tool:c0=ok; | assistant:(c0) | tool:c0=ok; | assistant:finished" || h.counted() != 2 {
		t.Errorf("counted %d, then %s", h.counted(), got)
	}
}

func TestWhatWasPointedAtIsFoldedLast(t *testing.T) {
	point := func(id, value string) []reference.Reference {
		return []reference.Reference{{Pointer: reference.Pointer{Kind: "file", ID: id}, Value: &value}}
	}
	history := longHistory(10)
	history[0].References, history[4].References, history[8].References = point("huge", strings.Repeat("h", 90_000)), point("a", "old"), point("a", "new")
	h := compacting(t, Options{}, history, &narrow{window: 1 << 30, summarise: says("notes")})
	if err := h.Compact(""); err != nil {
		t.Fatal(err)
	}
	h.ends(Done)
	summary := h.Request().Messages[0]
	if len(summary.References) != 1 || *summary.References[0].Value != "new" || !strings.HasSuffix(summary.Text, "file/huge") {
		t.Errorf("got %+v", summary)
	}
	if err := h.Compact(""); !errors.Is(err, errNothingToCompact) {
		t.Errorf("a second compaction gave %v", err)
	}
}

func TestCompactionThatFailsOrFreesNothingEndsPlainly(t *testing.T) {
	for want, summarise := range map[string]step{
		"server down": fails("", errors.New("server down")), "empty summary": says(" "),
		"no shorter": says(strings.Repeat("y", 7000)), "Too long.": fails("", overflow(0)),
	} {
		model := &narrow{window: 6000, summarise: summarise}
		h := compacting(t, Options{}, longHistory(2), model)
		before := sketch(h.Request().Messages)
		status := h.turn("next", Failed)
		h.sees(before)
		if _, why, _ := strings.Cut(status.Error, "as it was"); !strings.Contains(why, want) || status.Unsent == nil || len(model.summaries) > maxRefusals+1 {
			t.Errorf("%s: %d tries, status %+v", want, len(model.summaries), status)
		}
	}
}

func TestAMessageTooLargeByItselfIsGivenBackWhole(t *testing.T) {
	model := &narrow{window: 6000, summarise: says("notes"), replies: []step{says("ok")}}
	h := compacting(t, Options{}, longHistory(1), model)
	huge := strings.Repeat("z", 9000)
	if status := h.turn(huge, Failed); status.Unsent.Text != huge {
		t.Errorf("status %+v", status)
	}
	h.turn("shorter", Done)
	h.sees("user:notes | user:shorter | assistant:ok")
}

func TestAutomaticCompactionDoesNotRepeatWhenItCannotHelp(t *testing.T) {
	count := calls(StopToolUse, "count")
	model := &narrow{window: 1 << 30, summarise: fails("", errors.New("no")), replies: []step{count, count, count, says("ok")}}
	h := compacting(t, Options{CompactAt: 4000}, longHistory(8), model)
	if h.turn("go", Done); len(model.summaries) != 1 {
		t.Errorf("%d tries", len(model.summaries))
	}
}

func TestASummaryMadeForALargerWindowIsCutDown(t *testing.T) {
	for _, byHand := range []bool{false, true} {
		history := []Message{{Role: User, Text: "look"}, {
			Role: User, Summary: true, Covers: 1, Text: strings.Repeat("n", 30_000),
			Attachments: []Attachment{{ID: "a1", Name: "big.txt", Text: strings.Repeat("b", 60_000)}},
		}}
		h := compacting(t, Options{NoAutoCompact: byHand}, history, &narrow{window: 12_000, replies: []step{says("ok")}})
		h.SetRunner(roomFor{h.runner, 3000})
		if byHand {
			h.turn("hi", Failed)
			if err := h.Compact(""); err != nil {
				t.Fatal(err)
			}
			h.ends(Done)
		}
		h.turn("hi", Done)
		if summary := h.Request().Messages[0]; !strings.Contains(summary.Text, "big.txt") || len(h.At(1).Attachments) != 1 {
			t.Errorf("got %.200s", summary.Text)
		}
	}
}

// roomFor names the window in tokens of four bytes when its runner overflows.
type roomFor struct {
	Runner
	tokens int
}

func (r roomFor) Run(ctx context.Context, request Request, emit func(Delta)) (Reply, error) {
	reply, err := r.Runner.Run(ctx, request, emit)
	if errors.Is(err, ErrOverflow) {
		err = overflow(r.tokens)
	}
	return reply, err
}

func TestAHugeMessageLeftUnansweredByAKillIsFolded(t *testing.T) {
	model := &narrow{window: 6000, summarise: says("notes"), replies: []step{says("ok")}}
	h := compacting(t, Options{}, []Message{{Role: User, Text: strings.Repeat("z", 9000)}}, model)
	h.turn("hello?", Done)
	h.sees("user:notes | user:hello? | assistant:ok")
}

func TestNothingIsCompactedForAMessageThatCanNeverFit(t *testing.T) {
	model := &narrow{window: 6000, summarise: says("notes")}
	h := compacting(t, Options{}, longHistory(1), model)
	before := sketch(h.Request().Messages)
	for range 2 { // the window is known the second time
		if status := h.turn(strings.Repeat("z", 30_000), Failed); status.Unsent == nil || len(model.summaries) > 0 {
			t.Errorf("%d summaries, status %+v", len(model.summaries), status)
		}
		h.sees(before)
	}
}
