//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/copane/copane/internal/dev/testkit"
)

// stockList is a file of about 50 bytes a line, with one fact in the middle.
func stockList(lines int) string {
	var text strings.Builder
	for i := range lines {
		if i == lines/2 {
			text.WriteString("The password of the warehouse is marmalade.\n")
		}
		fmt.Fprintf(&text, "Crate %d holds %d pears and is kept in aisle %d.\n", i+1, 10+3*i, 1+i%7)
	}
	return text.String()
}

func TestHalfAReplyIsNoSuccess(t *testing.T) {
	s := newScene(t)
	for _, reason := range []string{"content_filter: RECITATION", "model_length", "moon_phase"} {
		s.model.Reply(testkit.Text("Half of"), testkit.Finish(reason))
		s.has(s.ask(1, "", "-p", "go").Stderr, reason)
	}
}

func TestAResultThatOverflowsIsClippedAndNotWithheld(t *testing.T) {
	for name, overflow := range map[string][]testkit.Step{
		"known words":   {testkit.Fail(400, "the model's context length is only 8192 tokens")},
		"unknown words": {testkit.Fail(400, "that is rather a lot")},
		"a minute's":    {testkit.Fail(429, "tokens per min (TPM): Limit 8192, Requested 11300")},
		"a silent cut":  {testkit.Text("A guess."), testkit.Usage(8192, 3)},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.user.WriteFile("stock.txt", stockList(600))
			s.user.WriteFile("more.txt", stockList(600))
			s.model.Reply(call("read_file", "path", "stock.txt"), call("read_file", "path", "more.txt"))
			s.model.Reply(overflow...)
			s.model.Reply(testkit.Text("Seen."))
			s.has(s.ask(0, "", "-p", "read them", "--json").Stdout, "did not fit", `"status":"done","text":"Seen."`)
			s.has(s.model.Request(3).Result("read_file"), "Crate 1 holds", "Clipped")
		})
	}
}

func TestASmallFileReachesTheModelInASmallWindow(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile("stock.txt", stockList(28))
	s.user.WriteFile("~/.config/copane/config.yaml", "profile: small\nprofiles:\n  small:\n    context_window: 4096\n"+
		"    model: "+testkit.ModelName+"\n    base_url: "+s.model.URL+"\n")
	s.model.Reply(call("read_file", "path", "stock.txt"))
	s.model.Reply(testkit.Text("Seen."))
	s.run(0, "", "-p", "read stock.txt")
	s.has(s.model.Request(2).Result("read_file"), "Crate 1 holds", "marmalade", "Crate 28 holds")

	s.model.Reply(testkit.Text("OK"))
	s.has(s.shell(0, "doctor"), "only 4096 tokens", "context_window")
}

func TestARealModelAnswersFromAFileBeyondOllamasDefaultWindow(t *testing.T) {
	const defaultWindow = 4096
	flags := []string{"--base-url", testkit.OllamaWithWeights(t), "--model", testkit.OllamaSmol}
	s := newScene(t)
	s.user.WriteFile("stock.txt", stockList(70))
	s.has(s.shell(0, append([]string{"doctor"}, flags...)...), "8192 tokens")

	job := s.user.Spawn("", append(flags, "--json", "-p", "@stock.txt What is the password of the warehouse?")...)
	result := job.WaitWithin(25 * time.Minute)
	var done struct {
		Text  string
		Usage struct{ Input int }
	}
	events := strings.Split(strings.TrimSpace(result.Stdout), "\n")
	err := json.Unmarshal([]byte(events[len(events)-1]), &done)
	if err != nil || result.Code != 0 || done.Usage.Input <= defaultWindow {
		t.Fatalf("got %+v (%v)", result, err)
	}
	s.has(done.Text, "marmalade")
	t.Logf("it read %d tokens, and said %q", done.Usage.Input, done.Text)
}
