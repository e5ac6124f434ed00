package surfaces

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

const noteInput = `{"type":"object","properties":{"text":{"type":"string","minLength":1},"times":{"type":"integer","minimum":1}},"required":["text"]}`

// A rig is a gate with the surface "pad", whose actions answer with their params.
type rig struct {
	*Gate
	t       testing.TB
	runs    atomic.Int32
	unmount func()
}

func newRig(t testing.TB, options Options, more ...Action) *rig {
	r := &rig{Gate: NewGate(options), t: t}
	r.unmount = r.mount(r.pad(more...))
	return r
}

func (r *rig) pad(more ...Action) Surface {
	echo := func(_ context.Context, call *Call) (any, error) {
		r.runs.Add(1)
		return call.Params, nil
	}
	return Surface{ID: "pad", Description: "A notepad. It holds notes.", Actions: append([]Action{
		{ID: "look", Description: "Look: Shows a note. Any note.", Title: "Look", Input: json.RawMessage(noteInput), Effect: EffectView, Run: echo},
		{ID: "note", Input: json.RawMessage(noteInput), Confirm: true, Tool: true, Run: echo},
	}, more...)}
}

func (r *rig) mount(s Surface) func() {
	r.t.Helper()
	unmount, err := r.Mount(s)
	if err != nil {
		r.t.Fatal(err)
	}
	return unmount
}

func (r *rig) call(action, params string) Result { return r.Do(r.t.Context(), request(action, params)) }

func (r *rig) wantRuns(want int32) {
	r.t.Helper()
	if got := r.runs.Load(); got != want {
		r.t.Errorf("ran %d times, want %d", got, want)
	}
}

func request(action, params string) Request {
	return Request{Surface: "pad", Action: action, Params: json.RawMessage(params)}
}

func wantError(t testing.TB, result Result, code string, parts ...string) {
	t.Helper()
	if result.Error == nil || result.Error.Code != code {
		t.Fatalf("got %#v with %s, want %s", result.Error, result.Data, code)
	}
	for _, part := range parts {
		if !strings.Contains(result.Error.Message, part) {
			t.Errorf("%q does not say %q", result.Error.Message, part)
		}
	}
}

func wantData(t testing.TB, result Result, want string) {
	t.Helper()
	if result.Error != nil || string(result.Data) != want {
		t.Fatalf("got %s and %v, want %s", result.Data, result.Error, want)
	}
}

