package app

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/session"
)

const (
	jobPrefix   = "job/"
	maxJobBytes = 200
)

// A JobRequest is what tells one request for a job from another, beside the
// folder and the agent. Who asks, and with which credentials, is no part of it.
type JobRequest struct {
	// Text covers an @path by its name only: the job may well change that file.
	Text  string
	Files []session.Attachment
	// These are the flags, as given.
	Model, Approve, Sandbox, Resume string
	Latest, Fork                    bool
}

// A JobRecord is state of the conversation that ran the job, and so is deleted with that.
type JobRecord struct {
	Fingerprint  string `json:"fingerprint"`
	Conversation string `json:"conversation"`
	Model        string `json:"model"`
	Done         bool   `json:"done"`
	// DeclinedUnder is the --approve of a run in which a call was declined. The next may have another.
	DeclinedUnder *string `json:"declined_under,omitempty"`
	JobOutput
}

// JobOutput is what it takes to print a finished turn again.
type JobOutput struct {
	Answer string `json:"answer,omitempty"`
	// Printed is all that went to stdout, unless that was JSON.
	Printed string `json:"printed,omitempty"`
}

// RunJob calls runTurn, unless the job of that id is done already: then it returns
// the record. A job that failed, was stopped or had a call declined runs again.
func (c *Chat) RunJob(id string, request JobRequest, runTurn func() (JobOutput, error)) (done *JobRecord, _ error) {
	if len(id) > maxJobBytes {
		return nil, InputError{fmt.Errorf("--job takes an id of at most %d bytes", maxJobBytes)}
	}
	db := c.Project.app.DB
	release, err := db.LockJob(id)
	if errors.Is(err, store.ErrInUse) {
		return nil, fmt.Errorf("the job %q is running in another copane; ask again when that has ended", id)
	} else if err != nil {
		return nil, err
	}
	defer release()

	var record JobRecord
	switch saved, err := db.Lookup("", jobPrefix+id); {
	case err != nil:
		return nil, err
	case saved != nil && json.Unmarshal(saved, &record) != nil:
		return nil, fmt.Errorf("the record of the job %q is damaged; use another id", id)
	case saved != nil && !c.isSameJob(record, request):
		return nil, InputError{fmt.Errorf("the job %q was a different request (its text, input, folder, agent or flags); use another id", id)}
	case record.Done:
		return &record, nil
	}

	record = JobRecord{Fingerprint: c.fingerprint(request), Conversation: c.ID(), Model: c.Models.Current().Model}
	if err := c.saveJob(id, record); err != nil {
		return nil, err
	}
	output, err := runTurn()
	if status := c.Session.Status(); status.Ended == 0 || status.Last != session.Done {
		return nil, err
	}
	if len(c.Declined()) > 0 {
		record.DeclinedUnder = &request.Approve
	} else {
		record.Done, record.JobOutput = true, output
	}
	return nil, errors.Join(err, c.saveJob(id, record))
}

// isSameJob lets a request differ from a declined job's in --approve.
func (c *Chat) isSameJob(record JobRecord, request JobRequest) bool {
	if record.DeclinedUnder != nil {
		request.Approve = *record.DeclinedUnder
	}
	return record.Fingerprint == c.fingerprint(request)
}

func (c *Chat) saveJob(id string, record JobRecord) error {
	saved, _ := json.Marshal(record) // strings always encode
	if err := c.stored.Put(map[string]json.RawMessage{jobPrefix + id: saved}); err != nil {
		return fmt.Errorf("cannot record the job: %w", err)
	}
	return nil
}

func (c *Chat) fingerprint(request JobRequest) string {
	definition := ""
	if b := c.Agent.loaded.Bundle; b != nil {
		definition = b.Identity()
	}
	return request.fingerprint(c.Workspace.Dir, definition)
}

// fingerprint is stored, so a change to its form needs a new version.
func (r JobRequest) fingerprint(dir, definition string) string {
	files := [][2]string{}
	for _, file := range r.Files {
		content := file.Original
		if content == nil {
			content = append([]byte(file.Text), file.Data...)
		}
		name := string([]rune(file.Name)) // a byte that is not UTF-8 counts as U+FFFD, and not as its escape
		files = append(files, [2]string{name, fmt.Sprintf("%x", sha256.Sum256(content))})
	}
	canonical, _ := json.Marshal([]any{"v1", "turn", dir, definition, map[string]any{ // it all encodes, with sorted keys
		"text": []byte(r.Text), "files": files, "model": r.Model, "approve": r.Approve, "sandbox": r.Sandbox,
		"continue": r.Latest, "resume": r.Resume, "fork": r.Fork,
	}})
	return fmt.Sprintf("v1:%x", sha256.Sum256(canonical))
}
