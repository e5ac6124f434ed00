package changes

import (
	"slices"
	"strings"

	"github.com/copane/copane/internal/text/diff"
)

// user is the value of a line's added or removed for work that is not the agent's.
const user = -1

// A line is a line that the file has, or had before a change removed it.
type line struct {
	text string // with an LF ending
	id   int
	// added and removed name a change by its Seq, or are 0. They are user only
	// where the user has reworked the agent's lines: the user's other edits
	// simply become part of the text that the agent's changes lie in.
	added, removed int
	crlf           bool
	// touched lists the later changes that built on this line. The user's work
	// is listed as minus the Seq of the record that found it.
	touched []int
}

func (l line) live() bool     { return l.removed == 0 }
func (l line) plain() bool    { return l.added == 0 && l.removed == 0 }
func (l line) original() bool { return l.added == 0 }
func (l line) agents() bool   { return l.added > 0 || l.removed > 0 }

func (l line) reworked() bool {
	return l.added == user || slices.ContainsFunc(l.touched, func(by int) bool { return by < 0 })
}

// A weave is every line of a file in order, live or removed. Its methods
// return a new weave and leave the old one as it was.
type weave struct {
	lines  []line
	lastID int
}

// A splice replaces Drop live lines, counted before any splice of its list is made.
type splice struct {
	At   int      `json:"at"`
	Drop int      `json:"drop,omitempty"`
	Add  []string `json:"add,omitempty"`
	CRLF []bool   `json:"crlf,omitempty"` // of the dropped lines, if any had it
}

func splicesOf(edits []diff.Edit, after []string) []splice {
	splices := make([]splice, len(edits))
	for i, e := range edits {
		// A copy, so that a few lines do not keep a whole version of the file in memory.
		text := strings.Clone(strings.Join(after[e.New.From:e.New.To], ""))
		splices[i] = splice{At: e.Old.From, Drop: e.Old.Len(), Add: diff.Lines(text)}
	}
	return splices
}

// fits reports whether splices can be made on so many lines, and how many there are then.
func fits(splices []splice, lines int) (after int, ok bool) {
	after, next := lines, 0
	for _, s := range splices {
		if s.At < next || s.Drop < 0 || s.Drop > lines-s.At {
			return 0, false
		}
		after, next = after+len(s.Add)-s.Drop, s.At+s.Drop+1
	}
	return after, true
}

func (w weave) texts(keep func(line) bool) []string { return texts(w.lines, keep) }

func texts(lines []line, keep func(line) bool) []string {
	kept := make([]string, 0, len(lines))
	for _, l := range lines {
		if keep(l) {
			kept = append(kept, l.text)
		}
	}
	return kept
}

// diffTo returns the splices that turn the weave's live lines into now.
func (w weave) diffTo(now []string) []splice {
	return splicesOf(diff.Edits(w.texts(line.live), now), now)
}

// wrote returns the weave with a change of the agent's applied.
func (w weave) wrote(splices []splice, seq int) weave { return w.spliced(splices, seq, seq) }

// found returns the weave with the user's edits applied. Where they restore the original text, the agent's change is
// forgotten.
func (w weave) found(splices []splice, seq int) weave {
	if len(splices) == 0 {
		return w
	}
	next := w.spliced(splices, user, -seq)
	allPutBack := slices.Equal(next.texts(line.live), w.texts(line.original))
	return next.rebuilt(func(run []line) []line {
		putBack := slices.ContainsFunc(run, line.reworked) && slices.Equal(texts(run, line.live), texts(run, line.original))
		if !allPutBack && !putBack && slices.ContainsFunc(run, line.agents) {
			return run
		}
		var plain []line
		for _, l := range run {
			if l.live() {
				plain = append(plain, line{text: l.text, id: l.id})
			}
		}
		return plain
	})
}

func (w weave) spliced(splices []splice, author, touch int) weave {
	if len(splices) == 0 {
		return w
	}
	old := slices.Clone(w.lines)
	live := make([]int, 0, len(old))
	for i, l := range old {
		if l.live() {
			live = append(live, i)
		}
	}
	overlaps := make([]bool, len(splices))
	places, total := make([]int, len(splices)), len(old)
	for i, s := range splices {
		var reach diff.Span
		reach, places[i] = s.reach(old, live)
		overlaps[i] = touchAll(old[reach.From:reach.To], touch)
		total += len(s.Add)
	}
	next, at := weave{lines: make([]line, 0, total), lastID: w.lastID}, 0
	for i, s := range splices {
		for n, index := range live[s.At : s.At+s.Drop] {
			old[index].removed, old[index].crlf = author, n < len(s.CRLF) && s.CRLF[n]
		}
		next.lines, at = append(next.lines, old[at:places[i]]...), places[i]
		added := author
		if author == user && !overlaps[i] {
			added = 0
		}
		for _, text := range s.Add {
			next.lastID++
			next.lines = append(next.lines, line{text: text, id: next.lastID, added: added})
		}
	}
	next.lines = slices.DeleteFunc(append(next.lines, old[at:]...), func(l line) bool { return l.removed == user && l.added <= 0 })
	return next
}

