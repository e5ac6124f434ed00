package session

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func TestRepair(t *testing.T) {
	user, notice := Message{Role: User, Text: "hi"}, Message{Role: User, Notices: []string{"n"}}
	asks := Message{Role: Assistant, ToolCalls: []ToolCall{{ID: "a"}, {ID: "b"}}}
	answers := func(id string) Message { return Message{Role: Tool, ToolResults: []ToolResult{{ID: id}}} }
	for want, transcript := range map[string][]Message{
		"user:hi | assistant:(a)(b) | tool:a=ok;b=Interrupted; | user:hi": {user, asks, answers("a"), user},
		"user:hi | assistant:(a)(b) | tool:a=Interrupted;b=ok;+":          {user, asks, {Role: Assistant, Text: "x", Local: true}, notice, answers("b")},
		"user:hi | user:hi":                 {user, answers("orphan"), {Role: Assistant}, user},
		"user:hi | assistant:ok | user:hi+": {user, {Role: Assistant, Text: "ok"}, notice, user},
	} {
		if got := sketch(repair(transcript)); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestRepairPairsEveryCallInAnyTranscript(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	id := func() string { return fmt.Sprint(random.IntN(3)) }
	for range 2000 {
		var transcript []Message
		for range random.IntN(12) {
			m := []Message{
				{Role: User, Text: "u"}, {Role: User, Notices: []string{"n"}}, {Role: Assistant, Text: "a"}, {},
				{Role: Assistant, ToolCalls: []ToolCall{{ID: id()}, {ID: id()}}}, {Role: Tool, ToolResults: []ToolResult{{ID: id()}}},
			}[random.IntN(6)]
			m.Local = random.IntN(8) == 0
			transcript = append(transcript, m)
		}
		before := sketch(transcript)
		repaired := repair(transcript)
		var open []ToolCall
		for _, m := range append(repaired, Message{}) {
			paired := len(m.ToolResults) == len(open) && !m.Local
			for i := 0; paired && i < len(open); i++ {
				paired = m.ToolResults[i].ID == open[i].ID
			}
			if !paired || sketch(transcript) != before {
				t.Fatalf("%s\nbecame\n%s", before, sketch(repaired))
			}
			open = m.ToolCalls
		}
	}
}
