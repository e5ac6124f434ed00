package session

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
)

// A censor refuses every request that holds its word.
type censor struct {
	word  string
	next  Runner
	asked int
}

func (c *censor) Run(ctx context.Context, request Request, emit func(Delta)) (Reply, error) {
	c.asked++
	if sent, _ := json.Marshal(request.Messages); strings.Contains(string(sent), c.word) {
		return Reply{}, ErrRefused
	}
	return c.next.Run(ctx, request, emit)
}

func censored(t *testing.T, word string, history []Message, script ...step) (*harness, *censor) {
	h := newHarness(t, Options{History: history}, script...)
	model := &censor{word: word, next: h}
	h.SetRunner(model)
	return h, model
}

func exchange(args, result string) []Message {
	return []Message{
		{Role: User, Text: "go"},
		{Role: Assistant, ToolCalls: []ToolCall{{ID: "c", Name: "count", Args: []byte(`{"a":"` + args + `"}`)}}},
		{Role: Tool, ToolResults: []ToolResult{{ID: "c", Name: "count", Result: []byte(`"` + result + `"`)}}},
	}
}

func TestARefusedResultIsWithheldAndTheTurnGoesOn(t *testing.T) {
	h, model := censored(t, "counted", nil, calls(StopToolUse, "count"), says("without it"), says("still here"))
	h.turn("go", Done)
	h.turn("more", Done)
	h.sees("user:go | assistant:(c0) | tool:c0=ok; | assistant:without it | user:more | assistant:still here")
	if kept := h.At(2); !kept.Withheld || kept.ToolResults[0].Text() != "counted" || h.counted() != 1 || model.asked != 4 {
		t.Errorf("%d requests, counted %d, kept %+v", model.asked, h.counted(), kept)
	}
	if note := h.At(4); !note.Local || !strings.HasPrefix(note.Text, withheldWarning) {
		t.Errorf("the user was told %+v", note)
	}
}

func TestNothingThatTheServerNeverTookCanEndAConversation(t *testing.T) {
	stopped := Message{Role: Assistant, Partial: true}
	for name, history := range map[string][]Message{
		"result":       append(exchange("", "taboo"), Message{Role: Assistant, Error: "refused: taboo"}),
		"arguments":    exchange("taboo", ""),
		"stopped text": {{Role: User, Text: "taboo"}, stopped},
		"killed file":  {{Role: User, Attachments: []Attachment{{ID: "a", Text: "taboo"}}}},
		"partial":      {{Role: User, Text: "go"}, {Role: Assistant, Text: "taboo", Partial: true}},
		"notice":       {{Role: User, Notices: []string{"taboo"}}},
		"summary":      {{Role: User, Text: "go"}, {Role: User, Text: "notes", Summary: true, Covers: 1, Attachments: []Attachment{{ID: "a", Text: "taboo"}}}},
	} {
		t.Run(name, func(t *testing.T) {
			h, model := censored(t, "taboo", history, says("one"), says("two"))
			h.turn("next", Done)
			model.asked = 0
			if h.turn("again", Done); model.asked != 1 || !strings.Contains(sketch(h.Request().Messages), "user:next") {
				t.Errorf("%d requests for %s", model.asked, sketch(h.Request().Messages))
			}
		})
	}
}

func TestARefusedMessageIsGivenBackAndNothingIsWithheld(t *testing.T) {
	h, model := censored(t, "taboo", exchange("", "fine"))
	if status := h.turn("taboo", Failed); status.Unsent == nil || model.asked != 3 || h.At(1).Withheld || h.At(2).Withheld {
		t.Errorf("%d requests, status %+v", model.asked, status)
	}
}

func TestCompactingLeavesBehindAnOldResultThatIsNowRefused(t *testing.T) {
	history := append(exchange("", strings.Repeat("taboo ", 99)), Message{Role: Assistant, Text: strings.Repeat("read ", 40)})
	h, _ := censored(t, "taboo", history, says("notes"), says("ok"))
	if status := h.turn("next", Failed); !strings.Contains(status.Error, "/compact") {
		t.Errorf("status %+v", status)
	}
	if err := h.Compact(""); err != nil {
		t.Fatal(err)
	}
	h.ends(Done)
	h.turn("next", Done)
	h.sees("user:notes | user:next | assistant:ok")
}
