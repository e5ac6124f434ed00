package provider

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/copane/copane/session"
)

// persistentQuirks are the quirks that are stored with a conversation. Those that turn off tools, images or reasoning are not,
// since the user may have fixed the server by the next start, and only a request can tell.
const persistentQuirks = noStreamOptions | completionTokens | alwaysReasoning | alwaysSigned | shortIDs | replyToResults |
	noSystem | noSummary | noEncrypted | thinkingBudget | noCache | viaResponses | viaChat | simpleSchemas |
	dropStale | noBinding | hidesThinking | roundCounts

// storedQuirks holds the quirks stored with a reply, so that a resumed conversation is not refused again.
type storedQuirks struct {
	Server  string   `json:"server"`
	Quirks  quirk    `json:"quirks,omitempty"`
	Refused []string `json:"refused,omitempty"`
	Output  int      `json:"output,omitempty"`
}

// serverID hashes the model and its address, without the query and the user, which may be secret.
func (c *client) serverID() string {
	return digest(c.Provider + " " + c.base.Host + c.base.Path + " " + c.Model)
}

// loadQuirks returns the newest quirks stored for this server in the history.
func (c *client) loadQuirks(history []session.Message) storedQuirks {
	server := c.serverID()
	for _, m := range slices.Backward(history) {
		var k replyExtra
		if bytes.Contains(m.Extra, []byte(server)) && json.Unmarshal(m.Extra, &k) == nil && k.Stored.Server == server {
			return k.Stored
		}
	}
	return storedQuirks{Server: server}
}

func (l *quirks) add(m storedQuirks) {
	l.flags |= m.Quirks & persistentQuirks
	l.output = cmp.Or(l.output, max(m.Output, 0))
	for _, key := range m.Refused {
		l.refused[key] = true
	}
}

// quirksToStore returns what to store with this attempt's reply, or the zero value if nothing has changed.
func (a *attempt) quirksToStore(last storedQuirks) storedQuirks {
	next := storedQuirks{last.Server, a.flags & persistentQuirks &^ a.knownQuirks(), slices.Sorted(maps.Keys(a.refused)), a.output}
	if next.Quirks == last.Quirks && next.Output == last.Output && slices.Equal(next.Refused, last.Refused) {
		return storedQuirks{}
	}
	return next
}
