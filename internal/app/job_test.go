//go:build unix

package app

import (
	"fmt"
	"strings"
	"testing"

	"github.com/copane/copane/internal/safety/policy"
	"github.com/copane/copane/session"
)

// An earlier release stored these fingerprints.
func TestAJobsFingerprintKeepsItsStoredForm(t *testing.T) {
	for want, request := range map[string]JobRequest{
		"v1:4d7869f0b063f93a6e39ea4e98897c5a84142c95336d39225b03af01cfcd0353": {Text: "plain", Model: "m"},
		"v1:a5e9083e000751931e35f711094f519b9ccc9ed67000a01cd2479ad2f1dc8dc2": {
			Text: "Tæl <æbler> & 梨 🍐", Model: "m", Approve: "edits",
			Files: []session.Attachment{{Name: "nøter.txt", Text: "æbler <3 & pærer\n"}},
		},
		"v1:3a402f108476ec64dea205928e0659dc55ff93fb8d0aea8f0329b519a84a958b": {
			Text: "x\xff", Model: "m", Files: []session.Attachment{{Name: "bad\xff.txt", Text: "x\n"}},
		},
	} {
		equal(t, fmt.Sprintf("%q", request.Text), request.fingerprint("/tmp/copane-job", ""), want)
	}
}

func TestAJobRunsAgainUntilItIsDone(t *testing.T) {
	r := newRig(t, unattended)
	run := func(id, text string, mode policy.Mode) string {
		c := r.openIn(mode)
		defer func() { r.check(c.Close()) }()
		done, err := c.RunJob(id, JobRequest{Text: text, Approve: string(mode)}, func() (JobOutput, error) {
			_, err := r.another().openIn(mode).RunJob(id, JobRequest{}, nil)
			contains(t, fmt.Sprint(err), "is running in another copane")
			return JobOutput{Answer: r.say(c, text)}, nil
		})
		switch {
		case err != nil:
			return err.Error()
		case done != nil:
			return "replayed " + done.Answer
		}
		return "ran"
	}
	equal(t, "at first", run("a", "hello", policy.Ask), "ran")
	equal(t, "again", run("a", "hello", policy.Ask), "replayed heard hello")
	contains(t, run("a", "other", policy.Ask), "was a different request")
	contains(t, run("a", "hello", policy.All), "was a different request")
	for range 2 {
		equal(t, "a failing job", run("b", "fail", policy.Ask), "ran")
	}
	equal(t, "a declined job", run("c", write("a.txt"), policy.Ask), "ran")
	equal(t, "with more rights", run("c", write("a.txt"), policy.Edits), "ran")
	contains(t, run("c", write("a.txt"), policy.Edits), "replayed")
	contains(t, run(strings.Repeat("x", maxJobBytes+1), "hello", policy.Ask), "at most 200 bytes")
}
