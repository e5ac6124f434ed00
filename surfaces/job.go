package surfaces

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/sys/crash"
)

// jobsKept bounds the statuses that a surface remembers.
const jobsKept = 20

type jobStatus struct {
	Status string `json:"status"` // polling, done or failed
	Progress
	RequestID string          `json:"requestId,omitempty"`
	Dispatch  json.RawMessage `json:"dispatchResult,omitempty"`
	Error     *Error          `json:"error,omitempty"`
	Interim   bool            `json:"interim"`
	Earlier   []jobStatus     `json:"earlier,omitempty"`
}

type job struct {
	observation string
	status      jobStatus
	progress    chan Progress // the latest that is unread
}

// jobs is the status of one surface's async work, oldest first.
type jobs struct {
	mu   sync.Mutex
	list []*job
}

func (js *jobs) add(j *job) {
	js.mu.Lock()
	defer js.mu.Unlock()
	if len(js.list) == jobsKept {
		i := max(0, slices.IndexFunc(js.list, func(old *job) bool { return !old.status.Interim }))
		js.list = slices.Delete(js.list, i, i+1)
	}
	js.list = append(js.list, j)
}

func (js *jobs) finish(j *job, err *Error) {
	js.mu.Lock()
	defer js.mu.Unlock()
	j.status.Status, j.status.Error, j.status.Interim = "done", err, false
	if err != nil {
		j.status.Status = "failed"
	}
}

func (js *jobs) report(j *job, p Progress) {
	js.mu.Lock()
	defer js.mu.Unlock()
	j.status.Progress = p
	channel.Replace(j.progress, p)
}

// status returns the value of a status observation, or nil.
func (js *jobs) status(observation string) *jobStatus {
	js.mu.Lock()
	defer js.mu.Unlock()
	var newest *jobStatus
	for _, j := range slices.Backward(js.list) {
		switch {
		case j.observation != observation:
		case newest == nil:
			newest = new(j.status)
		default:
			newest.Earlier = append(newest.Earlier, j.status)
		}
	}
	return newest
}

func (f *flow) startJob(call *Call, pending *Pending, dispatch json.RawMessage) (<-chan Result, <-chan Progress) {
	j := &job{
		observation: f.mount.ID + ":" + f.action.ID + ":status",
		status:      jobStatus{Status: "polling", RequestID: f.request.ID, Dispatch: dispatch, Interim: true},
		progress:    make(chan Progress, 1),
	}
	f.mount.jobs.add(j)
	f.job.Store(j)

	final := make(chan Result, 1)
	var once sync.Once
	finish := func(result Result) {
		once.Do(func() {
			f.mount.jobs.finish(j, result.Error)
			result.Started = true
			final <- f.summarized(f.masked(result))
			f.gate.Changed()
		})
	}
	alive := f.mount.alive
	if pending.OutlivesMount {
		alive = context.WithoutCancel(alive)
	}
	// Unmounting ends the job even if Wait takes no notice.
	gone := failure(CodeSurfaceNotMounted, "The surface %s was removed before the job ended.", f.mount.ID)
	unwatch := context.AfterFunc(alive, func() { finish(Result{Error: gone}) })
	crash.Go(func() {
		data, err := encodeOutcome(protect(func() (any, error) { return pending.Wait(alive, call) }))
		result := Result{Data: data}
		switch {
		case alive.Err() != nil:
			result.Error = gone
		case err != nil:
			result.Error = coded(alive, err, CodeJobFailed)
		}
		unwatch()
		finish(result)
	})
	return final, j.progress
}
