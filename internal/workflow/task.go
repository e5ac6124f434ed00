package workflow

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
)

const maxBadAnswers = 5

var errBadAnswers = errors.New("its answers did not fit the schema")

// An outcome is how a task ended. It is a value, never an error.
type outcome struct {
	status    Status
	value     json.RawMessage
	reason    string
	retryable bool
}

func outcomeOf(ctx context.Context, err error) outcome {
	var turn *TurnError
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, errBadAnswers):
		return outcome{status: Unanswered, reason: cause.Error()}
	case errors.As(cause, new(deadlineError)):
		return outcome{status: TimedOut, reason: cause.Error()}
	case cause != nil, errors.Is(err, context.Canceled):
		return outcome{status: Cancelled, reason: "it was stopped"}
	case errors.As(err, &turn) && turn.Blocked:
		return outcome{status: Blocked, reason: turn.Reason}
	}
	return outcome{status: Failed, reason: err.Error(), retryable: turn != nil && turn.Retryable}
}

// A task is an agent's work from a prompt to its answer, over as many turns as
// nudges and messages take. One with no prompt only deals with messages.
type task struct {
	*participant
	prompt, stage, label string
	schema               schema
	nudge                bool
	abort                context.CancelCauseFunc

	mu     sync.Mutex // tools are called from the host's goroutines
	over   bool
	answer json.RawMessage
	bad    int
}

func (t *task) queue(ctx context.Context, l limit) outcome {
	ctx, release := l.bound(ctx)
	defer release()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	switch err := t.run.router.acquire(ctx, t.participant, cancel); {
	case errors.Is(err, errStopped):
		return outcome{status: Cancelled, reason: fmt.Sprintf("agent %s has stopped: open one with another key", t.name())}
	case err != nil:
		return outcomeOf(ctx, err)
	}
	return t.perform(ctx)
}

// perform runs the task on an agent that the caller has acquired, and releases the agent.
func (t *task) perform(ctx context.Context) outcome {
	r := t.run
	ctx, t.abort = context.WithCancelCause(ctx)
	defer t.abort(nil)
	before := r.agentState(t.agent)
	finish := r.startOperation(operation{Kind: "turn", Key: t.name(), Stage: t.stage, Label: t.label,
		Model: t.agent.spec.Model, Conversation: before.Conversation})
	t.show("started", func(s *AgentState) {
		s.Status, s.Stage, s.Label, s.Started, s.Ended = Running, t.stage, oneLine(t.label), time.Now(), time.Time{}
	})
	err := t.converse(ctx)
	t.mu.Lock()
	t.over = true
	o := outcome{status: Answered, value: t.answer}
	t.mu.Unlock()
	switch {
	case o.value != nil: // whatever happened after it was given
	case err != nil:
		o = outcomeOf(ctx, err)
	case t.prompt != "":
		o = outcome{status: Unanswered, reason: "it ended its turn with no answer"}
	}
	finish(o.status, add(r.agentState(t.agent).Usage, before.Usage, -1))
	t.show(strings.TrimSuffix(string(o.status)+": "+o.reason, ": "), func(s *AgentState) {
		s.Status, s.Reason, s.Ended = o.status, oneLine(o.reason), time.Now()
	})
	r.router.release(t.participant, err != nil || o.status != Answered)
	return o
}

func (t *task) show(text string, change func(*AgentState)) {
	t.run.update(oneLine("agent "+t.name()+": "+text), func(s *Snapshot) { change(&s.Agents[t.agent.index]) })
}

func (t *task) converse(ctx context.Context) error {
	router := &t.run.router
	prompt, own := t.prompt, t.prompt != "" // own: the turn is on the task, and so its text may be the answer
	if t.schema.given() {
		prompt += "\n\n" + t.answerInstruction()
	}
	for {
		unread, replied := router.collect(t.participant)
		own = own || replied && t.prompt != ""
		if prompt+unread != "" {
			if err := t.turn(ctx, strings.TrimSpace(prompt+"\n\n"+unread), own); err != nil {
				return err
			}
		}
		pendingWork := router.pendingWork(t.participant)
		prompt, own = pendingWork.reminder, false
		switch {
		case pendingWork.unread || pendingWork.reminder != "":
		case pendingWork.awaited != "":
			t.show("waiting for "+pendingWork.awaited, func(s *AgentState) { s.Status = Waiting })
			if err := router.awaitMessage(ctx, t.participant); err != nil {
				return err
			}
			t.show("resumed", func(s *AgentState) { s.Status = Running })
		case t.answered() || !t.nudge:
			return nil
		default:
			prompt, own, t.nudge = "You ended your turn with no answer. "+t.answerInstruction(), true, false
		}
	}
}

