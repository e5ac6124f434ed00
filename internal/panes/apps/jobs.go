package apps

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/copane/copane/internal/panes/panekit"
	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/surfaces"
)

const (
	// firstWait is how long a call waits for async work before the model is told that it goes on.
	firstWait = 20 * time.Second
	laterWait = 5 * time.Minute
	jobsKept  = 100
	// noticeBytes is under what a session quotes in a notice, whose cut would take the opening tag.
	noticeBytes = 1300
	waitAction  = "wait_for_app"
)

// A job is async work of an application.
type job struct {
	id       string
	action   *Action
	progress chan surfaces.Progress // the latest that is unread

	done  chan struct{} // closed once the rest is set
	value any
	err   error
}

// followed makes the end of async work the result of its call. Only work that
// outlasts firstWait, or the turn, is left to go on.
func (a *Action) followed(run surfaces.Handler) surfaces.Handler {
	return func(ctx context.Context, call *surfaces.Call) (any, error) {
		value, err := run(ctx, call)
		pending, _ := value.(*surfaces.Pending)
		if pending == nil || pending.Wait == nil || err != nil {
			return value, err
		}
		if call.ByUser {
			return pending.Wait(ctx, call)
		}
		j := a.startJob(ctx, call, pending.Wait)
		if j.endsWithin(ctx, firstWait, call) {
			return j.value, j.err
		}
		a.remote.registry.keep(j)
		told := j.goesOn()
		if pending.Data != nil {
			told += fmt.Sprintf("\nOn starting, it said:\n%s", pending.Data)
		}
		return &surfaces.Pending{Data: told, Wait: j.notice, OutlivesMount: true}, nil
	}
}

// startJob waits apart from the turn. The wait ends with the application's connection at the latest.
func (a *Action) startJob(ctx context.Context, call *surfaces.Call, wait surfaces.Handler) *job {
	j := &job{
		id: strings.ToLower(rand.Text()[:6]), action: a,
		progress: make(chan surfaces.Progress, 1), done: make(chan struct{}),
	}
	crash.Go(func() {
		defer close(j.done)
		j.value, j.err = wait(context.WithoutCancel(ctx), call.WithProgress(j.report))
	})
	return j
}

func (j *job) report(p surfaces.Progress) { channel.Replace(j.progress, p) }

// endsWithin waits for the job, and shows its progress on the row of the call that waits.
func (j *job) endsWithin(ctx context.Context, limit time.Duration, call *surfaces.Call) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var latest *surfaces.Progress
	for {
		select {
		case p := <-j.progress:
			call.Report(p)
			latest = &p
		case <-j.done:
			return true
		case <-ctx.Done():
			if latest != nil {
				select {
				case j.progress <- *latest: // for the next to wait, unless there is a newer one
				default:
				}
			}
			return channel.Closed(j.done)
		}
	}
}

func (j *job) waitCall() string { return fmt.Sprintf(`apps.%s {"job":%q}`, waitAction, j.id) }

func (j *job) goesOn() string {
	return j.action.ID + " has not finished, and may yet fail. To wait for its outcome, call " + j.waitCall() + "."
}

// notice is what the model is told unasked when the job ends. Several may be under way, so it names the job.
func (j *job) notice(context.Context, *surfaces.Call) (any, error) {
	<-j.done
	told := fmt.Sprintf("That was %s, job %s.", j.action.ID, j.id)
	switch {
	case len(encode(j.value)) > noticeBytes:
		told += " For its result, call " + j.waitCall() + "."
	case j.value != nil:
		told += fmt.Sprintf("\n%s", j.value)
	}
	return told, j.err
}

// keep makes room by forgetting the oldest job that has ended.
func (r *Registry) keep(j *job) {
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.jobs, func(j *job) bool { return channel.Closed(j.done) })
	if len(r.jobs) >= jobsKept && i >= 0 {
		r.jobs = slices.Delete(r.jobs, i, i+1)
	}
	r.jobs = append(r.jobs, j)
}

func (r *Registry) job(id string) *job {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(r.jobs, func(j *job) bool { return j.id == id }); i >= 0 {
		return r.jobs[i]
	}
	return nil
}

func (r sight) waitAction() surfaces.Action {
	return surfaces.Action{
		ID: waitAction, Effect: surfaces.EffectView, Run: panekit.Typed(r.waitForJob),
		Description: "Wait for unfinished work.",
		Input: json.RawMessage(`{"type":"object","properties":{"job":{"type":"string","maxLength":200}},
			"required":["job"],"additionalProperties":false}`),
	}
}

func (r sight) waitForJob(ctx context.Context, call *surfaces.Call, params struct{ Job string }) (any, error) {
	j := r.registry.job(params.Job)
	if j == nil || !r.offers(j.action.remote.ID, j.action.ID) {
		message := fmt.Sprintf("There is no job %q. Jobs are not kept when copane ends.", params.Job)
		return nil, &surfaces.Error{Code: surfaces.CodeNotFound, Message: message}
	}
	call.Summarize(j.action.remote.ID + " " + j.action.ID)
	switch {
	case j.endsWithin(ctx, laterWait, call):
		return j.value, j.err
	case ctx.Err() != nil:
		return j.goesOn(), ctx.Err()
	}
	return nil, &surfaces.Error{Code: surfaces.CodeTimeout, Message: j.goesOn()}
}
