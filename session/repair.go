package session

import "slices"

// interrupted answers a call whose result was never recorded. A model that is
// told so checks; one that is shown nothing assumes success.
const interrupted = "Interrupted: the program ended before this call finished. It may or may not have taken effect."

// repair returns the transcript as providers accept it: nothing local or
// empty, every call followed by exactly one result, and no result without its
// call. Notices join the user or tool message next to them.
func repair(transcript []Message) []Message {
	out := make([]Message, 0, len(transcript))
	var notices []string // to be added to the next user or tool message
	for _, m := range transcript {
		if m.Withheld {
			m = m.withheld()
		}
		last := len(out) - 1
		switch {
		case m.Local:
		case m.IsNotice() && !m.Late && last >= 0 && out[last].Role != Assistant:
			out[last].Notices = slices.Concat(out[last].Notices, m.Notices)
		case m.IsNotice():
			notices = append(notices, m.Notices...)
		case m.Role == User:
			m.Notices, notices = slices.Concat(notices, m.Notices), nil
			out = append(out, m)
		case m.Role == Tool && last >= 0 && out[last].Role == Tool:
			fillResults(&out[last], m.ToolResults)
		case m.Role == Assistant && len(m.ToolCalls) > 0:
			out = append(out, m, placeholderResults(m.ToolCalls))
			out[last+2].Notices, notices = notices, nil
		case m.Role == Assistant && (m.Text != "" || m.Error != "" || m.Partial):
			out = append(out, m)
		}
	}
	return out
}

func placeholderResults(calls []ToolCall) Message {
	results := make([]ToolResult, len(calls))
	for i, call := range calls {
		results[i] = ToolResult{ID: call.ID, Name: call.Name, Error: interrupted}
	}
	return Message{Role: Tool, ToolResults: results}
}

// fillResults replaces each placeholder with its result. A result that has no placeholder is dropped.
func fillResults(placeholders *Message, results []ToolResult) {
	for _, result := range results {
		i := slices.IndexFunc(placeholders.ToolResults, func(placeholder ToolResult) bool {
			return placeholder.ID == result.ID && placeholder.Error == interrupted
		})
		if i >= 0 {
			placeholders.ToolResults[i] = result
		}
	}
}