func (t *task) answerInstruction() string {
	if !t.schema.given() {
		return "Reply with your answer now."
	}
	return fmt.Sprintf("A program reads your answer. Give it by calling %s with {\"answer\": ...}, where the answer fits this JSON Schema:\n%s", SubmitTool, t.schema.source)
}

func (t *task) answered() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.answer != nil
}

func (t *task) turn(ctx context.Context, prompt string, own bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	turn := Turn{Prompt: prompt}
	if t.schema.given() {
		turn.Tools = append(turn.Tools, Tool{SubmitTool, "Submit your final answer. It is checked against the schema.", t.submitInput(), t.submit})
	}
	if peers := t.run.router.peers(t.participant); peers != "" {
		turn.Tools = append(turn.Tools, t.messageTool(peers))
	}
	text, err := t.run.turn(ctx, t.agent, turn)
	if err != nil {
		return err
	}
	if own && !t.schema.given() && strings.TrimSpace(text) != "" && !t.run.router.isAsking(t.participant) {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.answer = quote(text)
	}
	return nil
}

// submitInput wraps the schema in an object. Definitions move out with the root that references start from.
func (t *task) submitInput() json.RawMessage {
	var inner map[string]json.RawMessage
	_ = json.Unmarshal(t.schema.source, &inner) // it was made from a dict
	outer := map[string]any{"type": "object", "required": []string{"answer"}, "properties": map[string]any{"answer": t.schema.source}}
	for _, name := range []string{"$defs", "definitions"} {
		if inner[name] != nil {
			outer[name] = inner[name]
		}
	}
	input, _ := json.Marshal(outer)
	return input
}

func (t *task) submit(params json.RawMessage) (string, error) {
	if awaitingReply := t.run.router.awaitingReply(t.participant); awaitingReply != "" {
		return "", fmt.Errorf("you owe %s a reply: send it with %s, and then submit", awaitingReply, MessageTool)
	}
	answer, err := t.readAnswer(params)
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.over:
		return "", errors.New("no answer is wanted now")
	case t.answer != nil:
		return "", errors.New("your answer was already accepted: end your turn")
	case err != nil:
		t.bad++
		if t.bad >= maxBadAnswers {
			t.abort(fmt.Errorf("%w, %d times: %w", errBadAnswers, t.bad, err))
		}
		return "", fmt.Errorf("the answer does not fit the schema (%w): correct it, and call %s again", err, SubmitTool)
	}
	t.answer = answer
	return "Accepted. End your turn now.", nil
}

func (t *task) readAnswer(params json.RawMessage) (json.RawMessage, error) {
	var given struct{ Answer json.RawMessage }
	const shape = `the params must be {"answer": ...}`
	if err := decodeParams(params, &given); err != nil {
		return nil, fmt.Errorf("%s: %w", shape, err)
	}
	if given.Answer == nil {
		return nil, errors.New(shape)
	}
	err := t.schema.check(given.Answer)
	// Models often send a nested value as a string of JSON.
	var text string
	if err != nil && json.Unmarshal(given.Answer, &text) == nil && t.schema.check(json.RawMessage(text)) == nil {
		return json.RawMessage(text), nil
	}
	return given.Answer, err
}

// decodeParams refuses a param that v has no field for.
func decodeParams[T any](params json.RawMessage, v *T) error {
	decoder := json.NewDecoder(bytes.NewReader(params))
	decoder.DisallowUnknownFields()
	return decoder.Decode(v)
}

func (t *task) messageTool(peers string) Tool {
	const input = `{"type":"object","required":["to","text"],"properties":{"to":{"type":"string"},"text":{"type":"string"},` +
		`"ask":{"type":"boolean","description":"Wait for a reply, which comes after you end your turn"}}}`
	description := "Send a message, or the reply to a question. You can write to:" + peers
	return Tool{MessageTool, description, json.RawMessage(input), func(params json.RawMessage) (string, error) {
		var m struct {
			To, Text string
			Ask      bool
		}
		const shape = `the params must be {"to": "name", "text": "...", "ask": false}`
		if err := decodeParams(params, &m); err != nil {
			return "", fmt.Errorf("%s: %w", shape, err)
		}
		if strings.TrimSpace(m.Text) == "" {
			return "", errors.New(shape)
		}
		t.mu.Lock()
		over := t.over
		t.mu.Unlock()
		if over {
			return "", errNoTask()
		}
		if err := t.run.router.send(t.participant, m.To, m.Text, m.Ask); err != nil {
			return "", err
		}
		if m.Ask {
			return "Sent. End your turn now: the reply comes as your next message.", nil
		}
		return "Sent.", nil
	}}
}

func errNoTask() error { return errors.New("no-operation: you have no task now, so send nothing") }
