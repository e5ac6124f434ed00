package testkit

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// A Request is what the model was sent.
type Request struct {
	Header   http.Header
	Body     []byte
	Model    string
	Tools    []string // their names
	Messages []Message
}

// A Message is one message of a request.
type Message struct {
	Role   string
	Text   string
	Images []string // their URLs
	Calls  []ToolCall
	CallID string // of the call that it answers
}

// A ToolCall is a call as it was replayed.
type ToolCall struct{ ID, Name, Args string }

// Texts returns the text of each message of a role.
func (r Request) Texts(role string) []string {
	var texts []string
	for _, m := range r.Messages {
		if m.Role == role {
			texts = append(texts, m.Text)
		}
	}
	return texts
}

// System returns the system prompt.
func (r Request) System() string { return strings.Join(r.Texts("system"), "\n") }

// Last returns the newest message.
func (r Request) Last() Message { return r.Messages[len(r.Messages)-1] }

// LastUser returns the text of the newest user message.
func (r Request) LastUser() string {
	texts := r.Texts("user")
	return texts[len(texts)-1]
}

// Result returns the answer to the newest call of a tool, or "" if it was never called.
func (r Request) Result(tool string) string {
	names, result := map[string]string{}, ""
	for _, m := range r.Messages {
		for _, call := range m.Calls {
			names[call.ID] = call.Name
		}
		if m.Role == "tool" && names[m.CallID] == tool {
			result = m.Text
		}
	}
	return result
}

type wireMessage struct {
	Role      string
	Content   json.RawMessage
	CallID    string `json:"tool_call_id"`
	ToolCalls []struct {
		ID       string
		Function struct{ Name, Arguments string }
	} `json:"tool_calls"`
}

func parseRequest(header http.Header, body []byte) (Request, error) {
	var wire struct {
		Model    string
		Tools    []struct{ Function struct{ Name string } }
		Messages []wireMessage
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return Request{}, err
	}
	request := Request{Header: header, Body: body, Model: wire.Model}
	for _, tool := range wire.Tools {
		if name := tool.Function.Name; name == "" || slices.Contains(request.Tools, name) {
			return Request{}, fmt.Errorf("the tool name %q is empty or repeated", name)
		}
		request.Tools = append(request.Tools, tool.Function.Name)
	}
	for _, w := range wire.Messages {
		m, err := w.parse()
		if err != nil {
			return Request{}, err
		}
		request.Messages = append(request.Messages, m)
	}
	return request, checkHistory(request.Messages)
}

func (w wireMessage) parse() (Message, error) {
	m := Message{Role: w.Role, CallID: w.CallID}
	for _, call := range w.ToolCalls {
		m.Calls = append(m.Calls, ToolCall{call.ID, call.Function.Name, call.Function.Arguments})
	}
	if len(w.Content) == 0 || json.Unmarshal(w.Content, &m.Text) == nil {
		return m, nil
	}
	var parts []struct {
		Text  string
		Image struct{ URL string } `json:"image_url"`
	}
	err := json.Unmarshal(w.Content, &parts)
	for _, part := range parts {
		m.Text += part.Text
		if part.Image.URL != "" {
			m.Images = append(m.Images, part.Image.URL)
		}
	}
	return m, err
}

// checkHistory refuses whatever the strictest real servers do.
func checkHistory(messages []Message) error {
	var waiting []string // calls with no result yet
	seen := map[string]bool{"": true}
	for i, m := range messages {
		if err := checkMessage(m, i, waiting); err != nil {
			return fmt.Errorf("message %d: %w", i, err)
		}
		waiting = slices.DeleteFunc(waiting, func(id string) bool { return id == m.CallID })
		for _, call := range m.Calls {
			var args map[string]json.RawMessage
			if seen[call.ID] || call.Name == "" || json.Unmarshal([]byte(call.Args), &args) != nil || args == nil {
				return fmt.Errorf("message %d: the call %+v needs a new id, a name and a JSON object", i, call)
			}
			seen[call.ID], waiting = true, append(waiting, call.ID)
		}
	}
	if len(waiting) > 0 {
		return fmt.Errorf("the calls %q have no result", waiting)
	}
	if !slices.ContainsFunc(messages, func(m Message) bool { return m.Role == "user" }) {
		return errors.New("there is no user message")
	}
	return nil
}

func checkMessage(m Message, index int, waiting []string) error {
	switch {
	case !slices.Contains([]string{"system", "user", "assistant", "tool"}, m.Role), m.Role == "system" && index > 0:
		return fmt.Errorf("the role %q is not allowed here", m.Role)
	case m.Role == "tool" && !slices.Contains(waiting, m.CallID):
		return fmt.Errorf("the result for %q answers no open call", m.CallID)
	case m.Role != "tool" && len(waiting) > 0:
		return fmt.Errorf("the calls %q have no result", waiting)
	case m.Text == "" && m.Images == nil && m.Calls == nil:
		return errors.New("it is empty")
	}
	return nil
}
