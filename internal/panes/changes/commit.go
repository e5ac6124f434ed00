package changes

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"github.com/copane/copane/internal/sys/fspath"
	"github.com/copane/copane/surfaces"
)

// pendingKey holds, while a change is under way, a marker for each of its records by Seq.
const pendingKey = "change/pending"

// A marker tells, after a kill, whether a stored change was made. It was not if the file still has this digest.
type marker struct {
	Path   string `json:"path"`
	Digest string `json:"digest"`
}

// pendingRecord is the next record of a history, for a change that has yet to be made.
type pendingRecord struct {
	h *history
	r *record
	// name is that of a file which the change alters, makes or removes.
	name string
}

func (c *Changes) digest(name string) string {
	switch e, err := readEntry(c.path(name).Abs); {
	case err != nil:
		return "unreadable"
	case e == nil:
		return "absent"
	default:
		return fmt.Sprintf("%v %x", e.Mode.Type(), sha256.Sum256(e.Data))
	}
}

// commit stores the records before change touches the disk. It returns the records whose change was made, which are now
// in their histories. A deletion may succeed in part.
func (c *Changes) commit(pending []pendingRecord, change func(*journal) error) (done []pendingRecord, err error) {
	if c.closed { // with this code, a gate that follows the user makes the change in the next chat
		return nil, &surfaces.Error{Code: surfaces.CodeSurfaceNotMounted, Message: "the conversation was closed"}
	}
	markers := map[int]marker{}
	for _, d := range pending {
		c.number(d.h, d.r)
		markers[d.r.Seq] = marker{d.name, c.digest(d.name)}
	}
	value, _ := json.Marshal(markers) // strings always encode
	c.options.OnRecord(pendingKey, value)
	defer c.options.OnRecord(pendingKey, nil)
	for _, d := range pending {
		c.store(d.r)
	}
	// An undo goes ahead unsaved, as the user must always be able to take a change back.
	if err = c.options.Flush(); err == nil || pending[0].r.Kind == kindUndo {
		j := journal{dir: c.options.Journal}
		err = change(&j)
		j.close()
	} else {
		err = fmt.Errorf("its undo record cannot be saved, so nothing was changed: %w", err)
	}
	for _, d := range pending {
		if err == nil || d.r.Kind == kindDelete && !fspath.Exists(c.path(d.name).Abs) {
			c.addRecord(d.h, d.r)
			done = append(done, d)
		} else {
			c.options.OnRecord(recordKey(d.r.Seq), nil)
		}
	}
	return done, err
}

// number gives a record the next Seq, and links it to the last record of h.
func (c *Changes) number(h *history, r *record) {
	c.seq++
	r.Version, r.Seq, r.Time = recordVersion, c.seq, time.Now()
	if len(h.seqs) > 0 {
		r.Follows = h.seqs[len(h.seqs)-1]
	}
}

func (c *Changes) store(r *record) {
	value, _ := json.Marshal(r) // a record holds nothing that JSON cannot
	c.options.OnRecord(recordKey(r.Seq), value)
}

// addRecord adds the record of a change or an undo that has been made on disk.
func (c *Changes) addRecord(h *history, r *record) {
	if len(h.seqs) == 0 {
		c.histories = append(c.histories, h)
	}
	h.apply(r)
	if len(h.changes) == 0 {
		c.forget(h)
	}
	c.describe(h, nil)
}

// dropUnapplied deletes the records, here and in the store, of a change that was interrupted before it reached the disk.
func (c *Changes) dropUnapplied(records map[string]json.RawMessage) {
	if records[pendingKey] == nil {
		return
	}
	var markers map[int]marker
	_ = json.Unmarshal(records[pendingKey], &markers) // without them every record stands
	for seq, m := range markers {
		if c.digest(m.Path) == m.Digest {
			delete(records, recordKey(seq))
			c.options.OnRecord(recordKey(seq), nil)
		}
	}
	delete(records, pendingKey)
	c.options.OnRecord(pendingKey, nil)
}
