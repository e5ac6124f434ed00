package diffview

import "github.com/copane/copane/internal/text/diff"

// maxShift bounds how far apart a removed line and the one that replaced it are looked for.
const maxShift = 16

// A pairing says which added line took the place of which removed one. It is
// asked about the lines of a hunk in order.
type pairing struct {
	diff  *diff.Diff
	edits []diff.Edit
	shift int // of the first edit: how much further into its new lines a partner lies
}

func newPairing(d *diff.Diff, h diff.Hunk) *pairing {
	return &pairing{diff: d, edits: h.Edits, shift: bestShift(d, h.Edits[0])}
}

func (p *pairing) partner(line diff.Line) int {
	if line.Mark == diff.Same {
		return -1
	}
	for line.Old >= p.edits[0].Old.To || line.New >= p.edits[0].New.To {
		p.edits = p.edits[1:]
		p.shift = bestShift(p.diff, p.edits[0])
	}
	e := p.edits[0]
	other, partner := e.New, e.New.From+line.Old-e.Old.From+p.shift
	if line.Mark == diff.Added {
		other, partner = e.Old, e.Old.From+line.New-e.New.From-p.shift
	}
	if partner < other.From || partner >= other.To {
		return -1
	}
	return partner
}

// bestShift slides the shorter side of an edit along the longer, to where its
// first line has most in common with the line across from it.
func bestShift(d *diff.Diff, e diff.Edit) (shift int) {
	if e.Old.Len() == 0 || e.New.Len() == 0 {
		return 0
	}
	extra, best := e.New.Len()-e.Old.Len(), -1
	for n := range min(max(extra, -extra), maxShift) + 1 {
		if extra < 0 {
			n = -n
		}
		if score := sharedEnds(d.Old[e.Old.From+max(-n, 0)], d.New[e.New.From+max(n, 0)]); score > best {
			shift, best = n, score
		}
	}
	return shift
}

func sharedEnds(a, b string) int {
	most, head, tail := min(len(a), len(b)), 0, 0
	for head < most && a[head] == b[head] {
		head++
	}
	for head+tail < most && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head + tail
}
