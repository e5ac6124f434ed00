package changes

import (
	"cmp"
	"encoding/base64"
	"io/fs"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/copane/copane/internal/text/diff"
	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/internal/text/units"
	"github.com/copane/copane/internal/workspace"
)

// unrecorded is the Seq of the user's edits when they are merged into a weave only for display.
const unrecorded = math.MaxInt32

// A Status says how a file has changed.
type Status string

// A file that was renamed and edited counts as renamed.
const (
	Edited  Status = "edited"
	Created Status = "created"
	Deleted Status = "deleted"
	Renamed Status = "renamed"
)

// A File is the sum of the changes to one file.
type File struct {
	ID     int // stays the same through renames
	Path   workspace.Path
	From   string // the name that it had, if that was another
	Status Status
	ByUser bool // the user deleted or renamed it last
	// Note says what the diff cannot, such as that the file is binary.
	Note string
	// Diff holds the agent's changes, without the user's. Hunks has more on each hunk.
	Diff  *diff.Diff
	Hunks []Hunk
	Turn  Turn // of the newest change
}

// A Hunk is what is known of a hunk beyond its lines.
type Hunk struct {
	Line int  // where it starts in the file as last read, from 1
	Turn Turn // of its newest change
	// Reworked says that something else has since changed these lines.
	Reworked bool

	newest int
	runs   []int // the id of a line in each
}

func (f *File) newestHunk() int {
	best := 0
	for i, h := range f.Hunks {
		if h.newest > f.Hunks[best].newest {
			best = i
		}
	}
	return best
}

// read returns what a history's file holds: for a deleted one, what it held.
func (c *Changes) read(h *history) (*entry, error) {
	if r := h.deletion(); r != nil {
		return r.Deleted, nil
	}
	abs := c.path(h.name).Abs
	if err := c.sameEntry(abs); err != nil {
		return nil, err
	}
	return readEntry(abs)
}

// describe works out how a history is listed. now is the file, if it has been read.
func (c *Changes) describe(h *history, now *entry) {
	h.file, h.seen = nil, nil
	if len(h.changes) == 0 {
		return
	}
	last := h.changes[len(h.changes)-1]
	f := &File{ID: h.seqs[0], Path: c.path(h.name), Status: Edited, ByUser: last.ByUser, Turn: last.Turn}
	if i := slices.IndexFunc(h.changes, func(r *record) bool { return r.Kind == kindRename }); i >= 0 && h.changes[i].From != h.name {
		f.From, f.Status = h.changes[i].From, Renamed
	}
	w := h.weave
	if r := h.deletion(); r != nil {
		now = r.Deleted
	}
	if now != nil && now.Mode.IsRegular() {
		w, h.seen = w.found(w.diffTo(h.decode(now.Data).lines), unrecorded), now.info
	}
	switch {
	case h.deletion() != nil && h.created() && !last.ByUser:
		return
	case h.deletion() != nil:
		f.Status = Deleted
		f.describeDeleted(w, now, last.ByUser)
	case h.created():
		f.From, f.Status = "", Created
		fallthrough
	default:
		f.describeLines(w, h.changes)
	}
	if f.Status != Edited || f.Note != "" || len(f.Hunks) > 0 {
		h.file = f
	}
}

func (f *File) describeDeleted(w weave, was *entry, byUser bool) {
	f.Diff = &diff.Diff{}
	before := w.texts(line.before)
	if byUser {
		before = w.texts(line.live)
	}
	switch {
	case was.Mode&fs.ModeSymlink != 0:
		f.Note = "It was a link to " + string(was.Data) + "."
	case was.Mode.IsDir():
		f.Note = "It was an empty folder."
	case isOpaque(before):
		f.Note = "It was " + sizeInWords(before) + "."
	case len(before) > 0:
		f.Diff = diff.CompareWithin(shownLines(before), nil, []diff.Edit{{Old: diff.Span{To: len(before)}}})
		f.Hunks = []Hunk{{Line: 1, Turn: f.Turn}}
	}
}

// before and after are the sides of the agent's diff. Where the user has
// reworked the agent's lines, it shows them as the agent wrote them.
func (l line) before() bool { return l.added == 0 || l.added == user && l.removed > 0 }
func (l line) after() bool  { return l.removed == user || l.removed == 0 && l.added != user }

func (f *File) describeLines(w weave, changes []*record) {
	before, after := w.texts(line.before), w.texts(line.after)
	if isOpaque(before) || isOpaque(after) {
		f.Diff, f.Note = &diff.Diff{}, "It is "+sizeInWords(after)+"."
		if f.Status != Created {
			f.Note += " It was " + sizeInWords(before) + "."
		}
		return
	}
	regions, parts := w.regions()
	f.Diff = diff.CompareWithin(shownLines(before), shownLines(after), regions)
	for _, h := range f.Diff.Hunks {
		var hunk Hunk
		for _, e := range h.Edits {
			for !regions[0].Old.Holds(e.Old) || !regions[0].New.Holds(e.New) {
				regions, parts = regions[1:], parts[1:]
			}
			if hunk.Line == 0 {
				hunk.Line = parts[0].Line + e.New.From - regions[0].New.From
			}
			hunk.Reworked = hunk.Reworked || parts[0].Reworked
			hunk.newest, hunk.runs = max(hunk.newest, parts[0].newest), append(hunk.runs, parts[0].runs...)
		}
		if i := slices.IndexFunc(changes, func(r *record) bool { return r.Seq == hunk.newest }); i >= 0 {
			hunk.Turn = changes[i].Turn
		}
		f.Hunks = append(f.Hunks, hunk)
	}
}

// regions returns where each run of changed lines lies in the agent's diff, and what is known of it.
func (w weave) regions() (regions []diff.Edit, parts []Hunk) {
	var at diff.Edit
	live := 0
	for run := range w.runs {
		at.Old.From, at.New.From = at.Old.To, at.New.To
		part := Hunk{Line: live + 1}
		for _, l := range run {
			at.Old.To, at.New.To, live = at.Old.To+oneIf(l.before()), at.New.To+oneIf(l.after()), live+oneIf(l.live())
			part.Reworked, part.newest = part.Reworked || l.reworked(), max(part.newest, l.added, l.removed)
			if l.agents() && part.runs == nil {
				part.runs = []int{l.id}
			}
		}
		if !run[0].plain() {
			regions, parts = append(regions, at), append(parts, part)
		}
	}
	return regions, parts
}

func oneIf(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

func sizeInWords(lines []string) string {
	if !isOpaque(lines) {
		return "text, " + units.Plural(len(lines), "line")
	}
	encoded := strings.TrimRight(strings.TrimPrefix(lines[0], opaquePrefix), "=")
	start, _ := base64.RawStdEncoding.DecodeString(encoded[:min(len(encoded), 2*textfile.SniffLength)]) // decode wrote it
	kind := "text, "
	if textfile.Detect(start) == textfile.Binary {
		kind = "binary, "
	}
	return kind + size(base64.RawStdEncoding.DecodedLen(len(encoded)))
}

func size[N int | int64](bytes N) string { return humanize.IBytes(uint64(bytes)) }

// Patch returns the file's changes as a unified diff; with hunk above -1, only that hunk.
func (f *File) Patch(hunk int) string {
	from, to := cmp.Or(f.From, f.Path.Name), f.Path.Name
	switch f.Status {
	case Created:
		from = ""
	case Deleted:
		to = ""
	}
	if hunk >= 0 && hunk < len(f.Hunks) {
		return diff.Header(from, to) + f.Diff.HunkText(hunk)
	}
	return f.Diff.Unified(from, to)
}
