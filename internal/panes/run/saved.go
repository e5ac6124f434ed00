package run

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/copane/copane/internal/text/termtext"
)

// savedBytes is how much of each job's output stays with the conversation.
const savedBytes = 8_000

type saved struct {
	LastID int        `json:"lastId"`
	Jobs   []savedJob `json:"jobs,omitempty"`
}

type savedJob struct {
	Job
	First   int      `json:"first,omitempty"`
	Tail    string   `json:"tail,omitempty"`
	Guarded []string `json:"guarded,omitempty"`
}

// Save returns the finished jobs with the end of their output, or nil if no job has run.
func (r *Run) Save() json.RawMessage {
	r.mu.Lock()
	jobs, state := slices.Clone(r.jobs), saved{LastID: r.lastID}
	r.mu.Unlock()
	if len(jobs) == 0 {
		return nil
	}
	for _, j := range jobs {
		if job := j.state(); job.State != Running {
			first, tail := j.log.snapshot().tail(r.mask)
			state.Jobs = append(state.Jobs, savedJob{job, first, tail, j.guarded})
		}
	}
	data, _ := json.Marshal(state) // it holds nothing that can fail to encode
	return data
}

// tail keeps colours but not secrets, as it is stored.
func (o Output) tail(mask func(string) string) (first int, text string) {
	first = o.backward(savedBytes)
	lines := o.masked(first, o.End, mask)
	for i, line := range lines {
		if original := o.Line(first + i); termtext.Plain(original.Text) == line.Text {
			lines[i] = original
		}
	}
	if len(lines) == 0 {
		return first, ""
	}
	return first, join(lines) + "\n"
}

// Load takes in what Save returned. It is for a pane that has no jobs yet.
func (r *Run) Load(data json.RawMessage) error {
	var state saved
	if err := json.Unmarshal(data, &state); err != nil {
		return fmt.Errorf("the saved commands cannot be read: %w", err)
	}
	var jobs []*job
	for _, s := range state.Jobs[max(len(state.Jobs)-maxFinished, 0):] {
		if s.State != Running {
			jobs = append(jobs, s.restore())
		}
	}
	r.adopt(jobs, state.LastID)
	return nil
}

// HandOver gives the jobs that are alive to another pane, and starts no more here. It then calls
// redirect, which sends callers to that pane. Until that returns, a command waits to be refused.
func (r *Run) HandOver(next *Run, redirect func()) {
	r.handingOver.Lock()
	defer r.handingOver.Unlock()
	next.adopt(r.shut())
	redirect()
}

// adopt lists jobs in place of any with the same id. New ones never take an id that has been used.
func (r *Run) adopt(jobs []*job, lastID int) {
	r.update(func() {
		for _, j := range jobs {
			j.pane.Store(r)
			r.jobs = append(slices.DeleteFunc(r.jobs, func(old *job) bool { return old.ID == j.ID }), j)
		}
		r.lastID = max(r.lastID, lastID)
		slices.SortStableFunc(r.jobs, func(a, b *job) int { return a.Started.Compare(b.Started) })
		if len(r.jobs) > 0 {
			r.shown = r.jobs[len(r.jobs)-1].ID
		}
	})
}

// restore decodes the output again, as the store is not trusted to hold only colours.
func (s savedJob) restore() *job {
	j := &job{Job: s.Job, log: newLog(max(s.First, 0)), guarded: s.Guarded}
	j.log.write([]byte(s.Tail))
	j.log.close()
	return j
}
