package workflow

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.starlark.net/starlark"
)

// maxStages bounds the record, which is written whole at each one.
const maxStages = 1000

// A stopError ends the attempt as Stopped.
type stopError struct{ reason, redo string }

func (e *stopError) Error() string { return e.reason }

func (r *runner) stop(a arguments) (starlark.Value, error) {
	var reason string
	if err := a.unpack("reason", &reason); err != nil {
		return nil, err
	}
	stop := &stopError{reason: oneLine(reason)}
	if !r.started {
		stop.redo = r.from
	}
	// The signal that led here would lead here again.
	last := r.lastStage()
	if err := r.forget(func(res result) bool { return res.Kind == "signal" && res.Stage == last }); err != nil {
		return nil, err
	}
	return nil, stop
}

func (r *runner) lastStage() string {
	if len(r.entered) == 0 {
		return ""
	}
	return r.entered[len(r.entered)-1]
}

func checkStageName(name string) error {
	if !madeOf(name, lowercase+digits+"-") || !madeOf(name[:1], lowercase) || len(name) > maxNameBytes {
		return fmt.Errorf("the stage name %.140q must be lower-case letters, digits and hyphens, and start with a letter", name)
	}
	return nil
}

type stageSpec struct {
	name    string
	work    starlark.Callable
	result  schema
	summary starlark.Value
	limit
}

func (r *runner) stage(a arguments) (starlark.Value, error) {
	var spec stageSpec
	if err := a.unpack(spec.with("name", &spec.name, "work", &spec.work, "result??", &spec.result, "summary??", &spec.summary)...); err != nil {
		return nil, err
	}
	switch err := checkStageName(spec.name); {
	case err != nil:
		return nil, a.errorf("%w", err)
	case r.here.stage != "":
		return nil, a.errorf("stage %q is still open: stages follow one another, and do not nest", r.here.stage)
	case r.here.inside != "":
		return nil, a.errorf("a stage cannot start inside %s: put that inside the stage", r.here.inside)
	case len(r.entered) == maxStages:
		return nil, a.errorf("a run can have %d stages at most: use ctx.step for the rounds of a loop", maxStages)
	case slices.Contains(r.entered, spec.name):
		return nil, a.errorf("stage %q was already entered: put the loop inside the stage, or give each round a name", spec.name)
	}
	if !r.started {
		res, found := r.recorded(stageKey(spec.name))
		if spec.name != r.from && (found || r.from != "") {
			return r.reuse(spec, res, found)
		}
		if err := r.startAt(spec.name); err != nil {
			return nil, err
		}
	}
	return r.nested(spec.limit, func(s *scope) (starlark.Value, error) {
		s.stage, s.lifetime = spec.name, &lifetime{s.ctx}
		return r.runStage(spec)
	})
}

// startAt discards the results that followed the reused stages. A stage that is resumed rather than redone keeps its
// steps.
func (r *runner) startAt(name string) error {
	r.started = true
	return r.forget(func(res result) bool {
		return res.Stage != "" && !slices.Contains(r.entered, res.Stage) && (res.Stage != name || name == r.from)
	})
}

func (r *runner) reuse(spec stageSpec, res result, found bool) (starlark.Value, error) {
	var problem string
	switch mismatch := spec.check(res.Value); {
	case !found && spec.result.given():
		problem = fmt.Sprintf("comes before %s, and has no recorded result", r.from)
	case !compatible(res.Version, r.script.Meta.Version):
		problem = fmt.Sprintf("was recorded by version %s of the workflow, which is now %s", res.Version, r.script.Meta.Version)
	case mismatch != nil:
		problem = "has a recorded result that no longer fits: " + mismatch.Error()
	}
	if problem != "" {
		return nil, &stopError{fmt.Sprintf("stage %s %s", spec.name, problem), spec.name}
	}
	if !found {
		res = result{Kind: "stage", Stage: spec.name, Attempt: r.attempt, Started: time.Now(), Ended: time.Now(), Summary: "skipped"}
		if err := r.record(stageKey(spec.name), res, nil); err != nil {
			return nil, err
		}
	}
	r.entered = append(r.entered, spec.name)
	r.update("stage "+spec.name+": reused", func(s *Snapshot) {
		s.Stages = append(s.Stages, StageState{
			Name: spec.name, Status: Succeeded, Reused: true, Attempt: res.Attempt,
			Started: res.Started, Ended: res.Ended, Summary: res.Summary,
		})
	})
	return fromJSON(res.Value)
}

func (spec stageSpec) check(value json.RawMessage) error {
	if value == nil {
		value = json.RawMessage("null")
	}
	if !spec.result.given() && string(value) != "null" {
		return errors.New(`there is a value, but no schema: add one, such as result = {"type": "object"}, or result = {} for any`)
	}
	return spec.result.check(value)
}

func (r *runner) runStage(spec stageSpec) (starlark.Value, error) {
	r.entered = append(r.entered, spec.name)
	res := result{Kind: "stage", Stage: spec.name, Started: time.Now()}
	before := r.snapshot().Usage
	r.mu.Lock()
	r.before = before
	r.mu.Unlock()
	err := r.saveChange("stage "+spec.name+": started", func(s *Snapshot) {
		s.Redo = ""
		s.Stages = append(s.Stages, StageState{Name: spec.name, Status: Running, Attempt: r.attempt, Started: res.Started})
	})
	if err != nil {
		return nil, err
	}
	if res.Value, err = r.work(spec); err != nil {
		return nil, err
	}
	res.Summary = r.summarize(spec.summary, res.Value)
	if err := r.record(stageKey(spec.name), res, nil); err != nil {
		return nil, err
	}
	used := add(r.snapshot().Usage, before, -1)
	r.update(strings.TrimSuffix("stage "+spec.name+": succeeded: "+res.Summary, ": "), func(s *Snapshot) {
		stage := &s.Stages[len(s.Stages)-1]
		stage.Status, stage.Ended, stage.Summary, stage.Usage = Succeeded, time.Now(), res.Summary, used
	})
	return fromJSON(res.Value)
}

func (r *runner) work(spec stageSpec) (json.RawMessage, error) {
	value, err := starlark.Call(r.here.thread, spec.work, nil, nil)
	if err != nil {
		return nil, err
	}
	data, err := toJSON(value)
	if err == nil {
		err = spec.check(data)
	}
	if err != nil {
		return nil, fmt.Errorf("the result of stage %s: %w", spec.name, err)
	}
	return data, r.drainRoutes()
}

// summarize never fails, as a faulty summary must not lose the stage's work.
func (r *runner) summarize(summary starlark.Value, data json.RawMessage) string {
	if summary == nil {
		return ""
	}
	value, err := fromJSON(data)
	if fn, ok := summary.(starlark.Callable); ok && err == nil {
		summary, err = starlark.Call(r.here.thread, fn, starlark.Tuple{value}, nil)
	}
	var text string
	if err == nil {
		text, err = asText(summary)
	}
	if err != nil {
		text = "no summary: " + err.Error()
	}
	return oneLine(text)
}

// checkFromStageReached fails if the script returned without reaching the stage of --from-stage.
func (r *runner) checkFromStageReached() error {
	if r.from == "" || r.started {
		return nil
	}
	return &stopError{reason: fmt.Sprintf("stage %s was never reached; the stages were: %s", r.from, strings.Join(r.entered, ", "))}
}
