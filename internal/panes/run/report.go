package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/copane/copane/internal/text/termtext"
)

// tailBytes is more than the longest line can take.
const (
	tailBytes   = 12_000
	resultBytes = headBytes + tailBytes
)

// What the observation holds, however much the jobs print.
const (
	observedFinished = 3
	observedLines    = 3
	observedWidth    = 120
)

func headline(j Job) string {
	line := fmt.Sprintf("[%s: %s, %s]", j.ID, j.Status(), j.Duration())
	if j.Lingering {
		line += "\n[A process that it started is still running; stop_command ends it.]"
	}
	return line
}

func readCall(id string, offset int) string {
	from := ""
	if offset > 0 {
		from = fmt.Sprintf(`,"offset":%d`, offset)
	}
	return fmt.Sprintf(`call {"surface":"run","action":"read_output","params":{"id":%q%s}}`, id, from)
}

// report is a job's outcome and output for a model: both ends of it, when it is long.
func report(j Job, o Output, mask func(string) string) string {
	if o.End == 0 {
		return headline(j) + "\n(no output)"
	}
	head, tail := min(o.forward(0, headBytes), len(o.head)), o.backward(resultBytes)
	if tail == 0 {
		return headline(j) + "\n" + o.MaskedText(0, o.End, mask)
	}
	tail = max(o.backward(tailBytes), head)
	return fmt.Sprintf("%s\n%s\n[Lines %d-%d of %d are left out. For more: %s]\n%s", headline(j),
		o.MaskedText(0, head, mask), head+1, tail, o.End, readCall(j.ID, max(head, o.First)+1),
		o.MaskedText(tail, o.End, mask))
}

// page returns limit lines from offset, which counts from 1. Either may be 0.
func page(j Job, o Output, offset, limit int, mask func(string) string) (string, error) {
	if o.End == 0 {
		return report(j, o, mask), nil
	}
	if offset > o.End {
		return "", fmt.Errorf("job %s (%s) has printed %d lines; give an offset up to that", j.ID, j.Status(), o.End)
	}
	limit = min(cmp.Or(limit, o.End), o.End)
	from, to := max(o.backward(resultBytes), o.End-limit), o.End
	if offset > 0 {
		from = max(offset-1, o.First)
		to = min(o.forward(from, resultBytes), from+limit)
	}
	place := fmt.Sprintf("Lines %d-%d of %d.", from+1, to, o.End)
	if o.First > 0 {
		place += fmt.Sprintf(" Those before %d are no longer kept.", o.First+1)
	}
	if to < o.End {
		place += fmt.Sprintf(" Go on with offset %d.", to+1)
	}
	return fmt.Sprintf("%s\n[%s]\n%s", headline(j), place, o.MaskedText(from, to, mask)), nil
}

type observedJob struct {
	ID      string `json:"id"`
	Command string `json:"command"`
	By      string `json:"by,omitempty"`
	Status  string `json:"status"`
	Last    string `json:"last,omitempty"`
}

// observe lists the jobs that are alive and the latest others. Only the newest
// and the one on screen come with output.
func (r *Run) observe() any {
	jobs, shown := r.Jobs()
	var observed []observedJob
	for i, j := range jobs {
		if !j.Alive() && i != shown && i < len(jobs)-observedFinished {
			continue
		}
		row := observedJob{ID: j.ID, Command: oneLine(r.mask(j.Command), observedWidth), Status: j.Status()}
		if j.ByUser {
			row.By = "user"
		}
		if i == shown || i == len(jobs)-1 {
			row.Last = r.lastLines(j.ID)
		}
		observed = append(observed, row)
	}
	if observed == nil {
		return nil
	}
	return observed
}

func (r *Run) lastLines(id string) string {
	j, err := r.find(id)
	if err != nil || len(j.guarded) > 0 || environmentRead().MatchString(j.Command) {
		return ""
	}
	o := j.log.snapshot()
	var last []string
	for _, line := range slices.Backward(o.masked(max(o.End-4*observedLines, o.First), o.End, r.mask)) {
		if text := strings.TrimSpace(line.Text); text != "" && len(last) < observedLines {
			last = append(last, termtext.Truncate(text, observedWidth))
		}
	}
	slices.Reverse(last)
	return strings.Join(last, "\n")
}

// A Transcript is how a command ended, with all of its output that is kept.
type Transcript struct {
	Job
	Output string
	// Cut says that the start of the output is not kept.
	Cut bool
}

type captureKey struct{}

// Capture lets a program that calls run_command get the outcome as data, where a model gets a report. taken returns nil
// unless a command has ended.
func Capture(ctx context.Context) (_ context.Context, taken func() *Transcript) {
	into := &atomic.Pointer[Transcript]{}
	return context.WithValue(ctx, captureKey{}, into), into.Load
}

func capture(ctx context.Context, j Job, o Output, mask func(string) string) {
	if into, ok := ctx.Value(captureKey{}).(*atomic.Pointer[Transcript]); ok {
		into.Store(&Transcript{j, o.MaskedText(o.First, o.End, mask), o.First > 0})
	}
}
