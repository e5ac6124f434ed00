package provider

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/copane/copane/session"
)

// lasting are the quirks that are stored with a conversation. Those that turn off tools, images or reasoning are
// not, since the user may have mended the server by the next start, and only a request can tell.
const lasting = noStreamOptions | completionTokens | alwaysReasoning | alwaysSigned | shortIDs | replyToResults |
	noSystem | noSummary | noEncrypted | thinkingBudget | noCache | viaResponses | viaChat | simpleSchemas |
	dropStale | noBinding | hidesThinking | roundCounts

// A memo is what a reply stores of its server's refusals, so that a resumed conversation is not refused again.
type memo struct {
	Server  string   `json:"server"`
	Quirks  quirk    `json:"quirks,omitempty"`
	Refused []string `json:"refused,omitempty"`
	Output  int      `json:"output,omitempty"`
}

// serverID stands for the model at its address, of which the query and the user may be secret.
func (c *client) serverID() string {
	return digest(c.Provider + " " + c.base.Host + c.base.Path + " " + c.Model)
}

// recall returns the newest memo of this server in the history.
func (c *client) recall(history []session.Message) memo {
	server := c.serverID()
	for _, m := range slices.Backward(history) {
		var k keepsake
		if bytes.Contains(m.Extra, []byte(server)) && json.Unmarshal(m.Extra, &k) == nil && k.Memo.Server == server {
			return k.Memo
		}
	}
	return memo{Server: server}
}

func (l *lessons) add(m memo) {
	l.quirks |= m.Quirks & lasting
	l.output = cmp.Or(l.output, max(m.Output, 0))
	for _, key := range m.Refused {
		l.refused[key] = true
	}
}

// memoAfter returns the memo for the reply to this attempt, or the zero one if the last one still says it all.
func (a *attempt) memoAfter(last memo) memo {
	next := memo{last.Server, a.quirks & lasting &^ a.knownQuirks(), slices.Sorted(maps.Keys(a.refused)), a.output}
	if next.Quirks == last.Quirks && next.Output == last.Output && slices.Equal(next.Refused, last.Refused) {
		return memo{}
	}
	return next
}
