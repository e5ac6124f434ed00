//go:build unix

package app

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/dev/testkit"
	"github.com/copane/copane/internal/model"
	"github.com/copane/copane/internal/panes/files"
	"github.com/copane/copane/internal/safety/policy"
	"github.com/copane/copane/internal/sys/git"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/session"
)

func TestWhatGoesOnInTheNextChatAndWhatStaysBehind(t *testing.T) {
	for name, test := range map[string]struct {
		next func(c *Chat, earlier string) (*Chat, error)
		// want is the messages, the changes, the rules and the jobs.
		want string
	}{
		"new":      {func(c *Chat, _ string) (*Chat, error) { return c.New() }, "0 |  |  | j2 running"},
		"new with": {func(c *Chat, _ string) (*Chat, error) { return c.NewWith("") }, "0 |  |  | j2 running"},
		"resume":   {(*Chat).Resume, "4 | earlier.txt |  | j2 running"},
		"fork":     {func(c *Chat, id string) (*Chat, error) { return c.Fork(id, -1) }, "4 |  |  | j2 running"},
		"fork this": {
			func(c *Chat, _ string) (*Chat, error) { return c.Fork("", 4) },
			"4 | a.txt | run true | j1 exit 0, j2 running",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			earlier := r.openIn(policy.Edits)
			r.say(earlier, write("earlier.txt"))
			r.check(earlier.Close())

			c := r.openIn(policy.Ask)
			c.SetMode(policy.All)
			r.check(c.Allow([]string{"run true"}, false))
			r.check(c.Models.Use(model.Server{Name: "test", Profile: testServer.WithModel("chosen")}))
			c.Session.SetWindow(12345)
			r.say(c, write("a.txt"), call("run_command", params{"command": "true"}), background(untilFile("go")))
			submit(c, "hold", "queued")
			typeDraft(c, "half a thought")
			r.await(c, "the turn", func() bool { return c.Session.Status().Running })

			next := r.opened(test.next(c, earlier.ID()))
			got := fmt.Sprint(next.Session.Len(), " | ", changed(next), " | ", rules(next), " | ", jobs(next))
			equal(t, "the next chat", got, test.want)
			equal(t, "the current chat", c.Project.Current(), next)
			equal(t, "the mode", next.Policy.Mode(), policy.All)
			equal(t, "the model", next.Models.Current().Model, "chosen")
			equal(t, "the window", next.Session.Status().Window, 12345)
			equal(t, "the draft", draft(next), noDraft)
			equal(t, "touched", next.Workspace.Touched("a.txt"), workspace.Untouched)
			contains(t, r.fails(c.New()), errClosed.Error())

			r.say(next, background("sleep 600"))
			r.file("go", "")
			r.await(next, "j2 to end", func() bool { return strings.HasSuffix(jobs(next), "j2 exit 0, j3 running") })

			back := r.opened(next.Resume(c.ID()))
			equal(t, "what stayed", changed(back)+" | "+rules(back)+" | "+draft(back),
				`a.txt | run true | "half a thought", 1 queued`)
			equal(t, "its transcript", transcript(back), transcript(c))
		})
	}
}

func TestTheConnectionToTheModelGoesOn(t *testing.T) {
	server := testkit.NewModel(t)
	r := newRig(t, func(c *Config) { c.Runner = nil })
	profile := config.Profile{BaseURL: server.URL, Model: "m"}
	c := r.open(ChatOptions{Server: model.Server{Name: "real", Profile: profile}})
	next := r.opened(c.New())
	equal(t, "the client", next.Models.runner, c.Models.runner)
	server.Reply(testkit.Text("Hello."))
	equal(t, "the answer", r.say(next, "hi"), "Hello.")
}

