package voice

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

// A narrator holds the position in the transcript up to which messages have been spoken or skipped.
type narrator struct {
	greeted bool
	// A message that is older than lastPoll when first seen is history, and is not spoken.
	lastPoll time.Time
	seen     int
	serial   uint64 // of the last message seen

	reply *sentenceSplitter // of that message, while it streams
	aloud bool              // the latest ask was spoken
	muted bool              // until the next ask or answer

	card     string
	question uint64
}

// Follow speaks what is new in the session. It does nothing while the microphone is on.
func (v *Voice) Follow() {
	n, s := &v.narrator, v.options.Session
	if _, on := v.Listening(); on {
		return
	}
	// In this order, the status is no older than any message that is read.
	now, length, status := time.Now(), s.Len(), s.Status()
	if serial, _ := s.Version(n.seen - 1); serial != n.serial {
		v.speaker.stop()
		*n = narrator{greeted: n.greeted, lastPoll: n.lastPoll}
	}
	if !n.greeted && length == 0 && v.options.Character != nil {
		v.say(new(sentenceSplitter).read(v.Greeting(), true), always)
	}
	n.greeted = true
	if asked, _ := s.Question(); n.question != 0 && asked.ID != n.question {
		n.question, n.muted = 0, false // dictating the answer must not silence the reply to it
	}
	for v.speakReply(status) && n.seen < length {
		m := s.At(n.seen)
		n.serial, _ = s.Version(n.seen)
		n.seen++
		switch {
		case m.Role == session.User && !m.Summary && (m.Text != "" || len(m.Attachments) > 0):
			n.aloud, n.muted = m.Spoken || v.options.Character != nil, false
		case m.Role == session.Assistant && m.Caller == "" && n.aloud && !m.Time.Before(n.lastPoll) && !isRestored(m, status):
			n.reply = &sentenceSplitter{}
		}
	}
	if n.seen == length {
		n.lastPoll = now
	}
	if n.aloud && status.Running {
		v.announce()
	}
}

// isRestored reports whether m is an old reply that was restored after a failed retry.
func isRestored(m session.Message, status session.Status) bool {
	return !m.Partial && m.Error == "" && status.Last != session.Done && (!status.Running || m.Time.Before(status.Started))
}

// Greeting returns the character's first message, or "".
func (v *Voice) Greeting() string { return v.character().FirstMessage }

func (v *Voice) character() Character { return *cmp.Or(v.options.Character, &Character{}) }

// speakReply speaks the reply's new sentences, and reports whether the reply has ended.
func (v *Voice) speakReply(status session.Status) bool {
	n := &v.narrator
	if n.reply == nil {
		return true
	}
	m := v.options.Session.At(n.seen - 1)
	streams := m.Partial && status.Running && !m.Time.Before(status.Started)
	switch {
	case n.muted:
	case m.Partial && !streams && m.Error == "": // the user stopped it
		v.speaker.stop()
	case !m.Local:
		v.say(n.reply.read(m.Text, !streams), always)
	}
	if !streams {
		n.reply = nil
		if m.Error != "" && !n.muted {
			v.say([]string{"The reply failed."}, always)
		}
	}
	return !streams
}

// announce tells once of each card and question, or the user would wait in silence.
func (v *Voice) announce() {
	n, s := &v.narrator, v.options.Session
	if cards := s.Cards(); len(cards) > 0 && cards[0].ID != n.card && !s.Posted(cards[0].ID) {
		card := cards[0]
		n.card = card.ID
		what := cmp.Or(card.Title, strings.ReplaceAll(card.Action, "_", " "))
		v.say(new(sentenceSplitter).read("An approval is waiting: "+brief(what+" "+card.Summary)+".", true), func() bool {
			return slices.ContainsFunc(s.Cards(), func(c surfaces.Card) bool { return c.ID == card.ID })
		})
	}
	asked, waits := s.Question()
	if !waits || asked.ID == n.question {
		return
	}
	n.question = asked.ID
	text := "A question is waiting.\n" + asked.Text
	if len(asked.Choices) > 0 {
		text += "\nThe choices are: " + strings.Join(asked.Choices, "; ") + "."
	}
	v.say(new(sentenceSplitter).read(text, true), func() bool {
		now, _ := s.Question()
		return now.ID == asked.ID
	})
}

func always() bool { return true }

func (v *Voice) say(sentences []string, wanted func() bool) {
	for _, sentence := range sentences {
		v.speaker.say(v.engines(), v.options.Settings.Name, sentence, wanted)
	}
}

// Speaking reports whether there is anything left to say.
func (v *Voice) Speaking() bool {
	s := v.speaker.speech
	return s != nil && s.ctx.Err() == nil && s.left.Load() > 0
}

// StopSpeech ends speech at once. The rest of the turn is not read, but what waits for the user is still announced.
func (v *Voice) StopSpeech() {
	v.speaker.stop()
	v.narrator.muted = true
}
