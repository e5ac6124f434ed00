package session

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

const (
	withheldText    = "[Withheld: the server refused a request that held this.]"
	withheldResult  = `"The call is over, but its output is withheld: the server refused a request that held it. Do not ask for the same output again."`
	withheldWarning = "The server refused the request, and took it without what came after the model's last reply, such as a tool's output. " +
		"That stays here, but the model is only told that it is missing. The server's answer was: "
)

// afterRefusal asks again without what the server has never taken, lest one
// bad result end the conversation. Only if that is the cure is it left out for good.
func (t *turn) afterRefusal(ctx context.Context, refusal error) (Reply, error) {
	t.mu.Lock()
	rounds, answered := t.suspects()
	t.mu.Unlock()
	for _, suspects := range rounds {
		reply, err := t.stream(ctx, t.requestWithout(suspects))
		if err == nil || t.draft >= 0 {
			t.change(func() {
				for _, i := range suspects {
					t.transcript.edit(i, func(m *Message) { m.Withheld = true })
				}
			})
			t.Warn(withheldWarning + refusal.Error())
			return reply, err
		}
		if !errors.Is(err, ErrRefused) {
			return reply, err
		}
	}
	if answered {
		refusal = fmt.Errorf("%w If something earlier in the conversation is the cause, try /compact, or fork from before it", refusal)
	}
	return Reply{}, refusal
}

// suspects returns the sets of messages to try without: those after the last
// whole reply, then that reply's calls too. What the user has just said is
// never one, as the turn would go on against their word. The caller holds mu.
func (t *turn) suspects() (rounds [][]int, answered bool) {
	var since []int
	substantial, covered := false, 0
	summary := t.transcript.summary()
	if summary >= 0 {
		covered = t.transcript.messages[summary].Covers
	}
	waiting, reply := t.waitingFrom(), -1
	for i := len(t.transcript.messages) - 1; i >= covered && reply < 0; i-- {
		switch m := t.transcript.messages[i]; {
		case m.Local:
		case m.Role == Assistant && !m.Partial && (m.Error == "" || len(m.ToolCalls) > 0):
			reply = i
		case m.Withheld, m.Summary && (i != summary || len(m.References)+len(m.Attachments) == 0), i >= waiting && isSaid(m):
		default:
			since, substantial = append(since, i), substantial || m.Role != Assistant || m.Text != ""
		}
	}
	if substantial {
		rounds = append(rounds, since)
	}
	if reply >= 0 && len(t.transcript.messages[reply].ToolCalls) > 0 && !t.transcript.messages[reply].Withheld {
		rounds = append(rounds, append(slices.Clone(since), reply))
	}
	return rounds, reply >= 0 || summary >= 0
}

// withheld returns what a request holds in place of the message.
func (m Message) withheld() Message {
	m.References, m.Attachments, m.Screen, m.Reasoning, m.Extra = nil, nil, nil, "", nil
	if m.Summary {
		m.Text += "\n\nWhat was pointed at or attached is no longer shown."
	} else if m.Text != "" || m.Role == User && len(m.Notices) == 0 {
		m.Text = withheldText
	}
	if m.Error != "" {
		m.Error = withheldText
	}
	if len(m.Notices) > 0 {
		m.Notices = []string{withheldText}
	}
	m.ToolCalls, m.ToolResults = slices.Clone(m.ToolCalls), slices.Clone(m.ToolResults)
	for i, call := range m.ToolCalls {
		m.ToolCalls[i] = ToolCall{ID: call.ID, Name: call.Name, Args: json.RawMessage("{}")}
	}
	for i, result := range m.ToolResults {
		m.ToolResults[i] = ToolResult{ID: result.ID, Name: result.Name, Code: result.Code, Note: result.Note, Result: json.RawMessage(withheldResult)}
		if result.Error != "" {
			m.ToolResults[i].Error, m.ToolResults[i].Result = withheldText, nil
		}
	}
	return m
}
