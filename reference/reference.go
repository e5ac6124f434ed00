// Package reference lets a message point at things. A reference travels
// because its token is in the text; its value is a snapshot joined on by key.
//
// A [Source] offers things to point at, and [Files] is the one for a folder.
// [Pointer.Token] writes a token, [Parse] finds those in a text, and [Take]
// makes the snapshot, with secrets masked.
package reference

import (
	"context"
	"encoding/json"
	"unicode/utf8"
)

// A Pointer names a thing, or a part of one. It is what a token holds.
type Pointer struct {
	Kind  string `json:"refName"`        // names the source
	ID    string `json:"refId"`          // names the thing to that source
	Path  string `json:"path,omitempty"` // "L10-L20", or a field such as "server.port"
	Label string `json:"label"`          // what the user sees after the @
}

// A Reference is a pointer with what it showed when the user pointed.
type Reference struct {
	Pointer
	// Value is masked and clipped. Nil means that only the pointer travels.
	Value *string `json:"value,omitempty"`
	// Note tells the model why the value is cut or missing.
	Note string `json:"note,omitempty"`
	// Masked says that secrets were taken out of the value.
	Masked bool `json:"masked,omitempty"`
	// Clipped says that the value is only a part of the content.
	Clipped bool `json:"clipped,omitempty"`
	// EncodingNote is set where the text's encoding is a guess. It is for the user; Note holds it too.
	EncodingNote string `json:"encodingNote,omitempty"`
	// Digest identifies the whole content, to tell later whether it has changed.
	Digest string `json:"digest,omitempty"`
}

// storedReference is a Reference in JSON, whose strings cannot hold every file name.
type storedReference struct {
	plainReference
	Token string `json:"token,omitempty"` // only if the pointer is not valid UTF-8
}

type plainReference Reference

// MarshalJSON keeps the pointer exactly, whatever bytes it holds.
func (r Reference) MarshalJSON() ([]byte, error) {
	stored := storedReference{plainReference: plainReference(r)}
	if !utf8.ValidString(r.ID + " " + r.Path + " " + r.Label) {
		stored.Token = r.Token()
	}
	return json.Marshal(stored)
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (r *Reference) UnmarshalJSON(data []byte) error {
	var stored storedReference
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	if spans := Parse(stored.Token); len(spans) == 1 {
		stored.Pointer = spans[0].Pointer
	}
	*r = Reference(stored.plainReference)
	return nil
}

// A Source offers one kind of thing to point at. Its methods may be called from
// several goroutines at once.
//
// One whose searches can miss things may also have a method Caveat() string,
// as [Files] does. A menu shows that text under its rows. One that knows of more
// secrets than their shapes tell may have a method Mask(text string) string,
// which [Take] then uses.
type Source interface {
	// Kind is the Pointer.Kind that the source serves, and Title heads its rows.
	Kind() string
	Title() string
	// Search calls found with the best matches so far, best first, as often as
	// it has better ones. It returns when there are no more, or ctx ends.
	Search(ctx context.Context, query string, found func([]Candidate)) error
	// Resolve reads what p points at now.
	Resolve(ctx context.Context, p Pointer) (Content, error)
}

// A Candidate is one row of the menu.
type Candidate struct {
	Pointer
	Text    string // the row
	Matched []int  // byte offsets in Text of the characters that matched
	Detail  string // shown beside the row
	// Descend is the query that lists what lies inside, such as a folder's path.
	Descend string
}

// Content is what a source reads. Only Text and the public fields leave the machine.
type Content struct {
	Text   string
	Fields []Field
	Note   string // for the model, such as why Text is only a part
	Masked bool   // the source itself has taken secrets out of Text
	// EncodingNote says how Text was decoded, where that is a guess.
	EncodingNote string
	// Version is set when Text is only a part, to anything that changes when
	// the rest does. It goes into the digest and nowhere else.
	Version string
}

// A Field is one named value of a record.
type Field struct {
	Name, Value string
	Public      bool // it may be sent to a model
}
