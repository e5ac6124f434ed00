package composer_test

import (
	"fmt"
	"testing"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/session"
)

func (d *desk) wantSpoken(want ...string) {
	d.t.Helper()
	d.want("spoken", each(d.sent(), func(m session.Message) string { return fmt.Sprint(m.Text, " ", m.Spoken) }), want...)
}

func TestDictationLandsAtTheCaretAndIsNotSent(t *testing.T) {
	story(t, nil, func(d *desk) {
		d.keys("ab")
		d.do(composer.Left)
		d.Dictate("said")
		d.wantText("a said b")
		d.wantSent()
		d.do(composer.Undo)
		d.keys("\n")
		d.wantSpoken("ab false")
	})
}

func TestDictationRunsNothingAndAttachesNothing(t *testing.T) {
	for _, text := range []string{"!rm x", "/new", "read @a.txt"} {
		story(t, map[string]string{"a.txt": "private"}, func(d *desk) {
			d.Dictate(text)
			d.keys("\n")
			d.wantSpoken(text + " true")
			d.wantValues()
		})
	}
}

func TestSpokenTravelsThroughTheQueueATakeBackAndARestart(t *testing.T) {
	story(t, nil, func(d *desk) {
		d.keys("go\ntyped\n")
		d.Dictate("said")
		d.keys("\n")
		d.do(composer.TakeBack)
		d.keys(" again\n")
		d.restart()
		d.reply(nil)
		d.keys("\n")
		d.reply(nil)
		d.wantSpoken("go false", "typed false", "said again true")
	})
}

func TestSpokenComesBackWithARefusedMessage(t *testing.T) {
	story(t, nil, func(d *desk) {
		d.Dictate("said")
		d.keys("\n")
		d.reply(errRefused)
		d.keys(" twice\n")
		if sent := d.sent(); !sent[len(sent)-1].Spoken {
			t.Errorf("got %+v", sent)
		}
	})
}

func TestSpokenEndsWithItsText(t *testing.T) {
	for name, drop := range map[string]func(*desk){
		"an answer": func(d *desk) { d.TakeText() },
		"cleared":   func(d *desk) { d.do(composer.Clear) },
		"deleted":   func(d *desk) { d.do(composer.KillToLineStart) },
	} {
		t.Run(name, func(t *testing.T) {
			story(t, nil, func(d *desk) {
				d.Dictate("said")
				drop(d)
				d.keys("typed\n")
				d.wantSpoken("typed false")
			})
		})
	}
}

func TestARecalledMessageIsNotSpoken(t *testing.T) {
	story(t, nil, func(d *desk) {
		d.Dictate("said")
		d.keys("\n")
		d.reply(nil)
		d.do(composer.Up)
		d.keys("\n")
		d.wantSpoken("said true", "said false")
	})
}
