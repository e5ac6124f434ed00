package session

import (
	"errors"
	"slices"
	"time"
)

// A transcript is the list of messages, with a record of what is not yet
// saved. Readers hold copies of messages, so their slices are never changed in place.
type transcript struct {
	messages []Message
	versions []version
	clock    uint64
	unsaved  map[int]bool
	cut      bool // shortened since the last save
}

type version struct{ serial, revision uint64 }

func (t *transcript) add(m Message) int {
	m.Time = time.Now()
	t.clock++
	t.messages = append(t.messages, m)
	t.versions = append(t.versions, version{serial: t.clock})
	t.touch(len(t.messages) - 1)
	return len(t.messages) - 1
}

func (t *transcript) edit(i int, change func(*Message)) {
	change(&t.messages[i])
	t.touch(i)
}

func (t *transcript) touch(i int) {
	t.versions[i].revision++
	if t.unsaved == nil {
		t.unsaved = map[int]bool{}
	}
	t.unsaved[i] = true
}

// restore takes in stored messages. Background work did not outlive the program that ran it.
func (t *transcript) restore(history []Message) {
	t.messages, t.versions = slices.Clone(history), make([]version, len(history))
	for i, m := range t.messages {
		t.clock++
		t.versions[i].serial = t.clock
		t.messages[i].Partial = m.Partial && m.Caller == ""
		for _, result := range m.ToolResults {
			if result.Background == BackgroundRunning {
				t.settle(i, result.ID, BackgroundFailed)
			}
		}
	}
}

// holds reports whether a message is still where it was.
func (t *transcript) holds(index int, serial uint64) bool {
	return index < len(t.versions) && t.versions[index].serial == serial
}

// settle records how the background work of a call ended.
func (t *transcript) settle(i int, callID string, state Background) {
	t.editResult(i, callID, func(r *ToolResult) { r.Background, r.Progress = state, "" })
}

func (t *transcript) editResult(i int, callID string, change func(*ToolResult)) {
	t.edit(i, func(m *Message) {
		m.ToolResults = slices.Clone(m.ToolResults)
		for j := range m.ToolResults {
			if m.ToolResults[j].ID == callID {
				change(&m.ToolResults[j])
			}
		}
	})
}

// truncate drops the messages from length on. Notices and others' calls stay true, so they stay,
// as does a summary of what is left.
func (t *transcript) truncate(length int) {
	dropped := slices.Clone(t.messages[length:])
	t.messages, t.versions, t.cut = t.messages[:length], t.versions[:length], true
	for _, m := range dropped {
		if m.IsNotice() || m.Caller != "" && !m.Partial || m.Summary && m.Covers <= length {
			m.Late = false
			t.add(m)
		}
	}
}

// rewind drops the last reply. It returns the index of the user message that
// now waits for one, or -1 if tool results do, and the reply if that was whole.
func (t *transcript) rewind() (asked int, whole *Message, err error) {
	for i, m := range slices.Backward(t.messages) {
		switch {
		case m.Caller != "":
		case m.Role == Tool, len(m.ToolCalls) > 0:
			t.truncate(i + 1)
			return -1, whole, nil
		case m.Role == User && !m.IsNotice() && !m.Summary:
			t.truncate(i + 1)
			t.edit(i, func(m *Message) { m.Local, m.Withheld = false, false })
			return i, whole, nil
		case m.Role == Assistant && !m.Local && !m.Partial && m.Error == "":
			whole = &m
		}
	}
	return 0, nil, errors.New("there is no message to send again")
}
