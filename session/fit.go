package session

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/copane/copane/internal/text/truncate"
)

const (
	// smallResult is a size in characters that only an overflow clips further, as the room for it is an estimate.
	smallResult = 2000
	// minResult is the size in characters below which a clipped result is of no use.
	minResult = 250

	clippedWarning = "A tool's output did not fit in the model's window, so its middle was left out. " +
		"The model was told, and can ask for the rest in parts."
)

// errPromptCut is the overflow of a server that does not refuse, but answers from a part of the prompt.
type errPromptCut struct{ window int }

func (e errPromptCut) Error() string {
	return fmt.Sprintf("The server reads at most %d tokens, and answered without seeing the whole conversation.", e.window)
}
func (errPromptCut) Is(target error) bool { return target == ErrOverflow }
func (e errPromptCut) ContextWindow() int { return e.window }

// A trial is a change that makes a request smaller. It joins the transcript only if the server accepts the request.
type trial struct {
	summary  *Message
	clipTo   int   // characters of each result that the model has not seen; zero keeps them whole
	withheld []int // indexes of messages
}

// apply reports whether it clipped anything.
func (c trial) apply(t *transcript, unseen int) (clipped bool) {
	if c.clipTo > 0 && t.longestResult(unseen) > c.clipTo {
		t.edit(unseen, func(m *Message) { *m = m.clipped(c.clipTo) })
		clipped = true
	}
	for _, i := range c.withheld {
		t.edit(i, func(m *Message) { m.Withheld = true })
	}
	if c.summary != nil {
		t.add(*c.summary)
	}
	return clipped
}

// try asks for one reply with the change made, and keeps the change if the reply begins.
func (t *turn) try(ctx context.Context, change trial) (Reply, error) {
	t.mu.Lock()
	asked := t.asked
	_, unseen := t.transcript.unseen()
	changed := t.transcript
	if change.summary != nil || change.clipTo > 0 || len(change.withheld) > 0 {
		changed = transcript{messages: slices.Clone(changed.messages), versions: slices.Clone(changed.versions)}
		change.apply(&changed, unseen)
	}
	messages := changed.request()
	t.sent = len(t.transcript.messages)
	t.mu.Unlock()

	reply, err := t.stream(ctx, t.requestOf(messages))
	if err == nil && reply.PromptCut {
		t.setAside(reply, asked)
		return Reply{}, errPromptCut{reply.Window}
	}
	if err != nil && t.draft < 0 {
		return reply, err
	}
	var clipped bool
	t.changeAndTell(Event{Compacted: change.summary != nil}, func() {
		clipped = change.apply(&t.transcript, unseen)
		if change.summary != nil {
			t.status.count(change.summary.Usage)
		}
	})
	if clipped {
		t.Warn(clippedWarning)
	}
	return reply, err
}

// setAside leaves a reply on screen, but out of the conversation, so that it can be asked for again.
func (t *turn) setAside(reply Reply, asked int) {
	t.change(func() {
		if t.draft >= 0 {
			t.transcript.edit(t.draft, func(m *Message) {
				m.Local, m.Partial, m.Usage = true, false, reply.Usage
				m.Error = "This reply is set aside, as the model had not seen the whole conversation."
			})
		}
		t.status.count(reply.Usage)
		for i := t.sent; i < len(t.transcript.messages); i++ {
			t.transcript.edit(i, func(m *Message) { m.Late = false })
		}
		t.draft, t.asked = -1, asked
	})
}

// afterOverflow compacts once, then clips the newest results until the request fits. tried is how they were clipped.
func (t *turn) afterOverflow(ctx context.Context, overflow error, tried int) (Reply, error) {
	var sized interface{ ContextWindow() int }
	if errors.As(overflow, &sized) && sized.ContextWindow() > 0 {
		t.SetWindow(sized.ContextWindow())
	}
	if t.options.NoAutoCompact {
		return Reply{}, fmt.Errorf("%w To go on with this one, use /compact", overflow)
	}
	notCompacted := t.compact(ctx, 0, 0, "")
	clipTo, longest := t.resultRoom(), t.longestUnseen()
	if tried > 0 {
		longest = tried
	}
	sizes := halves(longest, minResult)
	if clipTo > 0 && clipTo < longest {
		sizes = append([]int{clipTo}, halves(clipTo, minResult)...)
	} else if notCompacted == nil {
		sizes = append([]int{clipTo}, sizes...)
	}
	for _, size := range sizes {
		if reply, err := t.try(ctx, trial{clipTo: size}); !errors.Is(err, ErrOverflow) || t.draft >= 0 {
			return reply, err
		}
	}
	if notCompacted != nil && !errors.Is(notCompacted, errNothingToCompact) {
		return Reply{}, fmt.Errorf("%w Compacting did not help, and the history is as it was: %w", overflow, notCompacted)
	}
	return Reply{}, fmt.Errorf("%w Compacting cannot make room for this message: send less at once", overflow)
}

