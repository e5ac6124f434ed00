package viewer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/copane/copane/internal/workspace"
)

const maxHistory = 50

// A visit is a document that was open, and the place where the user left it.
type visit struct {
	name  string
	path  workspace.Path // zero for a page
	place Place
}

func (v *Viewer) current() visit {
	place := *cmp.Or(v.goal, &v.place)
	place.Anchor = 0
	return visit{v.doc.Name, v.doc.Path, place}
}

func (v *Viewer) pushHistory() {
	if v.doc != nil {
		v.history = append(v.history[max(len(v.history)+1-maxHistory, 0):], v.current())
	}
}

// takeFromHistory takes a document out of the history, and returns the place it had.
func (v *Viewer) takeFromHistory(name string) (Place, bool) {
	i := slices.IndexFunc(v.history, func(past visit) bool { return past.name == name })
	if i < 0 {
		return Place{}, false
	}
	place := v.history[i].place
	v.history = slices.Delete(v.history, i, i+1)
	return place, true
}

// Back returns to the document that was open before this one.
func (v *Viewer) Back() error {
	v.mu.Lock()
	last := len(v.history) - 1
	if last < 0 {
		v.mu.Unlock()
		return nil
	}
	past := v.history[last]
	v.history = v.history[:last]
	v.mu.Unlock()

	var doc *Document
	if past.path.Abs != "" {
		doc = v.reopen(past.path, nil)
	} else if doc = v.pageNamed(past.name); doc == nil {
		return fmt.Errorf("%s is no longer in memory: fetch it again", past.name)
	}
	v.update(func() { v.begin(doc, past.place) })
	return nil
}

type saved struct {
	Path     string `json:"path"`
	Top      int    `json:"top"`
	Cursor   int    `json:"cursor"`
	Rendered bool   `json:"rendered,omitempty"`
}

// Save returns the open file and the place in it, or nil. Pages are not saved:
// while one is open, the file before it stands in.
func (v *Viewer) Save() json.RawMessage {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.doc == nil {
		return nil
	}
	for _, past := range slices.Backward(append(slices.Clone(v.history), v.current())) {
		if past.path.Abs != "" {
			data, _ := json.Marshal(saved{past.name, past.place.Top, past.place.Cursor, past.place.Rendered}) // plain fields
			return data
		}
	}
	return nil
}

// Load takes in what Save returned. It is for a viewer that shows nothing yet.
func (v *Viewer) Load(data json.RawMessage) error {
	var s saved
	if err := json.Unmarshal(data, &s); err != nil {
		return fmt.Errorf("the viewer's saved place cannot be read: %w", err)
	}
	if s.Path == "" {
		return nil
	}
	p, err := v.ws.Resolve(s.Path)
	if err != nil {
		return err
	}
	doc := v.reopen(p, nil)
	top, cursor := max(min(s.Top, End), 1), max(min(s.Cursor, End), 1)
	v.update(func() { v.begin(doc, Place{Top: top, Bottom: top + v.rows - 1, Cursor: cursor, Rendered: s.Rendered}) })
	return nil
}
