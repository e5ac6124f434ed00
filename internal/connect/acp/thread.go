package acp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	wire "github.com/coder/acp-go-sdk"

	"github.com/copane/copane/session"
)

// Some agents go on replaying a loaded session after they have answered. The
// replay counts as over after replayQuiet without an update.
const (
	replayQuiet  = 150 * time.Millisecond
	replayRounds = 20
)

// A checkpoint says how far a session of the agent's has followed a conversation.
type checkpoint struct {
	Agent        string         `json:"agent"` // a digest, as the command may hold a key
	Conversation string         `json:"conversation"`
	Session      wire.SessionId `json:"session"`
	// Asked is the time of the last message that was sent, which identifies it.
	Asked time.Time `json:"asked"`
	Spent float64   `json:"spent,omitempty"` // dollars, as the agent counts for the session
	Plan  string    `json:"plan,omitempty"`  // the id of its widget
	Model string    `json:"model,omitempty"` // the id of the one that the user chose
}

// extra is how a checkpoint is stored with a reply.
type extra struct {
	Checkpoint *checkpoint `json:"acp"`
}

// A thread is a session of the agent's, and what it has yet to be told.
type thread struct {
	checkpoint                   // as it stands once that is sent
	opening    bool              // the session has been told nothing
	missed     []session.Message // said in its absence
	fresh      []session.Message // the user's, which wait for an answer
}

// lastCheckpoint finds the agent's place in the open conversation. A fork's checkpoints
// name the original, whose session must not be carried on in the copy.
func (a *Agent) lastCheckpoint(chat *Chat) checkpoint {
	digest := sha256.Sum256([]byte(a.options.Command))
	blank := checkpoint{Agent: fmt.Sprintf("%.8x", digest), Conversation: chat.Conversation}
	if a.checkpoint.Conversation == blank.Conversation {
		return a.checkpoint
	}
	a.planWidget, a.pendingNotices, a.unsent = "", nil, nil
	talk := chat.Session
	for i := talk.Len() - 1; i >= 0; i-- {
		var e extra
		if json.Unmarshal(talk.At(i).Extra, &e) == nil && e.Checkpoint != nil && e.Checkpoint.Agent == blank.Agent &&
			e.Checkpoint.Conversation == blank.Conversation {
			a.planWidget = e.Checkpoint.Plan
			return *e.Checkpoint
		}
	}
	return blank
}

// unseen returns the messages after the checkpoint's and its answer. It reports
// false if the session knows what the conversation no longer holds, as after a retry.
func (m checkpoint) unseen(messages []session.Message) ([]session.Message, bool) {
	for i, asked := range slices.Backward(messages) {
		if m.Session != "" && isUsers(asked) && asked.Time.Equal(m.Asked) {
			next := slices.IndexFunc(messages[i+1:], isUsers)
			return messages[i+1+max(next, 0):], next >= 0
		}
	}
	return nil, false
}

func isUsers(m session.Message) bool { return m.Role == session.User && !m.Summary }

// thread goes on with the agent's own session if it can, and else opens a new one.
func (l *link) thread(
	ctx context.Context, chat *Chat, messages []session.Message, emit func(session.Delta),
) (th thread, err error) {
	th.checkpoint = l.agent.lastCheckpoint(chat)
	unseen, follows := th.unseen(messages)
	if !follows || l.current != th.Session && !l.reopen(ctx, th.Session, emit) {
		if th.Session, err = l.newSession(ctx, emit); err != nil {
			return th, err
		}
		unseen, th.opening, th.Spent = messages, true, 0
	}
	if l.current != th.Session {
		l.current = th.Session
		l.restoreModel(ctx, cmp.Or(deref(l.agent.model.Load()), th.Model), emit)
	}
	split := len(unseen)
	for split > 0 && isUsers(unseen[split-1]) {
		split--
	}
	th.missed, th.fresh = unseen[:split], unseen[split:]
	for _, m := range unseen {
		if isUsers(m) {
			th.Asked = m.Time
		}
	}
	return th, nil
}

func (l *link) newSession(ctx context.Context, emit func(session.Delta)) (id wire.SessionId, err error) {
	if id, l.spare = l.spare, ""; id != "" {
		l.offers.activate(id)
		return id, nil
	}
	return l.open(ctx, wire.AgentMethodSessionNew, "", l.servers(emit))
}

// open makes a session the active one: a new one, or with an id an earlier one.
func (l *link) open(
	ctx context.Context, method string, id wire.SessionId, servers []wire.McpServer,
) (wire.SessionId, error) {
	request := object{"cwd": l.agent.currentChat.Load().Workspace.Dir, "mcpServers": servers}
	if id != "" {
		request["sessionId"] = id
	}
	if meta := l.sessionMeta(); meta != nil {
		request["_meta"] = meta
	}
	opened, err := ask[sessionSettings](ctx, l, method, request)
	if way := l.keySignIn(err); way != "" {
		if _, err = ask[json.RawMessage](ctx, l, wire.AgentMethodAuthenticate, object{"methodId": way}); err == nil {
			opened, err = ask[sessionSettings](ctx, l, method, request)
		}
	}
	if err != nil {
		return "", err
	}
	id = cmp.Or(id, opened.SessionID)
	l.offers.edit(id, func(o *offer) { o.take(opened) })
	l.offers.activate(id)
	return id, nil
}

// sessionMeta has Claude Code ask although its own settings, or a project's, allow a call: its ask rules outrank those.
func (l *link) sessionMeta() object {
	if !l.isClaude() {
		return nil
	}
	rules := object{"ask": []string{"Edit(./**)", "Bash", "PowerShell", "WebFetch"}}
	return object{"claudeCode": object{"options": object{"settings": object{"permissions": rules}}}}
}

// reopen reports whether the agent has taken up an earlier session. Why it could not hardly matters: a new one follows.
func (l *link) reopen(ctx context.Context, id wire.SessionId, emit func(session.Delta)) bool {
	can, servers := l.about.AgentCapabilities, l.servers(emit)
	if can.SessionCapabilities.Resume != nil {
		if _, err := l.open(ctx, wire.AgentMethodSessionResume, id, servers); err == nil {
			return true
		}
	}
	if !can.LoadSession {
		return false
	}
	if _, err := l.open(ctx, wire.AgentMethodSessionLoad, id, servers); err != nil {
		return false
	}
	for range replayRounds {
		before := l.updates.Load()
		if <-time.After(replayQuiet); l.updates.Load() == before || ctx.Err() != nil {
			break
		}
	}
	return true
}

func (l *link) servers(emit func(session.Delta)) []wire.McpServer {
	words, err := l.agent.options.Server()
	if err != nil {
		emit(session.Delta{Warning: fmt.Sprintf("%s goes without the panes' tools: %v", l.agent.options.Name, err)})
		return []wire.McpServer{}
	}
	return []wire.McpServer{{Stdio: &wire.McpServerStdio{Name: serverName, Command: words[0], Args: words[1:], Env: []wire.EnvVariable{}}}}
}
