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
	"github.com/copane/copane/surfaces/widget"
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
	tree, err := readTree(r.Tree)
	if err != nil {
		return nil, errors.New("its tree is not valid; ask the agent to show it again")
	}
	return &Widget{ID: id, Tree: tree, State: r.State.Carry(tree, tree), Pinned: r.Pinned, source: r.Tree}, nil
}

func readTree(data json.RawMessage) (*widgetset.Tree, error) {
	root, err := widget.Parse(data)
	if err != nil {
		return nil, err
	}
	return widgetset.Read(root)
}
