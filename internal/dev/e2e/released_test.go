//go:build unix

package e2e

import (
	"os"
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
)

// releasedWorkflow stopped after its first stage, and was then sent a signal.
const releasedWorkflow = `
    plan = ctx.stage("plan", lambda: ctx.agent("lead").run("Plan " + args["topic"]).value, result = {"type": "string"})
    if ctx.attempt == 1:
        ctx.stop("not today")
    return ctx.stage("wait", lambda: [plan, args["topic"], ctx.signal("go")], result = {"type": "array"})`

// released is a user whose copane of schema version 2 was killed in mid-reply.
// The store's own test cannot tell whether the panes and workflows still understand what they kept there.
func released(t *testing.T) *scene {
	s := newScene(t)
	data, err := os.ReadFile("../../store/testdata/v2.db")
	if err != nil {
		t.Fatal(err)
	}
	s.user.WriteFile(databasePath, string(data))
	db := s.database()
	for table, column := range map[string]string{"conversations": "dir", "state": "value", "runs": "dir", "run_attempts": "body"} {
		if _, err := db.Exec(`UPDATE `+table+` SET `+column+` = replace(`+column+`, '/tmp/ann-orchard', ?)`, s.user.Dir); err != nil {
			t.Fatal(err)
		}
	}
	s.execute(db, `UPDATE state SET value = json_set(value, '$.baseUrl', '`+s.model.URL+`') WHERE key = 'model'`)
	s.user.WriteFile(ledgerPath, "apples 3\npears 4\ntotal 7\n")
	s.script("two", releasedWorkflow)
	return s
}

func TestAReleasedConversationGoesOn(t *testing.T) {
	s := released(t).open("-c")
	s.lacks(s.waitAll("Half a reply", "queued words", "unsent words", "later.txt", "Changes 1", "Canvas 1", "water"), "not restored")
	s.model.Reply(testkit.Text("First."))
	s.model.Reply(testkit.Text("Second."))
	s.Press("enter")
	s.waitAll("First.", "ready")
	s.Press("enter") // which resumes the queue
	s.waitAll("Second.", "ready")
	s.has(string(s.model.Request(2).Body), "pears 4", "plums are late", "data:image/png", "harvest", "Half a reply", "queued words", "unsent words", "figs are early")
	s.Press("alt+3", "t")
	s.WaitFor("enter undo")
	s.Press("enter")
	s.eventually("the undo", func() bool { return s.user.ReadFile(ledgerPath) == ledger })
}

func TestAReleasedWorkflowGoesOn(t *testing.T) {
	s := released(t)
	s.has(s.flow(0, "show", "old").Stdout, "not today", "plan", "lead")
	s.has(s.flow(0, "continue", "old").Stdout, `["a plan","pears","ripe"]`)
}
