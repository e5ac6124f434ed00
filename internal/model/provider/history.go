package provider

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base32"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/copane/copane/internal/text/jsonfmt"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

const (
	maxCallID   = 40 // OpenAI's limit
	maxToolName = 64
	shortID     = 9
)

// An attempt is a request adapted to its server's quirks. It changes only copies, never the transcript.
type attempt struct {
	*client
	quirks
	wire         wire
	instructions string
	tools        []surfaces.Tool
	messages     []session.Message

	usesTools    bool
	tokens       *[]Token                 // the runner's
	simplified   map[string]*simpleSchema // by tool
	aliases      map[string]string        // the names under which tools are offered, where they differ
	images, pdfs []string                 // the keys of what is sent, for a refusal to drop
	replayed     []replay
	warnings     []warning
}

// A replay is reasoning that goes back to its model.
type replay struct {
	key   string
	reply int // how many replies come before it, where several in a row count as one
}

func (c *client) prepare(request session.Request, l quirks) *attempt {
	a := &attempt{client: c, quirks: l, wire: c.wireWith(l), instructions: request.Instructions}
	a.usesTools = len(request.Tools) > 0
	a.offerTools(request.Tools)
	if c.Effort != "" && a.has(noEffort) {
		a.warn("effort", "%s does not take the reasoning effort %q, so it runs at its own default. Pick another with /model.", c.modelName(), c.Effort)
	}
	if a.has(effortOff) {
		a.warn("effort", "%s takes tools only without reasoning, as its server has no Responses API.", c.modelName())
	}
	if a.has(shortOutput) {
		a.warn("output", "Replies from %s are limited to %d tokens, as it refused more. Set max_output in its profile.", c.modelName(), minOutput)
	}
	ids := callIDs{taken: map[string]bool{}, open: map[string][]string{}}
	replies := 0
	for i, m := range request.Messages {
		if i > 0 && request.Messages[i-1].Role == session.Assistant && m.Role != session.Assistant {
			replies++
		}
		a.usesTools = a.usesTools || len(m.ToolCalls) > 0
		m = a.fitFiles(a.fitCalls(a.fitReasoning(m, replies), ids))
		if a.has(noTools) {
			m = callsAsText(m)
		}
		a.messages = append(a.messages, m)
	}
	a.growOllamaWindow()
	return a
}

func (a *attempt) warn(topic, format string, args ...any) {
	a.warnings = append(a.warnings, warning{topic, fmt.Sprintf(format, args...)})
}

func (a *attempt) effort() string {
	switch {
	case a.has(effortOff):
		return "none"
	case a.has(noEffort):
		return ""
	}
	return a.Effort
}

func (a *attempt) offerTools(tools []surfaces.Tool) {
	if a.has(noTools) && len(tools) > 0 {
		a.warn("tools", "Tools are off, as %s does not take them: it can chat, but cannot read, edit or run anything. Point at files with @, or pick another with /model.", a.modelName())
		a.instructions = strings.TrimSpace(a.instructions + "\n\nYou have no tools in this conversation. Answer in text, and ask the user for what you need to see.")
		return
	}
	a.simplified, a.aliases = map[string]*simpleSchema{}, map[string]string{}
	for _, tool := range tools {
		if a.has(simpleSchemas) {
			simple := simplify(tool.Parameters)
			a.simplified[tool.Name], tool.Parameters = simple, nil
			if simple != nil {
				tool.Parameters = jsonfmt.Raw(simple)
			}
		}
		if !isSet(tool.Parameters) && (!a.has(simpleSchemas) || a.wire.name != wireChat) {
			tool.Parameters = json.RawMessage(`{"type":"object","properties":{}}`)
		}
		a.tools = append(a.tools, a.nameForOllama(tool, tools))
	}
}

// restoreCalls undoes in a reply's calls what offerTools changed in the tools.
func (a *attempt) restoreCalls(calls []session.ToolCall) {
	for i, call := range calls {
		name := a.originalName(call.Name)
		calls[i].Name, calls[i].Args = name, a.simplified[name].restore(call.Args)
	}
}

