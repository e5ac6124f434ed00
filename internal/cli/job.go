package cli

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/copane/copane/internal/app/fingerprint"
	"github.com/copane/copane/internal/cli/printer"
	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/session"
)

const (
	jobPrefix   = "job/"
	maxJobBytes = 200
)

// A job is a headless turn that runs once. Its record is state of the
// conversation that ran it, and so is deleted with that.
type job struct {
	Fingerprint  string `json:"fingerprint"`
	Conversation string `json:"conversation"`
	Model        string `json:"model"`
	Done         bool   `json:"done"`
	// DeclinedUnder is the --approve of a run in which a call was declined. The next may have another.
	DeclinedUnder *string `json:"declined_under,omitempty"`
	printer.Record
}

// runJob is runTurn, unless the job is done already. One that failed, was stopped or had a
// call declined runs again.
func (a *app) runJob(f flags, message session.Message, out *printer.Printer, runTurn func() error) error {
	if f.job == "" {
		return runTurn()
	}
	if len(f.job) > maxJobBytes {
		return usagef("--job takes an id of at most %d bytes", maxJobBytes)
	}
	wanted, err := a.fingerprint(f, message)
	if err != nil {
		return usage(err)
	}
	release, err := a.db.LockJob(f.job)
	if errors.Is(err, store.ErrInUse) {
		return fmt.Errorf("the job %q is running in another copane; ask again when that has ended", f.job)
	} else if err != nil {
		return err
	}
	defer release()
	var j job
	switch saved, err := a.db.Lookup("", jobPrefix+f.job); {
	case err != nil:
		return err
	case saved != nil && json.Unmarshal(saved, &j) != nil:
		return fmt.Errorf("the record of the job %q is damaged; use another id", f.job)
	case saved != nil && j.Fingerprint != wanted && !a.retriesDeclined(j, f, message):
		return usagef("the job %q was a different request (its text, input, folder, agent or flags); use another id", f.job)
	case j.Done:
		return out.Replay(j.Conversation, j.Model, j.Record)
	}
	j = job{Fingerprint: wanted, Conversation: a.conversation.id(), Model: a.models.Current().Model}
	if err := a.keepJob(f.job, j); err != nil {
		return err
	}
	err = runTurn()
	if a.desk.Session.Status().Ended == 0 || a.desk.Session.Status().Last != session.Done {
		return err
	}
	if len(a.declined.list()) > 0 {
		j.DeclinedUnder = &f.approve
	} else {
		j.Done, j.Record = true, out.Record()
	}
	return errors.Join(err, a.keepJob(f.job, j))
}

// retriesDeclined reports whether a request differs from a declined job's only in --approve.
func (a *app) retriesDeclined(j job, f flags, message session.Message) bool {
	if j.DeclinedUnder == nil {
		return false
	}
	f.approve = *j.DeclinedUnder
	then, err := a.fingerprint(f, message)
	return err == nil && then == j.Fingerprint
}

func (a *app) keepJob(id string, j job) error {
	saved, _ := json.Marshal(j) // strings always encode
	if err := a.conversation.stored.Load().Put(map[string]json.RawMessage{jobPrefix + id: saved}); err != nil {
		return fmt.Errorf("cannot record the job: %w", err)
	}
	return nil
}

// fingerprint covers an @path by its name only: the job may well change that file.
func (a *app) fingerprint(f flags, message session.Message) (string, error) {
	files := [][2]string{}
	for _, file := range message.Attachments {
		content := file.Original
		if content == nil {
			content = append([]byte(file.Text), file.Data...)
		}
		files = append(files, [2]string{file.Name, fmt.Sprintf("%x", sha256.Sum256(content))})
	}
	payload, _ := json.Marshal(map[string]any{ // all of it encodes
		"text": []byte(f.prompt), "files": files, "model": f.model, "approve": f.approve, "sandbox": f.sandbox,
		"continue": f.latest, "resume": f.resume, "fork": f.fork,
	})
	request := fingerprint.Request{Kind: "turn", Resource: a.desk.Workspace.Dir, Payload: payload}
	if b := a.cast.role.Load().bundle; b != nil {
		request.Source = b.Identity()
	}
	return fingerprint.Of(request)
}