func TestAfterAFailureTheChatIsWholeAndNoForkIsLeft(t *testing.T) {
	r := newRig(t)
	c := r.openIn(policy.All)
	r.say(c, background("touch begun; sleep 600"))
	r.poll("the job", func() bool { return filesIn(r.dir) == "begun" })
	typeDraft(c, "half a thought")
	held := r.another().openIn(policy.Ask)
	r.say(held, "mine")
	r.check(held.Save())

	contains(t, r.fails(c.Resume("nothing")), "no such conversation")
	contains(t, r.fails(c.Fork("nothing", -1)), "no such conversation")
	contains(t, r.fails(c.Resume(held.ID())), ErrInUse.Error())
	contains(t, r.fails(c.NewWith("nobody")), "nobody")
	r.Settings.Deny = []string{"nonsense"} // the fork is stored, and then its chat cannot be built
	contains(t, r.fails(c.Fork("", -1)), "nonsense")
	contains(t, r.fails(c.Fork(held.ID(), -1)), "nonsense")

	equal(t, "the conversations", r.conversations(), 2)
	equal(t, "the current chat", c.Project.Current(), c)
	equal(t, "its jobs and draft", jobs(c)+" | "+draft(c), `j1 running | "half a thought", 0 queued`)
	equal(t, "its answer", r.say(c, "still here"), "heard still here")
}

func TestNewGoesOnWithTheLastDenyRulesWhileTheirFileIsDamaged(t *testing.T) {
	r := newRig(t)
	c := r.openIn(policy.Ask)
	r.check(c.Policy.Add(policy.Rule{Text: "write denied.txt", Deny: true, Scope: policy.Project}))
	r.check(c.Allow([]string{"write allowed.txt"}, true))
	r.file(r.Home.rulesFile(), "{")
	next := r.opened(c.New())
	contains(t, r.say(next, write("denied.txt")), "Not allowed")
	submit(next, write("allowed.txt"))
	r.card(next)
}

func TestAFaultIsRemarkedOnOnce(t *testing.T) {
	r := newRig(t)
	r.file(".copane/skills/broken/SKILL.md", "no front matter")
	c := r.openIn(policy.Ask)
	contains(t, fmt.Sprint(c.Remarks), "A skill is left out")
	for range 3 {
		c = r.opened(c.New())
		equal(t, "the remarks", fmt.Sprint(c.Remarks), "[]")
	}
}

func TestAClosedChatLeavesNothingBehind(t *testing.T) {
	r := newRig(t)
	c := r.openIn(policy.All)
	c.Start()
	r.say(c, background("sleep 600"))
	var alive atomic.Int32
	renew := func(times int) {
		for i := range times {
			c = r.opened(c.New())
			alive.Add(1)
			// Every part of a chat leads to its workspace, and that to the chat.
			runtime.AddCleanup(c.Workspace, func(int) { alive.Add(-1) }, 0)
			if i%20 == 0 {
				r.say(c, write("a.txt"), call("show_file", params{"path": "a.txt"}))
			}
		}
		r.poll("closed chats to be collected", func() bool {
			runtime.GC()
			return alive.Load() == 1
		})
	}
	held := func() (goroutines, descriptors int) { return runtime.NumGoroutine(), len(must(os.ReadDir("/dev/fd"))) }
	renew(2)
	goroutines, descriptors := held()
	renew(200)
	const slack = 10 // such as the store's spare connections
	r.poll("goroutines and descriptors to end", func() bool {
		g, d := held()
		return g <= goroutines+slack && d <= descriptors+slack
	})
	equal(t, "the jobs", jobs(c), "j1 running")
}

func TestContinuingFindsTheFoldersLatestConversation(t *testing.T) {
	r := newRig(t)
	first := r.open(ChatOptions{Latest: true})
	contains(t, fmt.Sprint(first.Remarks), "no earlier conversation")
	r.say(first, "said")
	drafted := r.opened(first.New())
	typeDraft(drafted, "only typed")
	empty := r.opened(drafted.New())
	empty.Workspace.Changed()
	r.say(r.open(ChatOptions{Aside: "a workflow"}), "aside")
	r.say(r.open(ChatOptions{Dir: folder(t)}), "elsewhere")

	r = r.restart()
	latest := r.open(ChatOptions{Latest: true})
	equal(t, "the user's", latest.ID(), drafted.ID())
	contains(t, fmt.Sprint(latest.Remarks), `The conversation before it, "said"`)
	equal(t, "a script's", r.restart(unattended).open(ChatOptions{Latest: true}).ID(), first.ID())
}

