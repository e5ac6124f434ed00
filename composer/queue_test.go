package composer_test

import (
	"strings"
	"testing"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/session"
)

var logo = session.Attachment{ID: "a1", Name: "logo.png", Data: []byte{1, 2, 3}}

func TestQueuedTurnsGoInOrder(t *testing.T) {
	story(t, nil, func(d *desk) {
		d.keys("go\na\nb\n")
		d.wantQueue("a", "b")
		d.reply(nil)
		d.wantSent("go", "a")
		d.reply(nil)
		d.wantSent("go", "a", "b")
		d.wantQueue()
	})
}

func TestALaterEnterDoesNotOvertakeASlowRead(t *testing.T) {
	story(t, nil, func(d *desk) {
		d.notes.reading = make(gate)
		d.Point(note("slow"))
		d.keys("\nquick\n")
		d.wantSent()
		close(d.notes.reading)
		d.settle()
		d.reply(nil)
		d.wantSent("@slow", "quick")
	})
}

func TestStopGivesBackAMessageStillBeingRead(t *testing.T) {
	story(t, nil, func(d *desk) {
		d.notes.reading = make(gate)
		d.Point(note("slow"))
		d.keys("\n")
		d.Stop()
		close(d.notes.reading)
		d.settle()
		d.wantSent()
		d.wantText("@slow ")
	})
}

func TestTakingBackKeepsAttachmentsAndTheReplyRunsOn(t *testing.T) {
	story(t, nil, func(d *desk) {
		d.keys("go\n")
		d.Attach(logo)
		d.Point(note("n"))
		d.keys("a\n")
		d.do(composer.Up)
		d.wantText("@n a")
		d.wantQueue()
		d.reply(nil)
		d.wantSent("go")
		d.keys("\n")
		d.wantValues("about n")
		d.want("attachments", each(d.sent()[1].Attachments, func(a session.Attachment) string { return a.Name }), "logo.png")
	})
}

func TestAnEntryIsNotSentHalfEdited(t *testing.T) {
	story(t, nil, func(d *desk) {
		d.keys("go\na\nb\nc\n")
		d.do(composer.EditEarlier, composer.EditEarlier)
		d.keys(" half")
		d.reply(nil)
		d.reply(nil)
		d.wantSent("go", "a")
		d.wantQueue("b half", "c")
		d.keys(" done\n")
		d.wantSent("go", "a", "b half done")
	})
}

func TestMovingBetweenEntriesKeepsThemAndTheDraft(t *testing.T) {
	story(t, nil, func(d *desk) {
		d.keys("go\na\nb\ndraft")
		d.do(composer.EditEarlier)
		d.keys("2")
		d.do(composer.Up)
		d.keys("1")
		d.do(composer.Down)
		d.reply(nil)
		d.wantQueue("a1", "b2") // neither goes while the user is in the queue
		d.do(composer.Down)
		d.wantText("draft")
		d.wantSent("go", "a1")
	})
}

func TestEscapeLeavesAnEntryAsItWas(t *testing.T) {
	story(t, nil, func(d *desk) {
		d.keys("go\na\n")
		d.do(composer.EditEarlier)
		d.keys("bc")
		d.do(composer.Escape)
		d.wantQueue("a")
		d.do(composer.SearchHistory, composer.Enter)
		d.wantText("abc")
	})
}

func TestReorderDropAndTakeBack(t *testing.T) {
	story(t, nil, func(d *desk) {
		d.keys("go\na\nb\nc\ndraft")
		d.do(composer.EditEarlier, composer.MoveEarlier, composer.MoveEarlier, composer.MoveEarlier, composer.MoveLater)
		d.wantQueue("a", "c", "b")
		d.do(composer.Drop)
		d.wantQueue("a", "b")
		d.EditEntry(0)
		d.do(composer.TakeBack)
		d.wantText("a\ndraft")
		d.do(composer.EditEarlier, composer.Clear, composer.Enter)
		d.wantQueue()
	})
}

func TestTheUserPicksBetweenWaitingAndSteering(t *testing.T) {
	story(t, nil, func(d *desk) {
		d.keys("go\nlater\nnow")
		d.do(composer.Steer)
		if q := d.entries(); q[0].State != composer.EntrySteering || q[1].State != composer.EntryWaiting {
			t.Errorf("queue = %+v", q)
		}
		d.reply(nil)
		d.wantSent("go", "now")
		d.wantQueue("later")
		d.do(composer.Steer)
		d.reply(nil)
		d.wantSent("go", "now", "later")
		if ended := d.session.Status().Ended; ended != 0 {
			t.Errorf("%d turns ended, want all in one", ended)
		}
	})
}