// halves returns half of size, half of that, and so on down to least.
func halves(size, least int) (sizes []int) {
	for size /= 2; size >= least; size /= 2 {
		sizes = append(sizes, size)
	}
	return sizes
}

// resultRoom returns how many characters of each unseen result leave room in the window for a reply, or 0 if all do.
func (t *turn) resultRoom() int {
	overhead := t.overhead()
	t.mu.Lock()
	defer t.mu.Unlock()
	_, unseen := t.transcript.unseen()
	window, longest := t.status.Window, t.transcript.longestResult(unseen)
	if window == 0 || longest <= smallResult || t.keepsHistory() {
		return 0
	}
	excess := t.transcript.size(overhead) - (window - min(window/8, reserve/2))
	if excess <= 0 {
		return 0
	}
	whole, size := t.transcript.messages[unseen], longest
	for size > smallResult && estimate(whole)-estimate(whole.clipped(size)) < excess {
		size = size * 7 / 8
	}
	return max(size, smallResult)
}

func (t *turn) longestUnseen() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	_, unseen := t.transcript.unseen()
	return t.transcript.longestResult(unseen)
}

// unseen returns the indexes of the last reply and of its results, if the model has said nothing since. Else both are -1.
func (t *transcript) unseen() (reply, results int) {
	from, results := t.covered(), -1
	for i := len(t.messages) - 1; i >= from; i-- {
		switch m := t.messages[i]; {
		case !isDialogue(m):
		case m.Role == Tool:
			results = i
		case len(m.ToolCalls) > 0 && results >= 0:
			return i, results
		case len(m.ToolCalls) > 0, m.Role == Assistant && m.Text != "":
			return -1, -1
		}
	}
	return -1, -1
}

// longestResult is the length in characters of the longest result that requests hold of message i.
func (t *transcript) longestResult(i int) (longest int) {
	if i < 0 || t.messages[i].Withheld {
		return 0
	}
	for _, result := range t.messages[i].ToolResults {
		longest = max(longest, utf8.RuneCountInString(result.Text()), utf8.RuneCountInString(result.Error))
	}
	return longest
}

func (m Message) clipped(chars int) Message {
	m.ToolResults = slices.Clone(m.ToolResults)
	for i, result := range m.ToolResults {
		text := result.Text()
		if short := withoutMiddle(text, chars); short != text {
			m.ToolResults[i].Result, _ = json.Marshal(short) // a string always encodes
		}
		m.ToolResults[i].Error = withoutMiddle(result.Error, chars)
	}
	return m
}

// withoutMiddle keeps about that many characters of the start and the end, in whole lines where it can.
func withoutMiddle(text string, chars int) string {
	head, tail, cut := truncate.Ends(text, chars, 3)
	if !cut {
		return text
	}
	if i := strings.LastIndexByte(head, '\n'); i > len(head)/2 {
		head = head[:i]
	}
	if i := strings.IndexByte(tail, '\n'); i >= 0 && i < len(tail)/2 {
		tail = tail[i+1:]
	}
	missing := utf8.RuneCountInString(text) - utf8.RuneCountInString(head+tail)
	return fmt.Sprintf("%s\n[Clipped: %d characters are left out here, to fit your window. Ask for a narrower part.]\n%s",
		head, missing, tail)
}

// Room returns how many bytes of text a message can hold and still leave the model room to answer, if its window is
// known. The history does not count, as it can be compacted.
func (s *Session) Room() (bytes int, known bool) {
	// Prose takes about four bytes a token, but code and figures take fewer.
	const bytesPerToken = 3
	overhead := s.overhead()
	s.mu.Lock()
	defer s.mu.Unlock()
	window := s.status.Window
	return max(window-min(window/4, reserve)-overhead, 0) * bytesPerToken, window > 0
}
