package session

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/copane/copane/internal/text/units"
)

const (
	// reserve is the most room kept free in a window, for the reply and the next results.
	reserve = 21_000
	// keptMessages is how many of the newest messages stay word for word, if they fit.
	keptMessages = 6
	// minCompacted is the least, in tokens, that is worth an automatic summary.
	minCompacted = 400
	imageTokens  = 1600
)

var (
	errNothingToCompact = errors.New("there is nothing to compact")
	errOwnHistory       = errors.New("this agent keeps its own history and compacts it by itself; /new starts afresh")
)

// keepsHistory reports whether the runner is an agent that does. The caller holds mu.
func (s *Session) keepsHistory() bool {
	_, keeps := s.runner.(interface{ KeepsHistory() })
	return keeps
}

// SetWindow says how many tokens the present model takes. Zero means unknown:
// the session then compacts only when a request is refused as too large.
func (s *Session) SetWindow(tokens int) {
	s.change(func() { s.status.Window, s.compactAbove = tokens, 0 })
}

// Compact replaces the history, in requests only, with a summary by the model.
// It counts as a turn. focus, if any, says what matters most.
func (s *Session) Compact(focus string) error {
	return s.begin(func(t *turn) error {
		t.state = compactOnly
		if s.keepsHistory() {
			return errOwnHistory
		}
		at := s.transcript.summary()
		mayShrink := at >= 0 && s.status.Last == Failed
		if !mayShrink && !slices.ContainsFunc(s.transcript.live(len(s.transcript.messages)), isDialogue) {
			return errNothingToCompact
		}
		return nil
	}, func(t *turn, ctx context.Context) string {
		if err := t.compact(ctx, 0, 0, focus); err != nil {
			return fmt.Sprintf("The conversation was not compacted, and is as it was: %v", err)
		}
		return ""
	})
}

func isDialogue(m Message) bool { return !m.Local && !m.Summary && !m.IsNotice() }

// summary returns the index of the summary in force, or -1.
func (t *transcript) summary() int {
	for i, m := range slices.Backward(t.messages) {
		if m.Summary && !m.Local && m.Covers >= 0 && m.Covers <= i {
			return i
		}
	}
	return -1
}

// covered returns how many messages the summary in force stands for.
func (t *transcript) covered() int {
	if at := t.summary(); at >= 0 {
		return t.messages[at].Covers
	}
	return 0
}

// live returns what requests are made of: the summary in force, then what it
// does not cover, up to the index end.
func (t *transcript) live(end int) []Message {
	at := t.summary()
	if at < 0 {
		return t.messages[:end]
	}
	rest := slices.DeleteFunc(slices.Clone(t.messages[t.messages[at].Covers:end]), func(m Message) bool { return m.Summary })
	return append([]Message{t.messages[at]}, rest...)
}

func (t *transcript) request() []Message { return repair(t.live(len(t.messages))) }

// size estimates the tokens of the next request: by the server's last count
// and what has come since, or by characters where that says more.
func (t *transcript) size(overhead int) int {
	counted := 0
	for _, m := range slices.Backward(t.messages[t.summary()+1:]) {
		if m.Usage != nil && !m.Local {
			return max(counted+m.Usage.Input+m.Usage.Output, overhead+estimate(t.live(len(t.messages))...))
		}
		counted += estimate(m)
	}
	return overhead + estimate(t.live(len(t.messages))...)
}

func estimate(messages ...Message) int {
	const framing, bytesPerToken = 40, 4
	size := 0
	for _, m := range messages {
		if m.Local {
			continue
		}
		size += framing + len(m.Text) + len(m.Error)
		for _, ref := range m.References {
			size += framing + len(valueOf(ref))
		}
		for _, file := range m.Attachments {
			size += framing + fileTokens(file)*bytesPerToken
		}
		for _, pane := range m.Screen {
			size += framing + len(pane.Value)
		}
		for _, notice := range m.Notices {
			size += len(notice)
		}
		for _, call := range m.ToolCalls {
			size += framing + len(call.Args)
		}
		for _, result := range m.ToolResults {
			size += framing + len(result.Result) + len(result.Error)
			for _, pane := range result.Changes {
				size += framing + len(pane.Value)
			}
		}
	}
	return size / bytesPerToken
}

func fileTokens(file Attachment) int {
	if file.Text == "" && len(file.Data) > 0 {
		return imageTokens
	}
	return units.Tokens(file.Text)
}

// overhead estimates what every request holds besides its messages.
func (s *Session) overhead() int {
	tokens := units.Tokens(s.options.Instructions)
	for _, tool := range s.options.Gate.Tools() {
		tokens += units.Tokens(tool.Name + tool.Description + string(tool.Parameters))
	}
	return tokens
}

// threshold is the size at which to compact, or 0 if none is known. The caller holds mu.
func (s *Session) threshold() int {
	window, at := s.status.Window, s.options.CompactAt
	if byWindow := window - min(window/4, reserve); window > 0 && (at == 0 || byWindow < at) {
		return byWindow
	}
	return at
}

