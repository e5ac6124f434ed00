package session_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/copane/copane/session"
)

type nowhere struct{}

func (nowhere) Save(map[int]session.Message, int) error { return nil }

// BenchmarkTenfoldMessages opens a conversation of 1,000 or 10,000 messages, sends a turn and saves it.
func BenchmarkTenfoldMessages(b *testing.B) {
	for i, name := range []string{"1x", "10x"} {
		var history []session.Message
		for len(history) < []int{1000, 10_000}[i] {
			id := fmt.Sprint("call-", len(history))
			history = append(history,
				session.Message{Role: session.User, Text: "why does the loop spin?"},
				session.Message{Role: session.Assistant, ToolCalls: []session.ToolCall{{ID: id, Name: "read_file", Args: json.RawMessage(`{"path":"loop.go"}`)}}},
				session.Message{Role: session.Tool, ToolResults: []session.ToolResult{{ID: id, Name: "read_file", Result: json.RawMessage(`"for {}"`)}}},
				session.Message{Role: session.Assistant, Text: "It never waits.", Usage: &session.Usage{Input: 100, Output: 5}},
			)
		}
		b.Run(name, func(b *testing.B) {
			options := session.Options{Runner: echo{}, CompactAt: 1 << 30, History: history, Store: nowhere{}}
			b.ReportAllocs()
			for b.Loop() {
				s := session.New(options)
				if err := s.Send(session.Message{Text: "and now?"}); err != nil {
					b.Fatal(err)
				}
				if status := s.Wait(); status.Last != session.Done || s.Flush() != nil {
					b.Fatalf("the turn ended with %+v", status)
				}
			}
		})
	}
}
