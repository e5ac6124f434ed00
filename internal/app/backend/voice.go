package backend

// Voice takes dictation and reads replies aloud. None of its methods waits.
type Voice interface {
	Usable() bool
	// Toggle starts a recording, or ends it to have it transcribed.
	Toggle() error
	// Listening gives the level from 0 to 100.
	Listening() (level int, on bool)
	Transcribing() bool
	// Heard returns a recording's text once, and otherwise "".
	Heard() string
	// Discard reports whether there was a recording to drop.
	Discard() bool

	// Follow says what is new in the session.
	Follow()
	Speaking() bool
	StopSpeech()
	// Greeting is what a voice agent says first, or "".
	Greeting() string
}
