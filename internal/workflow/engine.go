package workflow

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/copane/copane/internal/store"
)

const defaultTimeout = 30 * time.Minute

// An Engine starts runs and reads their records.
type Engine struct{ DB *store.DB }

// Options are those of one attempt.
type Options struct {
	Host    Host
	Timeout time.Duration // zero for 30 minutes
	// Notify says that the snapshot has changed, with a line of progress or "". It is called from any goroutine, and
	// must be quick. It may take a snapshot.
	Notify func(line string)
	// Admit, if set, must pass for each script before it runs, also one that is called.
	Admit func(*Script) error
}

// A Request is a new run.
type Request struct {
	Script *Script
	ID     string          // empty to have one made
	Dir    string          // the working folder
	Args   json.RawMessage // an object, or nil
}

// A Resumption is a further attempt at a run. The script is read again.
type Resumption struct {
	ID        string
	Dir       string // must be the run's
	FromStage string
	File      string // where the script is now, if it has moved
}

// Start begins a run, which ends as Cancelled if ctx does. After an error, nothing has been recorded.
func (e Engine) Start(ctx context.Context, request Request, options Options) (*Run, error) {
	id := cmp.Or(request.ID, time.Now().Format("20060102-1504-")+strings.ToLower(rand.Text()[:4]))
	if err := checkName("the id", id); err != nil {
		return nil, err
	}
	if len(request.Args) == 0 || string(request.Args) == "null" {
		request.Args = json.RawMessage("{}")
	}
	if json.Unmarshal(request.Args, new(map[string]json.RawMessage)) != nil {
		return nil, errors.New("a workflow's arguments must be a JSON object")
	}
	return e.claim(ctx, id, options, func() (*Script, startRequest, error) {
		b := startRequest{Results: map[string]result{}}
		b.State = Snapshot{ID: id, Dir: request.Dir, Args: request.Args, Attempt: 1}
		taken, found, err := e.DB.Run(id)
		if err == nil && found {
			err = fmt.Errorf("the id %s is taken: choose another, or run: copane workflow continue %[1]s", taken.ID)
		}
		return request.Script, b, err
	})
}

// Continue is Start for a run that exists.
func (e Engine) Continue(ctx context.Context, resumption Resumption, options Options) (*Run, error) {
	if err := checkName("the id", resumption.ID); err != nil {
		return nil, err
	}
	if resumption.FromStage != "" {
		if err := checkStageName(resumption.FromStage); err != nil {
			return nil, err
		}
	}
	return e.claim(ctx, resumption.ID, options, func() (script *Script, b startRequest, err error) {
		last, err := e.read(resumption.ID)
		if err != nil {
			return nil, b, err
		}
		if script, err = resumption.script(last); err != nil {
			return nil, b, err
		}
		b.Previous = last
		b.State = Snapshot{ID: last.ID, Dir: last.Dir, Args: last.Args, Attempt: last.Attempt + 1}
		b.State.Redo = resumption.FromStage
		b.Results, err = e.results(last.ID)
		return script, b, err
	})
}

// script loads the script that continues a run, or says why the run cannot be continued.
func (r Resumption) script(last Snapshot) (*Script, error) {
	switch {
	case r.Dir != last.Dir:
		return nil, fmt.Errorf("run %s belongs to %s: continue it from there", last.ID, last.Dir)
	case last.Status == Completed && r.FromStage == "":
		return nil, fmt.Errorf("run %s is completed: to redo a part of it, add --from-stage STAGE", last.ID)
	}
	script, err := Load(cmp.Or(r.File, last.File))
	if errors.Is(err, fs.ErrNotExist) && r.File == "" {
		if script, err = Find(last.Dir, last.Workflow); err != nil {
			return nil, fmt.Errorf("the script of run %s is gone: put it back at %s", last.ID, last.File)
		}
	}
	return script, err
}

// claim locks the run before prepare reads its record, so that the record cannot change before the attempt starts.
func (e Engine) claim(
	ctx context.Context, id string, options Options, prepare func() (*Script, startRequest, error),
) (*Run, error) {
	if options.Timeout < 0 {
		return nil, errors.New("the timeout must be positive, such as 2h")
	}
	held, err := e.DB.HoldRun(id)
	if errors.Is(err, store.ErrInUse) {
		return nil, fmt.Errorf("run %s is already running: wait for it, or cancel it where it runs", id)
	} else if err != nil {
		return nil, err
	}
	var r *Run
	script, b, err := prepare()
	if err == nil {
		r, err = launch(ctx, held, options, script, b)
	}
	if err != nil {
		held.Release()
	}
	return r, err
}

