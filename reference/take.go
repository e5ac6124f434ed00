package reference

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/copane/copane/internal/text/truncate"
)

const (
	// maxValue is the most characters of content that a reference carries, unless it is fitted to more room.
	maxValue = 20_000
	// minValue is the fewest characters that a value is cut to.
	minValue = 2000
	// maxRoom is the most bytes that a value is fitted to.
	maxRoom = 4 << 20
)

// Take makes a snapshot of what p points at: the text and the public fields,
// with secrets masked, clipped at 20,000 characters. Content with a note
// and no text, such as a binary file, gives no value. On an error the
// reference holds only the pointer.
func Take(ctx context.Context, source Source, p Pointer) (Reference, error) {
	ref := Reference{Pointer: p}
	if p.Kind != source.Kind() {
		return ref, fmt.Errorf("the %q source cannot read a reference of kind %q", source.Kind(), p.Kind)
	}
	content, err := source.Resolve(ctx, p)
	if err != nil {
		return ref, err
	}
	return snapshot(source, p, content, maxValue), nil
}

// Fit takes a clipped reference again, for a message that has room for that many bytes. A file, or a part of one,
// comes whole if it fits. Otherwise the value stays clipped, and is made shorter if the room is less. The digest
// stays that of [Take], so that the two can be compared.
func Fit(ctx context.Context, source Source, ref Reference, room int) (Reference, error) {
	if !ref.Clipped || ref.Value == nil {
		return ref, nil
	}
	room = min(room, maxRoom)
	var content Content
	var err error
	files, isFile := source.(*Files)
	if isFile {
		// UTF-16 takes up to twice the bytes of the text that is sent.
		content, err = files.resolve(ctx, ref.Pointer, max(2*room, headBytes))
	} else {
		content, err = source.Resolve(ctx, ref.Pointer)
	}
	if err != nil {
		return ref, err
	}
	fitted := snapshot(source, ref.Pointer, content, max(room, minValue))
	if !isFile || fitted.Clipped || fitted.Value != nil && len(*fitted.Value) > room {
		fitted = snapshot(source, ref.Pointer, content, min(max(runesIn(*ref.Value, room), minValue), maxValue))
	}
	fitted.Digest = ref.Digest
	return fitted, nil
}

// runesIn counts the characters in the first bytes of text.
func runesIn(text string, bytes int) int {
	return utf8.RuneCountInString(text[:min(max(bytes, 0), len(text))])
}

// snapshot masks content, and clips it at limit characters.
func snapshot(source Source, p Pointer, content Content, limit int) Reference {
	ref := Reference{Pointer: p}
	// Masking comes first: a clip could cut the marker off a key.
	mask, plain := maskOf(source), content.public()
	text := mask(plain)
	ref.Masked = text != plain || content.Masked
	ref.Note = mask(content.Note)
	ref.Digest = digest(text, content.Version)
	if text == "" && content.Note != "" {
		return ref
	}
	ref.Note, ref.EncodingNote = sentences(ref.Note, content.EncodingNote), content.EncodingNote
	ref.Clipped = content.Version != ""
	if head, cut := truncate.Runes(text, limit); cut {
		size := ""
		if content.Version == "" {
			size = fmt.Sprintf(" of %d", utf8.RuneCountInString(text))
		}
		ref.Note = sentences(ref.Note, fmt.Sprintf("Cut at %d%s characters; read a narrower part for the rest.", limit, size))
		text, ref.Clipped = head+"…", true
	}
	text = strings.ToValidUTF8(text, "\uFFFD")
	ref.Value = &text
	return ref
}

// public returns all of c that may leave the machine: a line a field, then the text.
func (c Content) public() string {
	var parts []string
	for _, field := range c.Fields {
		if field.Public {
			parts = append(parts, field.Name+": "+field.Value)
		}
	}
	if len(parts) > 0 && c.Text != "" {
		parts = append(parts, "")
	}
	if c.Text != "" {
		parts = append(parts, c.Text)
	}
	return strings.Join(parts, "\n")
}

// digest is of masked text, so it cannot be used to test guesses at a secret.
func digest(text, version string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q%s", version, text))
	return hex.EncodeToString(sum[:16])
}

func sentences(first, second string) string {
	return strings.TrimSpace(first + " " + second)
}
