package canvas

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/copane/copane/internal/panes/canvas/widgetset"
	"github.com/copane/copane/session"
)

const (
	recordVersion = 1
	keyPrefix     = "widget/"
)

var errNewer = errors.New("a newer copane saved it; update copane")

type record struct {
	Version int             `json:"version"`
	Pinned  bool            `json:"pinned,omitempty"`
	State   widgetset.State `json:"state,omitempty"`
	Tree    json.RawMessage `json:"tree,omitempty"`
}

func idFor(number int) string { return "w" + strconv.Itoa(number) }

// record runs under mu, so that records leave in the order of the changes.
func (c *Canvas) record(w *Widget) {
	if c.options.OnRecord == nil {
		return
	}
	// The tree is spliced in, as the encoder would scan all of it on each keystroke.
	head, _ := json.Marshal(record{Version: recordVersion, Pinned: w.Pinned, State: w.State}) // text and numbers always encode
	c.options.OnRecord(keyPrefix+w.ID, slices.Concat(head[:len(head)-1], []byte(`,"tree":`), w.source, []byte("}")))
}

// Restore takes in the widgets in records, of which it reads only its
// own keys. One that cannot be read is reported and left out, and its id is not used again.
func (c *Canvas) Restore(records map[string]json.RawMessage) error {
	numbered := map[int]json.RawMessage{}
	for key, data := range records {
		if n, err := strconv.Atoi(strings.TrimPrefix(key, keyPrefix+"w")); err == nil && key == keyPrefix+idFor(n) && data != nil {
			numbered[n] = data
		}
	}
	var widgets []*Widget
	var faults []error
	last, current, newer := 0, "", map[string]bool{}
	for _, last = range slices.Sorted(maps.Keys(numbered)) {
		if w, err := restore(idFor(last), numbered[last]); err != nil {
			faults = append(faults, fmt.Errorf("widget %s cannot be restored: %w", idFor(last), err))
			newer[idFor(last)] = errors.Is(err, errNewer)
		} else {
			widgets, current = append(widgets, w), w.ID
		}
	}
	c.mu.Lock()
	c.widgets, c.current, c.last, c.newer = widgets, current, last, newer
	c.mu.Unlock()
	c.ws.Changed()
	return errors.Join(faults...)
}

func restore(id string, data json.RawMessage) (*Widget, error) {
	var r record
	if err := json.Unmarshal(data, &r); r.Version > recordVersion {
		return nil, errNewer
	} else if err != nil {
		return nil, errors.New("its record is damaged; ask the agent to show it again")
	}
	tree, err := widgetset.Parse(r.Tree)
	if err != nil {
		return nil, errors.New("its tree is not valid; ask the agent to show it again")
	}
	return &Widget{ID: id, Tree: tree, State: r.State.Carry(tree, tree), Pinned: r.Pinned, source: r.Tree}, nil
}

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