// compactIfDue never fails the turn: the request may yet fit. After any attempt
// the history must grow before the next, so that it cannot loop.
func (t *turn) compactIfDue(ctx context.Context) {
	overhead := t.overhead()
	t.mu.Lock()
	threshold := t.threshold()
	due := !t.options.NoAutoCompact && !t.keepsHistory() && threshold > 0 && t.transcript.size(overhead) > max(threshold, t.compactAbove)
	t.mu.Unlock()
	if !due {
		return
	}
	err := t.compact(ctx, keptMessages, minCompacted, "")
	if errors.Is(err, errNothingToCompact) {
		return // no model was asked, and the newest results can be summarised once they have been seen
	}
	if err != nil && ctx.Err() == nil {
		t.Warn(fmt.Sprintf("The conversation is near the model's limit, but was not compacted: %v", err))
	}
	t.change(func() { t.compactAbove = t.transcript.size(overhead) + threshold/8 })
}

// compact summarises all but the newest keep messages, unless that is under least tokens.
func (t *turn) compact(ctx context.Context, keep, least int, focus string) error {
	summary, err := t.summarise(ctx, keep, least, focus)
	if err != nil {
		return err
	}
	overhead := t.overhead()
	t.changeAndTell(Event{Compacted: true}, func() {
		t.transcript.add(summary)
		t.status.count(summary.Usage)
		t.status.Usage = Usage{Input: t.transcript.size(overhead)}
	})
	return nil
}

func (t *turn) summarise(ctx context.Context, keep, least int, focus string) (Message, error) {
	overhead := t.overhead()
	var job compaction
	t.change(func() {
		t.status.Activity = Activity{Phase: PhaseCompacting}
		before := t.transcript.size(overhead)
		job = compaction{runner: t.runner, focus: focus, window: t.status.Window, room: max(before-overhead, 0)}
		if threshold := t.threshold(); threshold > 0 {
			job.room = min(job.room, max(threshold-overhead, 0))
		}
		if t.asked >= 0 && job.window > 0 && estimate(t.transcript.messages[t.asked]) > job.window {
			return // nothing can make room for it, so the history is not given up
		}
		job.covers = t.cut(keep, job.room/4, t.keptFrom(job.room))
		if job.covers > 0 {
			job.messages = repair(t.transcript.live(job.covers))
			job.request = t.coveredRequest(job.covers)
			if _, unseen := t.transcript.unseen(); unseen >= 0 && unseen < job.covers && t.state != compactOnly {
				job.quote(t.transcript.messages[unseen])
			}
		} else if at := t.transcript.summary(); at >= 0 && keep == 0 {
			// The summary itself may be too large, such as one made for a larger window.
			job.covers = t.transcript.messages[at].Covers
			job.messages = repair(t.transcript.live(job.covers))
		}
	})
	if len(job.messages) == 0 || estimate(job.messages...) < least || job.holdsOnlyItsRequest() {
		return Message{}, errNothingToCompact
	}
	summary, err := job.run(ctx, t.relay)
	switch {
	case err != nil:
		return Message{}, err
	case estimate(summary) < estimate(job.messages...):
		return summary, nil
	case !slices.ContainsFunc(job.messages, isDialogue):
		return Message{}, errNothingToCompact
	}
	return Message{}, errors.New("the summary was no shorter than what it stood for")
}

// keptFrom returns the index from which messages may not be summarised: what the user has just said, and results that
// the model has not seen, with their calls. If those calls alone would fill the room, they are summarised, and the
// summary quotes the results. The caller holds mu.
func (t *turn) keptFrom(room int) int {
	waiting := t.waitingFrom()
	reply, results := t.transcript.unseen()
	if reply < 0 || t.state == compactOnly {
		return waiting
	}
	besides := estimate(t.transcript.messages[reply:waiting]...) - estimate(t.transcript.messages[results])
	if besides > max(room/2, minCompacted) {
		return waiting
	}
	return reply
}

// cut returns the index from which messages are kept, or 0 if nothing new would be summarised. What is kept never
// starts with a result, and holds all from the index waiting on. The caller holds mu.
func (t *turn) cut(keep, budget, waiting int) int {
	messages, from := t.transcript.messages, t.transcript.covered()
	cut := len(messages)
	for i, kept := len(messages)-1, 0; i >= from; i-- {
		m := messages[i]
		if !isDialogue(m) {
			continue
		}
		kept, budget = kept+1, budget-estimate(m)
		if i < waiting && (kept > keep || budget < 0) {
			break
		}
		if m.Role != Tool {
			cut = i
		}
	}
	if !slices.ContainsFunc(messages[from:cut], isDialogue) {
		return 0
	}
	return cut
}

// coveredRequest returns the running turn's user message, if it lies before the cut.
func (t *turn) coveredRequest(cut int) string {
	for i, m := range slices.Backward(t.transcript.messages) {
		if m.Role == User && isDialogue(m) {
			if i < cut && t.state != compactOnly {
				return m.Text
			}
			break
		}
	}
	return ""
}
