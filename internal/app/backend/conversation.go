package backend

import (
	"errors"
	"time"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/session"
)

// Conversation is the stored side of what is on screen.
type Conversation interface {
	Shelf
	// New, Resume and Fork leave the conversation for another. After an error it is still the same one.
	New() error
	// Resume fails with ErrInUse while another copane has that conversation.
	Resume(id string) error
	// Fork goes on with a copy of the first n messages, or all if n is negative. An empty id is this conversation.
	Fork(id string, n int) error
	// Export writes the conversation to a file, named by itself if path is empty.
	Export(path string) (written string, err error)

	// Draft returns what KeepDraft was last given for this conversation.
	Draft() composer.Saved
	KeepDraft(composer.Saved)
	// SaveError is set while the store refuses writes.
	SaveError() error
	// Context is all that the model would be given now, as text.
	Context() string
	// Carried is what a sent message gave the model, and what has changed since.
	Carried(session.Message) string
}

// ErrInUse says that a conversation is open in another copane.
var ErrInUse = errors.New("that conversation is open in another copane")

// A Listing is a conversation, or a message of one that a search found.
type Listing struct {
	ID, Title string
	Updated   time.Time
	Messages  int
	Current   bool
	Fork      bool
	Elsewhere string // its folder, if that is not this one

	Snippet string
	Hit     int // the index of the message that Snippet is from
}

// Shelf is the stored conversations. Its methods run in the background.
type Shelf interface {
	// Find lists this folder's conversations, or with a query searches all.
	Find(query string) ([]Listing, error)
	Rename(id, title string) error
	Delete(id string) error
}
