package workflow

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/copane/copane/internal/store"
)

const (
	recordFormat = 1
	saveInterval = 250 * time.Millisecond
)

// An attemptRecord has a status only once the attempt has ended.
type attemptRecord struct {
	Format int `json:"format"`
	Snapshot
}

// A result is the recorded outcome of a stage, step, sleep or signal.
type result struct {
	Kind    string          `json:"kind"`
	Stage   string          `json:"stage"` // the last one entered by then
	Spec    string          `json:"spec,omitempty"`
	Attempt int             `json:"attempt"`
	Version string          `json:"version,omitempty"`
	Started time.Time       `json:"started,omitzero"`
	Ended   time.Time       `json:"ended"`
	Summary string          `json:"summary,omitempty"`
	Value   json.RawMessage `json:"value,omitempty"`
}

func stageKey(name string) string { return "stage " + name }

// derive works out a run's status from its record and its lock.
func derive(run store.Run) (Snapshot, error) {
	var record attemptRecord
	err := json.Unmarshal(run.Body, &record)
	s := record.Snapshot
	switch {
	case record.Format > recordFormat:
		return s, fmt.Errorf("run %s was recorded by a newer copane: upgrade to use it", run.ID)
	case err != nil || record.Format < 1:
		return s, fmt.Errorf("the record of run %s is damaged: start a new run", run.ID)
	case !s.Ended.IsZero():
	case run.Held:
		s.Status = Running
	default:
		s.close(Interrupted, Interrupted, "its process ended")
	}
	return s, nil
}

// close sets the final status of the attempt, and of its open stages and agents.
func (s *Snapshot) close(attempt, stage Status, reason string) {
	s.Status, s.Reason, s.Awaited, s.Progress = attempt, reason, nil, nil
	for i := range s.Stages {
		if open := &s.Stages[i]; open.Ended.IsZero() {
			open.Status, open.Reason, open.Ended, s.Stage = stage, reason, s.Ended, open.Name
		}
	}
	for i := range s.Agents {
		if open := &s.Agents[i]; open.Ended.IsZero() {
			open.Status, open.Ended = attempt, s.Ended
		}
	}
}

func (e Engine) results(id string) (map[string]result, error) {
	bodies, err := e.DB.RunResults(id)
	results := make(map[string]result, len(bodies))
	for key, body := range bodies {
		var r result
		if json.Unmarshal(body, &r) != nil {
			return nil, fmt.Errorf("the record of run %s is damaged at %s: start a new run", id, key)
		}
		results[key] = r
	}
	return results, err
}

// save writes the attempt. The caller holds r.saving.
func (r *runner) save(s Snapshot) error {
	if r.released {
		return nil
	}
	_, err := callSave.Call(context.Background(), r.conn, s)
	return err
}

func (s *Snapshot) addStageValues(results map[string]result) {
	for i, stage := range s.Stages {
		// A result is recorded before the attempt says so.
		if result, ok := results[stageKey(stage.Name)]; ok && result.Attempt == stage.Attempt {
			s.Stages[i].Status, s.Stages[i].Value = Succeeded, result.Value
		}
	}
}

// saveChange is update for a change that must be in the record before anyone acts on it.
func (r *runner) saveChange(text string, change func(*Snapshot)) error {
	r.saving.Lock()
	s := r.snapshot()
	change(&s)
	err := r.save(s)
	r.mu.Lock()
	change(&r.state)
	r.mu.Unlock()
	r.saving.Unlock()
	r.announce(text)
	return err
}

// saveState lets other processes follow the attempt. The writes that matter report their own failure.
func (r *runner) saveState() error {
	r.saving.Lock()
	defer r.saving.Unlock()
	return r.save(r.snapshot())
}

// record keeps a result for later attempts.
func (r *runner) record(key string, res result, from *store.RunSignal) error {
	res.Attempt, res.Version, res.Ended = r.attempt, r.script.Meta.Version, time.Now()
	r.saving.Lock()
	defer r.saving.Unlock()
	if r.released {
		return errEnded
	}
	if _, err := callRecord.Call(context.Background(), r.conn, recordRequest{key, res, from}); err != nil {
		return fmt.Errorf("recording %s: %w", key, err)
	}
	r.results[key] = res
	return nil
}

func (r *runner) recorded(key string) (result, bool) {
	r.saving.Lock()
	defer r.saving.Unlock()
	res, ok := r.results[key]
	return res, ok
}

// forget discards the stale results in one write, so that a crash cannot leave some behind.
func (r *runner) forget(stale func(result) bool) error {
	r.saving.Lock()
	defer r.saving.Unlock()
	var keys []string
	for key, res := range r.results {
		if stale(res) {
			keys = append(keys, key)
			delete(r.results, key)
		}
	}
	if len(keys) == 0 || r.released {
		return nil
	}
	_, err := callForget.Call(context.Background(), r.conn, keys)
	return err
}
