package session

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/copane/copane/reference"
	"github.com/copane/copane/surfaces"
)

// A Role says who a message is from.
type Role string

// A tool message holds the results of the calls in the message before it.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
)

// A Message is one entry of the transcript, in no provider's format. Its JSON
// form is what is stored.
type Message struct {
	Role Role      `json:"role"`
	Time time.Time `json:"time,omitzero"`
	Text string    `json:"text,omitempty"`

	// A user message carries what was pointed at, attached and on screen.
	References  []reference.Reference `json:"references,omitempty"`
	Attachments []Attachment          `json:"attachments,omitempty"`
	Screen      []surfaces.Observed   `json:"screen,omitempty"`
	// Spoken marks one that was dictated, so that its reply is read aloud.
	Spoken bool `json:"spoken,omitempty"`

	// An assistant message holds one reply.
	Model     string     `json:"model,omitempty"`
	Reasoning string     `json:"reasoning,omitempty"`
	ToolCalls []ToolCall `json:"toolCalls,omitempty"`
	Usage     *Usage     `json:"usage,omitempty"`
	// Extra is what Model's provider wants back unchanged, such as signed reasoning.
	Extra json.RawMessage `json:"extra,omitempty"`

	// A tool message holds results.
	ToolResults []ToolResult `json:"toolResults,omitempty"`

	// Notices tell the model what happened outside any call, such as the end
	// of a background job or an undo. They are part of a user or tool message.
	Notices []string `json:"notices,omitempty"`
	// Late marks a notice that came while the next reply was on its way. It is sent after that reply, as a
	// signature or a cache covers the request as it was made.
	Late bool `json:"late,omitempty"`

	// Error says why the reply failed or is incomplete. The model is told.
	Error string `json:"error,omitempty"`
	// Partial marks a reply that is still streaming, or never finished.
	Partial bool `json:"partial,omitempty"`
	// Summary marks a user message that stands in, in requests, for the first
	// Covers messages of the transcript. Those stay on screen and on disk.
	Summary bool `json:"summary,omitempty"`
	Covers  int  `json:"covers,omitempty"`
	// Withheld marks a message that the server refused. Requests say that it is missing.
	Withheld bool `json:"withheld,omitempty"`
	// Caller names who else made the one call of a local message. Its result is in the same message.
	Caller string `json:"caller,omitempty"`
	// Local marks a note for the user that is never sent.
	Local bool `json:"local,omitempty"`
}

// IsNotice reports whether the message only carries Notices. It has the user's
// role, but is not their words.
func (m Message) IsNotice() bool {
	return m.Role == User && m.Text == "" && len(m.Attachments) == 0 && len(m.Notices) > 0
}

// HasMasks reports whether secrets were taken out of anything that the message carries.
func (m Message) HasMasks() bool {
	return slices.ContainsFunc(m.References, func(r reference.Reference) bool { return r.Masked }) ||
		slices.ContainsFunc(m.Attachments, func(a Attachment) bool { return a.Masked }) ||
		slices.ContainsFunc(m.Screen, isMasked) ||
		slices.ContainsFunc(m.ToolResults, func(r ToolResult) bool { return r.Masked })
}

func isMasked(o surfaces.Observed) bool { return o.Masked }

// An Attachment is a file that travels with a message, as text or as bytes.
type Attachment struct {
	ID        string `json:"id"` // by which a model names it to an action
	Name      string `json:"name"`
	MediaType string `json:"mimeType"`
	Text      string `json:"text,omitempty"`
	Data      []byte `json:"data,omitempty"`
	// Original is the user's own file, where Text or Data is not that byte for byte. It is never sent.
	Original []byte `json:"original,omitempty"`
	// Note says what was done to the file, or why a model cannot read it.
	Note string `json:"note,omitempty"`
	// Masked says that secrets were taken out of Text.
	Masked bool `json:"masked,omitempty"`
}

// A ToolCall is the model's request for an action.
type ToolCall struct {
	ID   string          `json:"id"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"` // always a JSON object
	// Malformed holds arguments that were not one. Such a call does not run.
	Malformed string `json:"malformed,omitempty"`
	// Extra is what the provider wants back unchanged with this call.
	Extra json.RawMessage `json:"extra,omitempty"`
}

// A ToolResult answers a call.
type ToolResult struct {
	ID      string              `json:"id"` // the call's
	Name    string              `json:"name"`
	Result  json.RawMessage     `json:"result,omitempty"`
	Error   string              `json:"error,omitempty"`
	Code    string              `json:"code,omitempty"` // of the error, as in [surfaces.Error]
	Note    string              `json:"note,omitempty"` // from the user's review
	Changes []surfaces.Observed `json:"changes,omitempty"`

	// The rest is for the user, and never sent.
	Summary string `json:"summary,omitempty"`
	// Masked says that secrets were taken out of the result.
	Masked bool `json:"masked,omitempty"`
	// Background is how work that outlived the call stands.
	Background Background `json:"background,omitempty"`
	// Progress is what that work last reported. It is not stored.
	Progress string `json:"-"`
}

// Background is the state of an async action.
type Background string

// The states, of which the last two are final.
const (
	BackgroundRunning Background = "running"
	BackgroundDone    Background = "done"
	BackgroundFailed  Background = "failed"
)

// Usage counts the tokens of one reply. Input includes Cached.
type Usage struct {
	Input  int `json:"input"`
	Output int `json:"output"`
	Cached int `json:"cached,omitempty"`
	// Cost is in dollars. It is set only where a price is known or reported.
	Cost *float64 `json:"cost,omitempty"`
	// CostEstimated says that some of Cost comes from a list price, not from the server or the settings.
	CostEstimated bool `json:"costEstimated,omitempty"`
}