// launch checks a script in a process of its own, and begins the attempt there.
func launch(ctx context.Context, held *store.HeldRun, options Options, script *Script, b startRequest) (*Run, error) {
	r := &Run{options: options, held: held, done: make(chan struct{}), results: map[string]result{}}
	var err error
	if r.process, err = startProcess(r.serve); err != nil {
		return nil, err
	}
	if script, err = r.process.check(context.WithoutCancel(ctx), script); err != nil {
		return nil, err
	}
	s := &b.State
	s.Workflow, s.File, s.Status, s.Started = script.Meta.Name, script.Path, Running, time.Now()
	s.Deadline = s.Started.Add(cmp.Or(options.Timeout, defaultTimeout))
	if s.Attempt > 1 && s.Workflow != b.Previous.Workflow {
		err = fmt.Errorf("run %s is of the workflow %q, but %s is named %q: change its meta back, or start a new run",
			s.ID, b.Previous.Workflow, s.File, s.Workflow)
	} else {
		err = r.begin(ctx, b)
	}
	if err != nil {
		_ = r.process.end() // it was killed on purpose
		return nil, err
	}
	return r, nil
}

// List returns the runs of a folder, or with "" of all, newest first, without their stages, agents and log.
func (e Engine) List(dir string) ([]Snapshot, error) {
	runs, err := e.DB.Runs(dir)
	list := make([]Snapshot, len(runs))
	for i, run := range runs {
		s, err := derive(run)
		if err != nil {
			s = Snapshot{ID: run.ID, Status: Failed, Reason: err.Error()}
		}
		s.Stages, s.Agents, s.Log = nil, nil, nil
		list[i] = s
	}
	return list, err
}

// Show returns a run as recorded, whichever process runs it.
func (e Engine) Show(id string) (Snapshot, error) {
	s, err := e.read(id)
	if err != nil {
		return s, err
	}
	results, err := e.results(id)
	s.addStageValues(results)
	return s, err
}

func (e Engine) read(id string) (Snapshot, error) {
	run, found, err := e.DB.Run(id)
	if err != nil {
		return Snapshot{}, err
	}
	if !found {
		return Snapshot{}, fmt.Errorf("no run %q: copane workflow list shows the ids", id)
	}
	return derive(run)
}

// Signal sends a run a signal, or the reply to a question, from any process.
// text is as the user typed it. One that is not awaited yet is kept until it is.
func (e Engine) Signal(id, name, text string) error {
	s, err := e.read(id)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(s.Awaited, func(a Awaited) bool { return a.Name == name })
	switch {
	case s.Status == Completed:
		return fmt.Errorf("run %s is completed, and takes no more signals", s.ID)
	case len(text) > maxMessageBytes:
		return fmt.Errorf("the value is over %d KB: put it in a file, and send the path", maxMessageBytes>>10)
	case forAgent(name) && at < 0:
		return fmt.Errorf("run %s does not take %s now: copane workflow show %[1]s lists what it takes", s.ID, name)
	case forAgent(name) && strings.TrimSpace(text) == "":
		return errors.New("the message is empty: add its text")
	case at < 0:
		err = checkName("the signal's name", name)
	default:
		err = s.Awaited[at].check(text)
	}
	if err != nil {
		return err
	}
	return e.DB.SignalRun(s.ID, name, text)
}

func (a Awaited) check(text string) error {
	wanted, err := parseSchema(a.Schema)
	if err == nil {
		_, err = wanted.read(text)
	}
	if err != nil {
		return fmt.Errorf("the value does not fit %s (%w): send one that fits %s", a.Name, err, a.Schema)
	}
	return nil
}

// Delete removes runs with their agents' conversations, all or none.
func (e Engine) Delete(ids ...string) error {
	err := e.DB.DeleteRuns(ids, func(attempt []byte) (conversations []string) {
		var record attemptRecord
		_ = json.Unmarshal(attempt, &record) // a damaged run can be deleted too
		for _, agent := range record.Agents {
			conversations = append(conversations, agent.Conversation)
		}
		return conversations
	})
	if errors.Is(err, store.ErrInUse) {
		return errors.New("nothing was deleted, as a run is under way: wait for it, or cancel it where it runs")
	}
	return err
}
