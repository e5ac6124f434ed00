package canvas

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/copane/copane/session"
)

// Recover rebuilds from a transcript's calls the widgets that came without a
// record, as in an import. What the user entered in them is not there to find.
func (c *Canvas) Recover(history []session.Message) {
	var calls []session.ToolCall
	rebuilt := map[string]bool{}
	for _, m := range history {
		if len(m.ToolCalls) > 0 && m.Caller == "" {
			calls = m.ToolCalls
		}
		made := calls
		if m.Caller != "" {
			made = m.ToolCalls
		}
		for j, result := range m.ToolResults[:min(len(m.ToolResults), len(made))] {
			if id, ok := IDOf(result); ok && c.Widget(id) == nil {
				rebuilt[id] = c.rebuild(id, made[j].Args)
			} else if result.Name == updateWidget && result.Error == "" {
				var params updateParams
				if json.Unmarshal(made[j].Args, &params) == nil && rebuilt[params.ID] {
					_, _ = c.apply(params) // one that no longer applies leaves the widget as it was
				}
			}
		}
	}
}

// rebuild keeps the id from being used again, even if the widget cannot be read.
func (c *Canvas) rebuild(id string, args json.RawMessage) bool {
	var number int
	if _, err := fmt.Sscanf(id, "w%d", &number); err != nil || id != idFor(number) {
		return false
	}
	var params showParams
	_ = json.Unmarshal(args, &params) // then there is no tree either
	w, err := params.widget()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.last = max(c.last, number)
	if err != nil || c.newer[id] {
		return false
	}
	w.ID, c.widgets, c.current = id, append(slices.Clip(c.widgets), w), id
	c.record(w)
	return true
}
