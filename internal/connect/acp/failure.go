package acp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	wire "github.com/coder/acp-go-sdk"

	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/surfaces"
)

const (
	codeAuthRequired = -32000
	codeNotFound     = -32002
	codeInternal     = -32603

	// notFoundStatus is a shell's for a command that it cannot find.
	notFoundStatus = 127
	detailChars    = 600
)

var errNoTurn = &surfaces.Error{Code: surfaces.CodeStopped, Message: "Not run: the turn is over."}

// explain turns a failed request into what the user can act on.
func (l *link) explain(err error) error {
	name := l.agent.options.Name
	refusal, ok := errors.AsType[*wire.RequestError](err)
	if !ok {
		return err
	}
	if refusal.Code == codeInternal { // also how the SDK tells of a broken pipe
		select {
		case <-l.Exited:
		case <-l.conn.Done():
		case <-time.After(drainTimeout):
		}
	}
	switch {
	case l.ended():
		<-l.gone
		return errors.New(l.exitReason())
	case refusal.Code == codeAuthRequired && strings.Contains(strings.ToLower(refusal.Message), "auth"),
		refusal.Code == codeAuthRequired && l.current == "":
		l.close("it was not signed in") // so that its next start finds the new credentials
		return fmt.Errorf("%s needs you to sign in (%s). Do that with its own program in another terminal, "+
			"or start copane with its key in the environment, then try again.%s",
			name, l.detail(refusal), l.signInHelp())
	}
	return fmt.Errorf("%s reported an error: %s", name, l.detail(refusal))
}

// keySignIn returns the way to sign in with a key, if the agent has asked for
// that and was given one. Codex reads its key only then. Gemini CLI's way is
// left alone: it reads its key unasked, and would delete a Google sign-in.
func (l *link) keySignIn(err error) (methodID string) {
	if refusal, ok := errors.AsType[*wire.RequestError](err); !ok || refusal.Code != codeAuthRequired {
		return ""
	}
	for _, way := range l.authMethods() {
		if slices.ContainsFunc(keyVariables[way.ID], l.hasVariable) {
			return way.ID
		}
	}
	return ""
}

// keyVariables are those that each way of signing in reads.
var keyVariables = map[string][]string{
	"api-key":        {"CODEX_API_KEY", "OPENAI_API_KEY"},
	"codex-api-key":  {"CODEX_API_KEY"},
	"openai-api-key": {"OPENAI_API_KEY"},
}

// hasVariable also looks at the command, which is a shell line and may set one itself.
func (l *link) hasVariable(name string) bool {
	sets := func(entry string) bool { return strings.HasPrefix(entry, name+"=") && entry != name+"=" }
	words := strings.Fields(l.agent.options.Command)
	return slices.ContainsFunc(words, sets) || slices.ContainsFunc(l.Cmd.Env, sets) && !slices.Contains(words, name)
}

type authMethod struct{ ID, Name, Description string }

func (l *link) authMethods() (ways []authMethod) {
	data, _ := json.Marshal(l.about.AuthMethods) // they have just been decoded
	_ = json.Unmarshal(data, &ways)              // every kind has these fields
	return ways
}

func (l *link) detail(refusal *wire.RequestError) string {
	var data struct{ Message, Details, Error string }
	_ = json.Unmarshal(refusal.Data, &data) // data of any other shape is shown as it is
	text := refusal.Message
	if more := cmp.Or(data.Message, data.Details, data.Error, string(refusal.Data)); !strings.Contains(text, more) &&
		more != "null" && more != "{}" {
		text += ": " + more
	}
	text, _ = truncate.Runes(l.maskKeys(text), detailChars)
	return text
}

func (l *link) signInHelp() (list string) {
	for _, way := range l.authMethods() {
		list += "\n- " + strings.TrimSuffix(way.Name+": "+way.Description, ": ")
	}
	if list != "" {
		list = " It offers:" + list
	}
	return list
}

// exitReason says how the agent ended, once it is gone.
func (l *link) exitReason() string {
	options := l.agent.options
	var text string
	switch fault, state := l.fault.Load(), l.Cmd.ProcessState; {
	case fault != nil:
		text = fmt.Sprintf("%s was ended, as %s. The conversation is kept, and your next message starts it again.",
			options.Name, *fault)
	case l.about.ProtocolVersion != 0:
		text = fmt.Sprintf("%s quit (%v). The conversation is kept, and your next message starts it again.",
			options.Name, state)
	case state.ExitCode() == notFoundStatus:
		text = fmt.Sprintf("%s was not found. Install it, or give its whole path.", options.Name)
	default:
		text = fmt.Sprintf("%s quit (%v) before it spoke ACP. Try its command in a shell; "+
			"it may need a flag such as --acp.", options.Name, state)
	}
	if log := l.lastLines(); log != "" {
		text += " It last wrote:\n" + log
	}
	return text
}