// fitReasoning leaves a reply's reasoning and signatures only for the model
// that made them, and only until its server refuses them.
func (a *attempt) fitReasoning(m session.Message, reply int) session.Message {
	var kept []json.RawMessage
	if bytes.Contains(m.Extra, []byte(`"layout"`)) || bytes.Contains(m.Extra, []byte(`"reasoning_details"`)) {
		kept = append(kept, m.Extra)
	}
	for _, call := range m.ToolCalls {
		if len(call.Extra) > 0 {
			kept = append(kept, call.Extra)
		}
	}
	if m.Reasoning == "" && len(kept) == 0 {
		return m
	}
	stored, _ := json.Marshal(kept) // escaped as the store does, so that the key is the same after a restart
	key := digest(m.Reasoning + string(stored))
	if m.Model == a.Model && !a.refused[key] {
		if len(kept) > 0 {
			a.replayed = append(a.replayed, replay{key, reply})
		}
		return m
	}
	m.Reasoning, m.Extra, m.ToolCalls = "", nil, slices.Clone(m.ToolCalls)
	for i := range m.ToolCalls {
		m.ToolCalls[i].Extra = nil
	}
	return m
}

// callIDs gives calls ids that are unique, and the same in every request so that prompt caches hold.
type callIDs struct {
	taken map[string]bool
	open  map[string][]string // the new ids that await a result, by their old one
}

// fitCalls makes ids, names and arguments such as the strictest server takes.
func (a *attempt) fitCalls(m session.Message, ids callIDs) session.Message {
	m.ToolCalls, m.ToolResults = slices.Clone(m.ToolCalls), slices.Clone(m.ToolResults)
	if len(m.ToolCalls) > 0 {
		clear(ids.open)
	}
	for i, call := range m.ToolCalls {
		id := call.ID
		for n := 0; ids.taken[id] || !a.takesID(id, m.Model); n++ {
			id = digest(fmt.Sprint(call.ID, " ", len(ids.taken), n))[:shortID]
		}
		ids.taken[id], ids.open[call.ID] = true, append(ids.open[call.ID], id)
		call.ID, call.Name = id, plainName(cmp.Or(a.aliases[call.Name], call.Name))
		call.Args, _ = parseArguments(call.Args)
		m.ToolCalls[i] = call
	}
	for i, result := range m.ToolResults {
		if open := ids.open[result.ID]; len(open) > 0 {
			m.ToolResults[i].ID, ids.open[result.ID] = open[0], open[1:]
		}
	}
	return m
}

func (a *attempt) takesID(id, madeBy string) bool {
	switch {
	case a.has(shortIDs):
		return len(id) == shortID && id == plainName(id) && !strings.ContainsAny(id, "_-")
	case a.wire.name == wireChat && madeBy == a.Model: // Kimi reads meaning into its own, such as functions.read:0
		return id != ""
	}
	return len(id) <= maxCallID && id == plainName(id)
}

func plainName(name string) string {
	name = strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
	return cmp.Or(name[:min(len(name), maxToolName)], "unnamed")
}

// digest returns a short alphanumeric hash of text.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base32.StdEncoding.EncodeToString(sum[:15])
}

// callsAsText keeps what was done readable for a model that takes no tools.
func callsAsText(m session.Message) session.Message {
	var p prose
	switch {
	case m.Role == session.Tool:
		for _, result := range m.ToolResults {
			p.frame("earlier-result", ResultPrompt(result), "tool", result.Name)
		}
		return session.Message{Role: session.User, Text: p.String(), Notices: m.Notices}
	case len(m.ToolCalls) > 0:
		p.add(m.Text)
		for _, call := range m.ToolCalls {
			p.frame("earlier-call", string(call.Args), "tool", call.Name)
		}
		m.Text, m.ToolCalls, m.Extra = p.String(), nil, nil
	}
	return m
}
