package surfaces

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
)

const readStatus = `{"surface":"pad","observation":"pad:build:status","path":"`

// building is an async action whose jobs end with what the channel gives, and heed nothing else.
func building(outcome <-chan error) Action {
	return Action{ID: "build", Async: true, Run: func(context.Context, *Call) (any, error) {
		return &Pending{Data: "started", Wait: func(ctx context.Context, call *Call) (any, error) {
			call.Report(Progress{Message: "linking"})
			return "log", errors.Join(<-outcome, ctx.Err())
		}}, nil
	}}
}

func TestAJobOutlivesItsTurnAndAFailureEndsAsAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		outcome := make(chan error)
		r := newRig(t, Options{}, building(outcome))
		turn, stop := context.WithCancel(t.Context())
		req := request("build", ``)
		req.ID, req.TurnID = "first", r.BeginTurn(turn)
		first := r.Do(turn, req)
		wantData(t, first, `"started"`)
		if r.Do(turn, req).Final != nil {
			t.Error("a repeat could take the final result")
		}
		stop()
		synctest.Wait()
		second := r.call("build", ``)
		synctest.Wait()
		wantData(t, r.tool("read", readStatus+`/message"}`), `{"value":"linking"}`)

		outcome <- nil
		wantData(t, <-first.Final, `"log"`)
		outcome <- errors.New("exit 2")
		wantError(t, <-second.Final, CodeJobFailed, "exit 2")
		wantData(t, r.tool("read", readStatus+`/status"}`), `{"value":"failed"}`)
		wantData(t, r.tool("read", readStatus+`/earlier/0/status"}`), `{"value":"done"}`)
		if got := r.Snapshot(1000); len(got) > 0 {
			t.Errorf("the snapshot holds %v", got)
		}
	})
}

func TestUnmountingEndsJobsAndTheirStatusesAreBounded(t *testing.T) {
	outcome := make(chan error)
	defer close(outcome)
	r := newRig(t, Options{}, building(outcome))
	var results []Result
	for range jobsKept + 5 {
		results = append(results, r.call("build", ``))
	}
	if got := len(r.view(nil).mounted("pad").jobs.status("pad:build:status").Earlier); got != jobsKept-1 {
		t.Errorf("%d earlier jobs are kept", got)
	}
	r.unmount()
	for _, result := range results {
		wantError(t, <-result.Final, CodeSurfaceNotMounted)
	}
}

func TestProgressIsHeardOnlyUntilTheAnswer(t *testing.T) {
	var kept *Call
	r := newRig(t, Options{}, Action{ID: "work", Run: func(_ context.Context, call *Call) (any, error) {
		kept = call
		call.Report(Progress{Done: 1})
		return nil, nil
	}})
	heard, req := 0, request("work", ``)
	req.OnProgress = func(p Progress) { heard += p.Done }
	r.Do(t.Context(), req)
	if kept.Report(Progress{Done: 10}); heard != 1 {
		t.Errorf("heard %d", heard)
	}
}