func TestAConversationIsCopiedIntoAnotherFolder(t *testing.T) {
	r := newRig(t)
	c := r.openIn(policy.Edits)
	r.define(c, "")
	c = r.opened(c.NewWith("scout"))
	r.check(c.Allow([]string{"run true"}, false))
	r.say(c, write("a.txt"))
	r.check(c.Close())

	copied := r.open(ChatOptions{Dir: folder(t), Resume: c.ID()[:6]})
	equal(t, "the same id", copied.ID() == c.ID(), false)
	equal(t, "the transcript", transcript(copied), transcript(c))
	equal(t, "the changes, rules and agent", changed(copied)+rules(copied)+copied.Agent.Ref, "")
	contains(t, fmt.Sprint(copied.Remarks), "belongs to "+r.dir, "does not have the agent scout")
}

func TestAConversationThatAnotherCopaneHolds(t *testing.T) {
	r := newRig(t)
	held := r.openIn(policy.Ask)
	r.say(held, "mine")
	r.check(held.Save())

	c := r.another().open(ChatOptions{Latest: true})
	equal(t, "the one asked for", c.Held, held.ID())
	equal(t, "the messages", c.Session.Len(), 0)
	equal(t, "a fork", transcript(r.opened(c.Fork(c.Held, -1))), transcript(held))

	script := r.another(unattended)
	contains(t, r.fails(script.try(ChatOptions{Resume: held.ID()})), "add --fork")
	equal(t, "a script's fork", transcript(script.open(ChatOptions{Resume: held.ID(), Fork: true})), transcript(held))
}

func TestASecretThatWasFoundBehindALinkStaysOneInTheNextChat(t *testing.T) {
	r := newRig(t)
	c := r.openIn(policy.All)
	outside := filepath.Join(folder(t), "values.txt")
	r.file(outside, "DB_PASSWORD=hunter2hunter2\n")
	link := filepath.Join(filepath.Dir(outside), ".env")
	r.check(os.Symlink(outside, link))
	must(c.Workspace.Resolve(link))
	for _, chat := range []*Chat{c, r.opened(c.New())} {
		equal(t, "its value", chat.Gate.Mask("it is hunter2hunter2"), "it is [masked]")
		equal(t, "whether the file is a secret", chat.Workspace.At(outside).Secret, true)
	}
}

func TestAnExternalAgentsWindowIsStillKnownInTheNextChat(t *testing.T) {
	r := newRig(t)
	c := r.open(ChatOptions{Server: model.Server{Name: "agent", Profile: config.Profile{ACP: "never-started"}}})
	c.Session.SetWindow(12345)
	equal(t, "the window", r.opened(c.New()).Session.Status().Window, 12345)
}

func TestTheNextChatShowsTheTreeAndItsMarksAtOnce(t *testing.T) {
	r := newRig(t)
	if err := exec.Command("git", "init", r.dir).Run(); err != nil {
		t.Skip("git is not installed")
	}
	r.file("a.txt", "")
	marked := func(c *Chat) bool {
		tree := c.Panes.Files.Tree()
		return tree.ShowsIgnored && slices.ContainsFunc(tree.Rows, func(row files.Row) bool { return tree.Git(row) != git.Clean })
	}
	c := r.openIn(policy.Ask)
	c.Panes.Files.Start() // not the chat, so that the next one reads nothing by itself
	c.Panes.Files.ToggleIgnored()
	r.await(c, "git's mark", func() bool { return marked(c) })
	equal(t, "marked", marked(r.opened(c.New())), true)
}

func TestTheNextChatDoesNotAskTheServerForItsWindowAgain(t *testing.T) {
	r := newRig(t)
	c := r.open(ChatOptions{})
	_, _, err := c.Session.RunTurn(t.Context(), session.Message{Text: "hello"})
	r.check(err)
	r.opened(c.New()).Models.askWindow.Do(func() { t.Error("its first reply would ask") })
}