// reach returns the lines that a splice builds on, and where its own lines go.
// An insertion builds on a block that it splits, or a deletion whose place it takes.
func (s splice) reach(lines []line, live []int) (reach diff.Span, place int) {
	if s.Drop == len(live) {
		return diff.Span{To: len(lines)}, len(lines)
	}
	if s.Drop > 0 {
		end := live[s.At+s.Drop-1] + 1
		return diff.Span{From: live[s.At], To: end}, end
	}
	gap, above, below := diff.Span{To: len(lines)}, 0, 0
	if s.At > 0 {
		gap.From, above = live[s.At-1]+1, lines[live[s.At-1]].added
	}
	if s.At < len(live) {
		gap.To, below = live[s.At], lines[live[s.At]].added
	}
	switch below {
	case 0:
		return gap, gap.From
	case above:
		return diff.Span{From: gap.From - 1, To: gap.To + 1}, gap.From
	}
	return diff.Span{}, gap.From
}

func touchAll(lines []line, by int) (touched bool) {
	for i, l := range lines {
		if !l.plain() {
			lines[i].touched, touched = append(slices.Clip(l.touched), by), true
		}
	}
	return touched
}

// runs yields the weave in pieces: plain lines and changed lines by turns.
func (w weave) runs(yield func([]line) bool) {
	for rest := w.lines; len(rest) > 0; {
		end := 1
		for end < len(rest) && rest[end].plain() == rest[0].plain() {
			end++
		}
		if !yield(rest[:end:end]) {
			return
		}
		rest = rest[end:]
	}
}

// rebuilt returns the weave with each run of changed lines replaced.
func (w weave) rebuilt(replace func(run []line) []line) weave {
	next := weave{lines: make([]line, 0, len(w.lines)), lastID: w.lastID}
	for run := range w.runs {
		if !run[0].plain() {
			run = replace(run)
		}
		next.lines = append(next.lines, run...)
	}
	return next
}

// authors returns the changes that have lines in the weave.
func (w weave) authors() map[int]bool {
	authors := map[int]bool{}
	for _, l := range w.lines {
		if l.agents() {
			authors[l.added], authors[l.removed] = true, true
		}
	}
	return authors
}

// A selection is some changes, and if Runs is set, only where they lie in the
// runs that hold those line ids.
type selection struct {
	Changes []int `json:"changes"`        // ascending
	Runs    []int `json:"runs,omitempty"` // ascending
}

func (s selection) has(seq int) bool { return among(s.Changes, seq) }

func among(ascending []int, n int) bool {
	_, found := slices.BinarySearch(ascending, n)
	return found
}

func (s selection) covers(run []line) bool {
	return slices.ContainsFunc(run, func(l line) bool {
		return (s.has(l.added) || s.has(l.removed)) && (s.Runs == nil || among(s.Runs, l.id))
	})
}

// blocker returns work outside the selection that has built on it in a run, or 0.
func (s selection) blocker(run []line) int {
	for _, l := range run {
		since := l.added
		if !s.has(since) {
			since = l.removed
		}
		for _, by := range l.touched {
			if s.has(since) && max(by, -by) > since && !s.has(by) {
				return by
			}
		}
	}
	return 0
}

// without returns the weave as if the selected changes had not been made.
func (w weave) without(s selection) weave {
	next := w.rebuilt(func(run []line) []line {
		if !s.covers(run) {
			return run
		}
		var kept []line
		for _, l := range run {
			if s.has(l.removed) {
				l.removed = 0
			}
			l.touched = slices.DeleteFunc(slices.Clone(l.touched), s.has)
			if l.plain() {
				l.touched = nil
			}
			if !s.has(l.added) {
				kept = append(kept, l)
			}
		}
		return kept
	})
	// A line that was the last may come back in front of newer ones.
	last := true
	for i, l := range slices.Backward(next.lines) {
		if l.live() {
			if !last && !strings.HasSuffix(l.text, "\n") {
				next.lines[i].text += "\n"
			}
			last = false
		}
	}
	return next
}
