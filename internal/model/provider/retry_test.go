package provider

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/copane/copane/internal/dev/testkit"
	"github.com/copane/copane/session"
)

func persistent(t *testing.T, e Endpoint) *runner {
	r := runnerFor(t, e)
	r.attempts = maxAttempts
	return r
}

func TestWaitThatTheServerAsksForIsShownAndCanBeCancelled(t *testing.T) {
	s := newServer(t, wireChat, act{status: 429, retryAfter: "90"})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	start, retry := time.Now(), session.Retry{}
	_, err := persistent(t, s.Endpoint).Run(ctx, session.Request{Messages: []session.Message{ask("hi")}}, func(d session.Delta) {
		retry = *d.Retry
		cancel()
	})
	if !errors.Is(err, context.Canceled) || retry.At.Before(start.Add(90*time.Second)) || retry.Attempt != 2 || len(s.sent()) != 1 {
		t.Errorf("got %v after %+v", err, retry)
	}
	holds(t, retry.Cause, "limiting the rate", "!Try again")
}

func TestWhatWaitingCannotMendFailsAtOnce(t *testing.T) {
	for want, a := range map[string]act{
		"Try again in 5h0m0s":  {status: 429, retryAfter: "18000"},
		"Try again in 3h12m5s": refuse(429, "Limit reached. Please try again in 3h12m5.2s."),
		"Try again in 2h30m":   refuse(429, "Your quota resets in 2 hours, 30 minutes"),
		"today's quota":        {status: 429, body: `[{"error":{"message":"Please retry in 34.5s.","details":[{"quotaId":"GenerateRequestsPerDayPerProjectPerModel"}]}}]`},
		"tomorrow":             refuse(429, "Rate limit exceeded: free-models-per-day"),
		"Add credit":           refuse(400, "Your credit balance is too low"),
		"refused the request":  refuse(400, "tools.0: the service for that is unavailable"),
		"no key is set":        refuse(401, "who?"),
	} {
		s := newServer(t, wireChat, a)
		if _ = wantError(t, runOn(t, persistent(t, s.Endpoint)).err, want); len(s.sent()) != 1 {
			t.Errorf("%s: %d requests", want, len(s.sent()))
		}
	}
	if o := runOn(t, persistent(t, Endpoint{BaseURL: testkit.ClosedURL(t)})); wantError(t, o.err, "Start the server").Retryable || o.retries != nil {
		t.Errorf("got %+v", o)
	}
}

func TestAttemptsAreBounded(t *testing.T) {
	model := testkit.NewModel(t)
	for _, failure := range []testkit.Step{testkit.Cut(), testkit.Fail(408, "late"), testkit.Fail(500, "a"), testkit.Fail(429, "try again in 2ms"), testkit.Fail(503, "the last")} {
		model.Reply(failure)
	}
	if o := runOn(t, persistent(t, endpointOf(model))); wantError(t, o.err, "the last") != nil && len(o.retries) != maxAttempts-1 {
		t.Errorf("got %+v", o.retries)
	}
}

func FuzzStatedWait(f *testing.F) {
	f.Add("Retry after 99999999999999999999 days, 1.5ms")
	f.Fuzz(func(t *testing.T, message string) {
		if wait := statedWait(message); wait < 0 {
			t.Fatal(wait)
		}
	})
}
