//go:build unix

package app

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/internal/safety/policy"
	"github.com/copane/copane/surfaces"
)

func TestTwoChatsInTwoFoldersRunAtOnceUnderTheirOwnPolicies(t *testing.T) {
	r := newRig(t)
	free, careful := r.openIn(policy.Edits), r.open(ChatOptions{Dir: folder(t), Mode: policy.Ask})
	r.check(free.Allow([]string{"run sleep *"}, true))
	r.check(careful.Allow([]string{"run true"}, false))

	submit(careful, write("asked.txt"), background("sleep 600"), "last")
	submit(free, "hold", write("free.txt"), background("sleep 600"), "last")
	contains(t, r.card(careful).Summary, "asked.txt")
	equal(t, "both turns run", free.Session.Status().Running && careful.Session.Status().Running, true)
	close(r.model.release)
	r.awaitTurns(free, 4)
	equal(t, "the free chat's cards", len(free.Session.Cards()), 0)
	equal(t, "the waiting chat's queue", draft(careful), `"", 2 queued`)
	equal(t, "its files", filesIn(careful.Workspace.Dir), "")

	free.Session.Decide(r.card(careful).ID, surfaces.Decision{Approve: true})
	equal(t, "its cards, after the other chat's approval", len(careful.Session.Cards()), 1)
	r.approve(careful)
	r.awaitTurns(careful, 1)
	card := r.card(careful) // the other folder's rule does not hold here
	contains(t, card.Summary, "sleep 600")
	careful.Session.Decide(card.ID, surfaces.Decision{})
	r.awaitTurns(careful, 3)
	equal(t, "the jobs", jobs(free)+" | "+jobs(careful), "j1 running | ")

	careful.SetMode(policy.Plan)
	contains(t, r.say(careful, write("refused.txt")), "Not allowed")
	r.say(free, write("later.txt"))
	typeDraft(free, "one draft")
	typeDraft(careful, "another")

	state := func(c *Chat) string {
		return filesIn(c.Workspace.Dir) + " | " + changed(c) + " | " + rules(c) + " | " + draft(c)
	}
	wanted := map[*Chat]string{
		free:    `free.txt, later.txt | free.txt, later.txt | run sleep * | "one draft", 0 queued`,
		careful: `asked.txt | asked.txt | run true | "another", 0 queued`,
	}
	for c, want := range wanted {
		equal(t, "the chat", state(c), want)
	}
	r = r.restart()
	for c, want := range wanted {
		resumed := r.opened(r.OpenChat(ChatOptions{Resume: c.ID()}))
		equal(t, "the resumed chat", state(resumed), want)
		equal(t, "its transcript", transcript(resumed), transcript(c))
		equal(t, "its model's answer", r.say(resumed, "again"), "heard again")
	}
}

func TestTwoChatsInOneFolderShareOnlyTheFolder(t *testing.T) {
	r := newRig(t)
	free, careful := r.openIn(policy.All), r.openIn(policy.Ask)
	equal(t, "the project", free.Project, careful.Project)
	r.check(free.Allow([]string{"write b.txt"}, false))
	submit(careful, write("b.txt"), call("read_file", params{"path": "a.txt"}))
	r.card(careful)
	r.say(free, write("a.txt"), background("sleep 600"))
	r.approve(careful)
	r.awaitTurns(careful, 2)
	contains(t, transcript(careful), "new")
	equal(t, "the changes", changed(free)+" | "+changed(careful), "a.txt | b.txt")
	equal(t, "the jobs", jobs(free)+" | "+jobs(careful), "j1 running | ")

	r.check(free.Allow([]string{"write c.txt"}, true))
	r.say(careful, write("c.txt")) // with no card
	contains(t, r.fails(careful.Resume(free.ID())), ErrInUse.Error())

	r.check(careful.Close())
	equal(t, "the current chat", free.Project.Current(), free)
	equal(t, "its jobs", jobs(free), "j1 running")
	equal(t, "its answer", r.say(free, "still here"), "heard still here")
	equal(t, "the closed one", transcript(r.open(ChatOptions{Resume: careful.ID()})), transcript(careful))
}

func TestEachListenerHearsEveryKindOfChangeUntilItStops(t *testing.T) {
	r := newRig(t)
	c := r.openIn(policy.All)
	type heard struct{ drafts, deltas, results, panes atomic.Int32 }
	var listeners [3]heard
	for i := range listeners {
		h := &listeners[i]
		stop := c.Subscribe(func(e Event) {
			switch {
			case e.Draft:
				h.drafts.Add(1)
			case e.Delta != nil:
				h.deltas.Add(1)
			case e.Result != nil:
				h.results.Add(1)
			case e.Panes:
				h.panes.Add(1)
			}
		})
		if i == 1 {
			stop()
		}
	}
	r.say(c, write("a.txt"))
	for i := range listeners {
		h := &listeners[i]
		for _, count := range []*atomic.Int32{&h.drafts, &h.deltas, &h.results, &h.panes} {
			equal(t, "heard", count.Load() > 0, i != 1)
		}
	}
}

func TestAnIdleChatWakesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		c := r.openIn(policy.Ask)
		r.say(c, "one")
		<-time.After(time.Minute)
		equal(t, "the stored messages", r.storedMessages(c), 2)

		var events atomic.Int32
		c.Subscribe(func(Event) { events.Add(1) })
		// A saver that woke would take this flag.
		c.storage.panesChanged.Store(true)
		<-time.After(time.Hour)
		equal(t, "the events", events.Load(), 0)
		equal(t, "the saver slept", c.storage.panesChanged.Load(), true)
	})
}

func TestNoChangeWaitsForALockedStore(t *testing.T) {
	r := newRig(t)
	c, execute := r.openIn(policy.Ask), r.database()
	execute(`BEGIN IMMEDIATE`)
	r.say(c, "one")
	r.poll("a write that waits", func() bool { return isRunning("store.(*Conversation).Save(", 1) })
	r.say(c, "two", "three")
	typeDraft(c, "four")
	r.check(c.Allow([]string{"run true"}, false))
	r.check(c.SaveError()) // so that write has not given up yet
	equal(t, "the stored messages", r.storedMessages(c), 0)

	execute(`ROLLBACK`)
	r.poll("the writes", func() bool {
		return r.storedMessages(c) == 6 && r.stored(c, rulesKey) != "" &&
			strings.Contains(r.stored(c, draftKey), "four")
	})
}

func TestTheDraftKeepsAMessageUntilTheTranscriptHasIt(t *testing.T) {
	r := newRig(t)
	c, execute := r.openIn(policy.Ask), r.database()
	typeDraft(c, "precious")
	r.check(c.Save())
	execute(`CREATE TRIGGER full BEFORE INSERT ON messages BEGIN SELECT RAISE(FAIL, 'disk full'); END`)
	c.withComposer(func() { c.Composer.Do(composer.Enter) })
	r.awaitTurns(c, 1)
	contains(t, fmt.Sprint(c.Save(), c.SaveError()), "is not saved", "disk full")
	contains(t, r.stored(c, draftKey), "precious")
	contains(t, r.fails(c.New()), "disk full")

	execute(`DROP TRIGGER full`)
	r.await(c, "the next try", func() bool { return c.SaveError() == nil })
	equal(t, "the stored messages", r.storedMessages(c), 2)
	equal(t, "the stored draft", r.stored(c, draftKey), "")
}

func TestAnUnattendedChatLeavesTheUsersDraftAndQueue(t *testing.T) {
	r := newRig(t)
	c := r.openIn(policy.Ask)
	r.say(c, "one")
	submit(c, "hold", "queued")
	typeDraft(c, "half a thought")
	r.await(c, "the turn", func() bool { return c.Session.Status().Running })

	r = r.restart(unattended)
	before := r.stored(c, draftKey)
	script := r.open(ChatOptions{Latest: true})
	equal(t, "its answer", r.say(script, "two"), "heard two")
	submit(script, "fail")
	r.await(script, "the message to come back", func() bool { return draft(script) != noDraft })
	r = r.restart(func(c *Config) { c.Unattended = false })
	equal(t, "the stored draft", r.stored(c, draftKey), before)
	equal(t, "the draft", draft(r.open(ChatOptions{Latest: true})), `"half a thought", 1 queued`)
}

func TestAnUnattendedChatListsWhatItDeclined(t *testing.T) {
	r := newRig(t, unattended)
	c := r.openIn(policy.Ask)
	contains(t, r.say(c, write("a.txt")), "Nobody can be asked")
	equal(t, "the declined calls", len(c.Declined()), 1)
	contains(t, fmt.Sprint(c.Declined()), "write_file", "a.txt")
}

func TestAMessageWhoseTurnComesAsTheChatClosesStaysQueued(t *testing.T) {
	r := newRig(t)
	c, closed := r.openIn(policy.Ask), make(chan error)
	submit(c, "hold", "queued")
	r.await(c, "the turn", func() bool { return c.Session.Status().Running })
	c.withComposer(func() {
		close(r.model.release)
		r.awaitTurns(c, 1)
		r.poll("the queue to wait for the composer", func() bool { return isRunning("app.(*Chat).withComposer(", 2) })
		go func() { closed <- c.Close() }()
		<-c.ctx.Done()
	})
	r.check(<-closed)
	resumed := r.open(ChatOptions{Resume: c.ID()})
	equal(t, "the messages", resumed.Session.Len(), 2)
	equal(t, "the queue", draft(resumed), `"", 1 queued`)
}

func TestTheSandboxHidesWhatAnyOpenChatDenies(t *testing.T) {
	r := newRig(t)
	strict, lax := r.openIn(policy.All), r.openIn(policy.All)
	r.check(strict.Policy.Add(policy.Rule{Text: "read notes.txt", Deny: true, Scope: policy.Conversation}))
	notes := filepath.Join(r.dir, "notes.txt")
	equal(t, "hidden while both are open", lax.Project.hidden(notes), true)
	r.check(strict.Close())
	equal(t, "hidden afterwards", lax.Project.hidden(notes), false)
}
