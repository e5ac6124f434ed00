package composer_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
)

// upload starts on a file, and returns what ends the read.
func (d *desk) upload(name string) (finish func(error)) {
	read := make(chan error, 1)
	d.Upload(composer.Upload{Name: name, Read: func(ctx context.Context) (session.Attachment, error) {
		select {
		case err := <-read:
			return session.Attachment{ID: "id-" + name, Name: name, Data: []byte("x")}, err
		case <-ctx.Done():
			return session.Attachment{}, ctx.Err()
		}
	}})
	return func(err error) { read <- err; d.settle() }
}

func (d *desk) wantChips(want ...string) {
	d.t.Helper()
	d.want("chips", each(d.View().Chips, func(c composer.Chip) string { return c.Label }), want...)
}

func TestEveryWayToSendWaitsForAFile(t *testing.T) {
	for typed, sent := range map[string]string{"look": "look", "look @nothing": "look @nothing", "/say": "Say", "/say it": "Say it"} {
		story(t, nil, func(d *desk) {
			d.added = []composer.Command{say}
			finish := d.upload("a.png")
			d.burst(typed + "\nnext")
			d.settle()
			d.wantSent()
			d.wantIn(d.View().Notice, "once a.png is read")
			finish(nil)
			d.wantSent(sent)
			d.wantText("next")
			if files := d.sent()[0].Attachments; len(files) != 1 {
				t.Errorf("%q went with %d files", typed, len(files))
			}
		})
	}
}

func TestEveryRefusalCallsOffEnterAndOutlastsTyping(t *testing.T) {
	story(t, nil, func(d *desk) {
		first, second := d.upload("a.png"), d.upload("b.png")
		d.keys("look\nhere")
		first(errors.New("a is too large"))
		second(errors.New("b is damaged"))
		d.keys("!")
		d.wantSent()
		d.want("notice", []string{d.View().Notice}, "a is too large\nb is damaged")
		d.keys("\n")
		d.wantSent("lookhere!")
		d.want("notice", []string{d.View().Notice}, "")
	})
}

func TestCallingOffEnterKeepsTheFile(t *testing.T) {
	for _, callOff := range []func(*desk){func(d *desk) { d.Stop() }, func(d *desk) { d.do(composer.Escape) }} {
		story(t, nil, func(d *desk) {
			finish := d.upload("a.png")
			d.keys("look\n!")
			callOff(d)
			finish(nil)
			d.wantSent()
			d.wantText("look!")
			d.wantChips("a.png")
		})
	}
}

func TestAReadCanBeGivenUpFromTheKeyboard(t *testing.T) {
	for _, action := range []composer.Action{composer.Detach, composer.Clear} {
		story(t, nil, func(d *desk) {
			d.upload("a.png")
			d.keys("look\n")
			d.do(action)
			d.wantChips()
			d.wantSent()
		})
	}
}

func TestAFileJoinsTheMessageThatItWasDroppedOn(t *testing.T) {
	story(t, nil, func(d *desk) {
		d.keys("first\nqueued\n")
		finish := d.upload("a.png")
		d.do(composer.EditEarlier)
		finish(nil)
		d.wantChips()
		d.do(composer.Enter)
		d.wantChips("a.png")
	})
}

func TestARefusalCallsOffEveryEnterThatWaited(t *testing.T) {
	story(t, nil, func(d *desk) {
		finish := d.upload("a.png")
		d.keys("look\n\n")
		finish(errors.New("a is too large"))
		d.wantSent()
		d.wantText("look")
		d.wantIn(d.View().Notice, "a is too large")
	})
}

func TestRemovingTheChipOfAFileCallsOffTheEnterThatWaitsForIt(t *testing.T) {
	story(t, nil, func(d *desk) {
		finish := d.upload("a.png")
		d.keys("look\n")
		d.RemoveChip(0)
		finish(errors.New("a is too large"))
		d.wantChips()
		d.wantSent()
		d.wantText("look")
	})
}

// pictures takes every file named *.png for an image.
type pictures struct{}

func (pictures) Admit([]session.Attachment, session.Attachment) error { return nil }

func (pictures) Media(_ context.Context, p reference.Pointer) (*session.Attachment, error) {
	if !strings.HasSuffix(p.ID, ".png") {
		return nil, nil
	}
	return &session.Attachment{ID: "id-" + p.ID, Name: p.ID, MediaType: "image/png", Data: make([]byte, 2000)}, nil
}

func TestThePreviewOfAnImageSaysThatItAttaches(t *testing.T) {
	story(t, map[string]string{"shot.png": "\x89PNG\x00"}, func(d *desk) {
		d.options.Attacher = pictures{}
		d.restart()
		d.keys("@shot")
		d.want("preview", d.View().Menu.Preview, "Goes as an attachment: image/png, 2.0 kB.")
	})
}
