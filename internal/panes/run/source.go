package run

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/copane/copane/internal/panes/panekit"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/reference"
)

const (
	kind       = "output"
	labelWidth = 30
)

// Source offers the output of commands to "@".
func (r *Run) Source() reference.Source { return source{r} }

// Pointer points at lines first to last of the job's output, counted from 1,
// or with 0 at all of it.
func (j Job) Pointer(first, last int) reference.Pointer {
	p := reference.Pointer{Kind: kind, ID: j.ID, Label: "$ " + oneLine(j.Command, labelWidth)}
	if first > 0 {
		p.Path = fmt.Sprintf("L%d-L%d", first, last)
		p.Label += fmt.Sprintf(":%d-%d", first, last)
	}
	return p
}

type source struct{ run *Run }

func (source) Kind() string  { return kind }
func (source) Title() string { return "Command output" }

func (s source) Search(_ context.Context, query string, found func([]reference.Candidate)) error {
	jobs, _ := s.run.Jobs()
	var candidates []reference.Candidate
	for _, j := range slices.Backward(jobs) {
		c := reference.Candidate{Pointer: j.Pointer(0, 0), Text: oneLine(j.Command, summaryWidth), Detail: j.Status()}
		if panekit.Match(&c, query) || strings.HasPrefix(kind, query) || query == j.ID {
			candidates = append(candidates, c)
		}
	}
	found(candidates)
	return nil
}

func (s source) Resolve(_ context.Context, p reference.Pointer) (reference.Content, error) {
	j, err := s.run.find(p.ID)
	if err != nil {
		return reference.Content{}, fmt.Errorf("the output of %s is no longer kept; run the command again", termtext.Line(p.Label))
	}
	state, o, mask := j.state(), j.log.snapshot(), s.run.mask
	if p.Path == "" {
		return reference.Content{Text: "$ " + j.Command + "\n" + report(state, o, mask), Masked: o.hasSecret(o.First, o.End, mask)}, nil
	}
	var first, last int
	switch n, _ := fmt.Sscanf(p.Path, "L%d-L%d", &first, &last); n {
	case 1:
		last = first
	case 0:
		return reference.Content{}, fmt.Errorf("%q is not a range of lines, such as L10-L20", p.Path)
	}
	if first < 1 || last < first || first > o.End || last <= o.First {
		return reference.Content{}, fmt.Errorf("%s has lines %d-%d, not %d-%d", j.ID, o.First+1, o.End, first, last)
	}
	from, to := max(first-1, o.First), min(last, o.End)
	text := fmt.Sprintf("$ %s\n%s\n[Lines %d-%d of %d.]\n%s", j.Command, headline(state), from+1, to, o.End, o.MaskedText(from, to, mask))
	return reference.Content{Text: text, Masked: o.hasSecret(from, to, mask)}, nil
}