func TestMountRefusesAFaultySurface(t *testing.T) {
	run := func(context.Context, *Call) (any, error) { return nil, nil }
	plan := func(context.Context, *Call) (Plan, error) { return Plan{}, nil }
	with := func(actions ...Action) Surface { return Surface{ID: "other", Actions: actions} }
	for want, s := range map[string]Surface{
		"reserved":       {ID: "oui"},
		`"Pad"`:          {ID: "Pad"},
		`"a_b"`:          {ID: "a_b"},
		`"go_"`:          with(Action{ID: "go_", Run: run}),
		"twice":          with(Action{ID: "go", Run: run}, Action{ID: "go", Run: run}),
		"exactly one":    with(Action{ID: "go"}),
		"Run and Plan":   with(Action{ID: "go", Run: run, Plan: plan}),
		"not JSON":       with(Action{ID: "go", Run: run, Input: json.RawMessage(`{`)}),
		"already has":    with(Action{ID: "note", Run: run}),
		`"read" is rese`: with(Action{ID: "read", Run: run, Tool: true}),
		"no Value":       {ID: "other", Observations: []Observation{{ID: "state"}}},
	} {
		if _, err := newRig(t, Options{}).Mount(s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTheNewestMountServesAtTheOldestPlace(t *testing.T) {
	r := newRig(t, Options{})
	r.mount(Surface{ID: "other"})
	unmount := r.mount(Surface{ID: "pad", Name: "second"})
	if got := r.Surfaces(); len(got) != 2 || got[0].Name != "second" {
		t.Errorf("got %+v", got)
	}
	wantError(t, r.call("look", `{"text":"a"}`), CodeActionNotFound)
	unmount()
	wantError(t, r.call("nope", ``), CodeActionNotFound, "look, note")
	r.unmount()
	wantError(t, r.call("look", ``), CodeSurfaceNotMounted, "other")
}

func TestBadParamsAreExplainedAndNeverRun(t *testing.T) {
	r := newRig(t, Options{})
	for params, want := range map[string]string{
		``:                        `missing ["text"]`,
		`null`:                    "It takes: text: string, times?: integer ≥1",
		`{"text":`:                "not valid JSON",
		`[]`:                      "one JSON object",
		`{"text":5}`:              `text: type: 5 has type "integer", want "string"`,
		`{"text":null}`:           `text: type: null has`,
		`{"text":"a","Times":-1}`: `must be spelled "times"`,
		`{"text":"\ud800"}`:       "surrogate",
		`{"text":"a","times":"` + strings.Repeat("9", 9000) + `"}`: `want "integer"`,
	} {
		result := r.call("look", params)
		if wantError(t, result, CodeInvalidParams, want); len(result.Error.Message) > 500 {
			t.Errorf("the message has %d bytes", len(result.Error.Message))
		}
	}
	r.wantRuns(0)
}

func TestTheHandlerGetsTheParamsThatWereValidated(t *testing.T) {
	r := newRig(t, Options{})
	wantData(t, r.call("look", `{"text":"<a>","times":null}`), `{"text":"<a>"}`)
	wantData(t, r.call("look", `{"times":-1,"text":"a","times":2.0}`), `{"times":2,"text":"a"}`)
}

func TestNullStaysWhereTheSchemaTakesIt(t *testing.T) {
	r := newRig(t, Options{}, Action{
		ID: "set", Run: func(_ context.Context, call *Call) (any, error) { return call.Params, nil },
		Input: json.RawMessage(`{"properties":{"any":{},"or":{"type":["string","null"]},"rows":{"items":{"properties":{"n":{"type":"integer"}}}}}}`),
	})
	wantData(t, r.call("set", `{"any":null,"or":null,"rows":[{"n":null}]}`), `{"any":null,"or":null,"rows":[{}]}`)
}

func TestAFaultySchemaFailsOnlyItsOwnAction(t *testing.T) {
	r := newRig(t, Options{}, Action{ID: "odd", Input: json.RawMessage(`{"$ref":"#/nowhere"}`), Run: func(context.Context, *Call) (any, error) { return nil, nil }})
	wantError(t, r.call("odd", `{}`), CodeExecution, "schema")
	wantData(t, r.call("look", `{"text":"a"}`), `{"text":"a"}`)
}

func TestALateCallFromAStoppedTurnNeverRuns(t *testing.T) {
	r := newRig(t, Options{})
	ctx, stop := context.WithCancel(t.Context())
	inTurn := func(id string) Result {
		req := request("look", `{"text":"a"}`)
		req.TurnID = id
		return r.Do(t.Context(), req)
	}
	first, second := r.BeginTurn(ctx), r.BeginTurn(t.Context())
	wantData(t, inTurn(first), `{"text":"a"}`)
	stop()
	wantError(t, inTurn(first), CodeStopped)
	wantError(t, inTurn("made-up"), CodeStopped)
	wantData(t, inTurn(second), `{"text":"a"}`)
	r.wantRuns(2)
}

func TestARepeatedRequestRunsOnce(t *testing.T) {
	r := newRig(t, Options{})
	do := func(id, text string) Result {
		req := request("look", `{"text":"`+text+`"}`)
		req.ID = id
		return r.Do(t.Context(), req)
	}
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() { do("one", "first") })
	}
	wg.Wait()
	for i := range answersKept - 1 {
		do(fmt.Sprint(i), "a")
	}
	wantData(t, do("one", "second"), `{"text":"first"}`)
	r.wantRuns(answersKept)
	do("last", "a")
	wantData(t, do("one", "second"), `{"text":"second"}`)
}

func TestFailuresKeepTheirCodeValueAndSummary(t *testing.T) {
	fails := func(id string, fn func(*Call) (any, error)) Action {
		return Action{ID: id, Run: func(_ context.Context, call *Call) (any, error) { return fn(call) }}
	}
	r := newRig(t, Options{},
		fails("own", func(*Call) (any, error) { return nil, fmt.Errorf("saving: %w", &Error{"app:full", "no room"}) }),
		fails("part", func(c *Call) (any, error) { c.Summarize("half way"); return "so far", errors.New("broke") }),
		fails("crash", func(*Call) (any, error) { panic("boom") }),
		fails("odd", func(*Call) (any, error) { return func() {}, nil }),
		Action{ID: "plan", Plan: func(context.Context, *Call) (Plan, error) { panic("early") }},
	)
	own := r.call("own", `{"n":1,"body":"two\nlines","path":"a.txt"}`)
	wantError(t, own, "app:full", "saving: no room")
	part := r.call("part", `{"path":"a.txt"}`)
	if wantError(t, part, CodeExecution, "broke"); string(part.Data) != `"so far"` || part.Summary != "half way" || own.Summary != "a.txt" {
		t.Errorf("got %+v and %+v", own, part)
	}
	wantError(t, r.call("crash", ``), CodeExecution, "boom")
	wantError(t, r.call("plan", ``), CodeExecution, "early")
	wantError(t, r.call("odd", ``), CodeExecution, "cannot be sent")
}

func TestStopDoesNotWaitForASlowHandlerOrPlan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		var r *rig
		r = newRig(t, Options{},
			Action{ID: "deaf", Run: func(context.Context, *Call) (any, error) { <-release; return "late", nil }},
			Action{ID: "slow_plan", Plan: func(context.Context, *Call) (Plan, error) { <-release; return Plan{Run: r.pad().Actions[0].Run}, nil }},
			Action{ID: "killed", Run: func(ctx context.Context, _ *Call) (any, error) { <-ctx.Done(); return "output", ctx.Err() }},
			Action{ID: "done", Run: func(ctx context.Context, _ *Call) (any, error) { <-ctx.Done(); return "saved", nil }},
		)
		stopDuring := func(action string) Result {
			turn, stop := context.WithCancel(t.Context())
			req, done := request(action, ``), make(chan Result)
			req.TurnID = r.BeginTurn(turn)
			go func() { done <- r.Do(t.Context(), req) }()
			synctest.Wait()
			stop()
			return <-done
		}
		wantError(t, stopDuring("deaf"), CodeStopped)
		wantError(t, stopDuring("slow_plan"), CodeStopped)
		wantData(t, stopDuring("done"), `"saved"`)
		killed := stopDuring("killed")
		if wantError(t, killed, CodeStopped); string(killed.Data) != `"output"` {
			t.Errorf("the output so far is %s", killed.Data)
		}
		close(release)
		synctest.Wait()
		r.wantRuns(0)
	})
}

func BenchmarkDo(b *testing.B) {
	r := newRig(b, Options{})
	for b.Loop() {
		wantData(b, r.call("look", `{"text":"a"}`), `{"text":"a"}`)
	}
}
