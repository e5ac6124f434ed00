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

// afterRefusal retries a refused request, so that one bad result does not end the conversation. The refusal may be an
// unrecognised overflow, so smaller requests come first. Only then are the messages that the server has never accepted
// left out.
func (t *turn) afterRefusal(ctx context.Context, refusal error) (Reply, error) {
	trials := t.smallerRequests(ctx)
	t.mu.Lock()
	rounds, answered := t.suspects()
	t.mu.Unlock()
	for _, suspects := range rounds {
		trials = append(trials, trial{withheld: suspects})
	}
	for _, change := range trials {
		reply, err := t.try(ctx, change)
		taken := err == nil || t.draft >= 0
		if taken && len(change.withheld) > 0 {
			t.Warn(withheldWarning + refusal.Error())
		}
		if taken || !errors.Is(err, ErrRefused) && !errors.Is(err, ErrOverflow) {
			return reply, err
		}
	}
	if answered {
		refusal = fmt.Errorf("%w If something earlier in the conversation is the cause, try /compact, or fork from before it", refusal)
	}
	return Reply{}, refusal
}

// smallerRequests returns the changes to try: the older messages summarised, then the newest results clipped too.
func (t *turn) smallerRequests(ctx context.Context) (trials []trial) {
	t.mu.Lock()
	mayCompact := !t.options.NoAutoCompact && !t.keepsHistory()
	t.mu.Unlock()
	var summarised trial
	if mayCompact {
		if summary, err := t.summarise(ctx, 0, minCompacted, ""); err == nil {
			summarised.summary = &summary
			trials = append(trials, summarised)
		}
	}
	for _, size := range halves(t.longestUnseen(), smallResult/2) {
		trials = append(trials, trial{summary: summarised.summary, clipTo: size})
	}
	return trials
}

// suspects returns the sets of messages to try without: those after the last whole reply, then that reply's calls too.
// The user's latest messages are never left out, as the turn would then ignore them. The caller holds mu.
func (t *turn) suspects() (rounds [][]int, answered bool) {
	var since []int
	substantial := false
	summary, covered := t.transcript.summary(), t.transcript.covered()
	waiting, reply := t.waitingFrom(), -1
	for i := len(t.transcript.messages) - 1; i >= covered && reply < 0; i-- {
		switch m := t.transcript.messages[i]; {
		case m.Local:
		case m.Role == Assistant && !m.Partial && (m.Error == "" || len(m.ToolCalls) > 0):
			reply = i
		case m.Withheld, m.Summary && (i != summary || len(m.References)+len(m.Attachments) == 0), i >= waiting && isDialogue(m):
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
