package composer_test

import (
	"context"
	"errors"
	"testing"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/session"
)

func TestEnterWaitsForAFileAndDoesNotSendWithoutIt(t *testing.T) {
	for _, outcome := range []error{nil, errors.New("too large")} {
		story(t, nil, func(d *desk) {
			read := make(chan error)
			d.Upload(composer.Upload{Name: "a.png", Read: func(context.Context) (session.Attachment, error) {
				return session.Attachment{ID: "id-of-a-png", Name: "a.png", Data: []byte("x")}, <-read
			}})
			d.keys("look\nnext")
			if chips := d.View().Chips; d.session.Len() != 0 || len(chips) != 1 || chips[0].State != composer.ChipReading {
				t.Fatalf("%d messages, chips %+v", d.session.Len(), chips)
			}
			read <- outcome
			d.settle()
			sent := d.session.At(0)
			if outcome == nil && (sent.Text != "look" || len(sent.Attachments) != 1 || d.Text() != "next") ||
				outcome != nil && (d.session.Len() != 0 || d.Text() != "looknext" || d.View().Notice != "Not attached: too large") {
				t.Errorf("after %v: sent %+v, draft %q, notice %q", outcome, sent, d.Text(), d.View().Notice)
			}
		})
	}
}
