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
		if job := r.state(j); job.State != Running {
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

// Load replaces the finished jobs with saved ones, or for nil with none. Jobs
// that are alive go on, and new ones never take an id that has been used.
func (r *Run) Load(data json.RawMessage) error {
	var state saved
	if len(data) > 0 {
		if err := json.Unmarshal(data, &state); err != nil {
			return fmt.Errorf("the saved commands cannot be read: %w", err)
		}
	}
	r.update(func() {
		r.jobs = slices.DeleteFunc(r.jobs, func(j *job) bool { return !j.Alive() })
		r.lastID = max(r.lastID, state.LastID)
		for _, s := range state.Jobs[max(len(state.Jobs)-maxFinished, 0):] {
			if s.State != Running && r.index(s.ID) < 0 {
				r.jobs = append(r.jobs, s.restore())
			}
		}
		slices.SortStableFunc(r.jobs, func(a, b *job) int { return a.Started.Compare(b.Started) })
		r.shown = ""
		if len(r.jobs) > 0 {
			r.shown = r.jobs[len(r.jobs)-1].ID
		}
	})
	return nil
}

// restore decodes the output again, as the store is not trusted to hold only colours.
func (s savedJob) restore() *job {
	j := &job{Job: s.Job, log: newLog(max(s.First, 0)), guarded: s.Guarded}
	j.log.write([]byte(s.Tail))
	j.log.close()
	return j
}