func TestSteeringThatWasReadCannotBeTakenBack(t *testing.T) {
	story(t, nil, func(d *desk) {
		d.keys("go\nnow")
		d.do(composer.Steer)
		d.model <- nil
		d.model <- nil // the second step has read it, and no Tick has told
		d.do(composer.TakeBack)
		d.wantText("")
		d.wantIn(d.View().Notice, "Too late")
		d.wantSent("go", "now")
	})
}

func TestABadEndingPausesTheQueue(t *testing.T) {
	endings := map[string]func(*desk){
		"stop":    func(d *desk) { d.Stop(); d.settle() },
		"failure": func(d *desk) { d.reply(errCut) },
	}
	for name, end := range endings {
		t.Run(name, func(t *testing.T) {
			story(t, nil, func(d *desk) {
				d.keys("go\nb\na")
				d.do(composer.Steer)
				end(d)
				d.wantQueue("a", "b")
				d.keys("instead\n")
				d.reply(nil)
				d.wantSent("go", "instead")
				d.keys("\n")
				d.wantSent("go", "instead", "a")
			})
		})
	}
}

func TestAMessageSentRightAfterStopGoes(t *testing.T) {
	story(t, nil, func(d *desk) {
		d.keys("go\nold\n")
		d.Stop()
		d.burst("new\n")
		d.settle()
		d.wantSent("go", "new")
		d.wantQueue("old")
	})
}

func TestAMessageTheModelNeverSawComesBack(t *testing.T) {
	story(t, nil, func(d *desk) {
		d.Paste(strings.Repeat("line\n", 500))
		d.keys("\n")
		d.reply(errRefused)
		if !d.Can(composer.OpenPaste) {
			t.Error("the paste came back unfolded")
		}
		d.do(composer.Clear)
		d.keys("first\nsecond\ntyping")
		d.reply(errRefused)
		d.wantText("typing")
		d.wantQueue("first", "second")
		d.wantSent()
	})
}

func TestWithNoModelTheDraftStays(t *testing.T) {
	story(t, project, func(d *desk) {
		d.session.SetRunner(nil)
		for _, text := range []string{"hello", "see @main.go now"} {
			d.keys(text + "\n")
			d.wantText(text)
			d.wantQueue()
			d.wantIn(d.View().Notice, "no model")
			d.do(composer.Clear)
		}
	})
}

func TestEverythingSurvivesARestart(t *testing.T) {
	story(t, nil, func(d *desk) {
		d.keys("go\n")
		d.Attach(logo)
		d.Point(note("n"))
		d.keys("\nb\n你好")
		d.do(composer.Left, composer.EditEarlier)
		before := d.changes
		if d.keys("!"); d.changes == before {
			t.Error("OnChange was not called")
		}
		d.restart()
		d.wantText("b!")
		d.do(composer.Escape)
		d.reply(nil)
		d.wantQueue("@n", "b")
		d.keys("_")
		d.wantText("你_好")
		d.do(composer.Clear, composer.Enter)
		d.wantValues("about n")
		if got := d.sent()[1].Attachments; len(got) != 1 || string(got[0].Data) != string(logo.Data) {
			t.Errorf("attachments = %+v", got)
		}
	})
}

func TestABadSaveChangesNothing(t *testing.T) {
	story(t, nil, func(d *desk) {
		d.keys("kept")
		for data, why := range map[string]string{`{"version":1,"dra`: "damaged", `{"version":2,"draft":7}`: "newer"} {
			err := d.Load(composer.Saved{State: []byte(data)})
			if err == nil {
				t.Fatalf("%s loaded", data)
			}
			d.wantIn(err.Error(), why)
			d.wantText("kept")
		}
	})
}

func TestWhatWentAfterTheLastSaveDoesNotComeBack(t *testing.T) {
	story(t, map[string]string{"a.txt": "x"}, func(d *desk) {
		d.keys("first\nsee @a.txt now\nthird\n")
		saved := d.Save()
		d.reply(nil)
		d.restartWith(saved)
		if queue := d.entries(); len(queue) != 1 || queue[0].Text != "third" {
			t.Errorf("the queue is %+v", queue)
		}
	})
}
