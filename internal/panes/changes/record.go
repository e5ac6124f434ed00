package changes

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/internal/text/units"
)

// recordVersion covers the fields of a record and the way that a weave replays it.
const recordVersion = 1

type kind string

const (
	kindEdit   kind = "edit"
	kindCreate kind = "create"
	kindDelete kind = "delete"
	kindRename kind = "rename"
	kindUndo   kind = "undo"
)

// A record is one step in a file's history. It holds only what that step adds.
type record struct {
	Version int       `json:"version"`
	Seq     int       `json:"seq"`
	Follows int       `json:"follows,omitempty"` // the file's previous record
	Kind    kind      `json:"kind"`
	Time    time.Time `json:"time"`
	Turn    Turn      `json:"turn,omitempty"`
	ByUser  bool      `json:"byUser,omitempty"`

	Path string `json:"path"`           // the file's name afterwards
	From string `json:"from,omitempty"` // its name before a rename
	Made string `json:"made,omitempty"` // the outermost folder that was made for it
	// Folders has the modes of the folders that went or moved with it, innermost first.
	Folders []fs.FileMode `json:"folders,omitempty"`

	// Found brings the weave up to the file as it was found, and Wrote goes on from there.
	Found []splice `json:"found,omitempty"`
	Wrote []splice `json:"wrote,omitempty"`
	// Encoding is that of the file as found. With OwnEndings, a line that comes
	// back has the ending it had, whatever the rest of the file has by then.
	Encoding   textfile.Encoding `json:"encoding,omitempty"`
	OwnEndings bool              `json:"ownEndings,omitempty"`

	Deleted *entry     `json:"deleted,omitempty"`
	Undone  *selection `json:"undone,omitempty"`
}

func recordKey(seq int) string { return fmt.Sprintf("change/%08d", seq) }

func (r *record) writes() bool { return r.Kind == kindEdit || r.Kind == kindCreate }

// A history follows one file through renames, until it is deleted.
type history struct {
	name    string
	seqs    []int     // of every record
	changes []*record // those still in force, oldest first
	weave   weave

	file *File       // nil when the changes add up to nothing
	seen fs.FileInfo // of the file as it was described
}

func (h *history) apply(r *record) {
	h.name, h.seqs = r.Path, append(h.seqs, r.Seq)
	h.weave = h.weave.found(r.Found, r.Seq).wrote(r.Wrote, r.Seq)
	if r.Kind == kindUndo {
		h.weave = h.weave.without(*r.Undone)
	} else {
		h.changes = append(h.changes, r)
	}
	inWeave := h.weave.authors()
	h.changes = slices.DeleteFunc(h.changes, func(change *record) bool {
		if change.Kind == kindEdit {
			return !inWeave[change.Seq]
		}
		return r.Kind == kindUndo && r.Undone.has(change.Seq)
	})
}

// deletion returns the record that ended the file, if one has.
func (h *history) deletion() *record {
	if n := len(h.changes); n > 0 && h.changes[n-1].Kind == kindDelete {
		return h.changes[n-1]
	}
	return nil
}

func (h *history) created() bool { return len(h.changes) > 0 && h.changes[0].Kind == kindCreate }

func (h *history) hasLines() bool { return slices.ContainsFunc(h.changes, (*record).writes) }

// accepts reports whether a stored record can be the next one of h.
func (h *history) accepts(r *record) bool {
	complete := r.writes() ||
		r.Kind == kindRename && r.From != "" ||
		r.Kind == kindDelete && r.Deleted != nil ||
		r.Kind == kindUndo && r.Undone != nil
	lines, foundFits := fits(r.Found, len(h.weave.texts(line.live)))
	_, wroteFits := fits(r.Wrote, lines)
	return complete && r.Path != "" && foundFits && wroteFits
}

// Restore takes in what OnRecord was given, of which it reads only its own keys. It reads
// only the files of a change that a kill cut short. On an error, all that could be
// read is loaded, and the other changes count as the user's own from then on.
func (c *Changes) Restore(records map[string]json.RawMessage) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	records = maps.Clone(records)
	maps.DeleteFunc(records, func(key string, _ json.RawMessage) bool { return !strings.HasPrefix(key, "change/") })
	c.dropUnapplied(records)

	var readable []*record
	newer := false
	for key, value := range records {
		var seq int
		if _, err := fmt.Sscanf(key, "change/%d", &seq); err == nil {
			c.seq = max(c.seq, seq)
		}
		r := new(record)
		if json.Unmarshal(value, r) == nil && r.Version == recordVersion && r.Seq == seq && seq > 0 {
			readable = append(readable, r)
		}
		newer = newer || r.Version > recordVersion
	}
	lost := len(records) - c.replay(readable)
	c.histories = slices.DeleteFunc(c.histories, func(h *history) bool { return len(h.changes) == 0 })
	for _, h := range c.histories {
		c.describe(h, nil)
	}
	c.publish()
	switch {
	case newer:
		return fmt.Errorf("%s cannot be undone here, as a newer copane saved them: update copane", units.Plural(lost, "file change"))
	case lost > 0:
		return fmt.Errorf("%s cannot be undone, as the saved record is damaged; the files themselves are untouched", units.Plural(lost, "file change"))
	}
	return nil
}

// replay rebuilds the histories, and returns how many records had a place in one.
func (c *Changes) replay(records []*record) (used int) {
	slices.SortFunc(records, func(a, b *record) int { return cmp.Compare(a.Seq, b.Seq) })
	byLast := map[int]*history{}
	for _, r := range records {
		c.seq = max(c.seq, r.Follows)
		h := byLast[r.Follows]
		if r.Follows == 0 {
			h = new(history)
		}
		if h == nil || !h.accepts(r) {
			continue
		}
		if r.Follows == 0 {
			c.histories = append(c.histories, h)
		}
		h.apply(r)
		delete(byLast, r.Follows)
		byLast[r.Seq] = h
		used++
	}
	return used
}
