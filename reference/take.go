package reference

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/copane/copane/internal/clip"
	"github.com/copane/copane/internal/secrets"
)

// maxValue is the most characters of content that a reference carries.
const maxValue = 20_000

// Take makes a snapshot of what p points at: the text and the public fields,
// with private keys masked, clipped at 20,000 characters. Content with a note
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
	// Masking comes first: a clip could cut the marker off a key.
	text, masked := secrets.Mask("", content.public())
	ref.Masked = masked || content.Masked
	ref.Note = content.Note
	ref.Digest = digest(text, content.Version)
	if text == "" && content.Note != "" {
		return ref, nil
	}
	if head, cut := clip.Runes(text, maxValue); cut {
		size := ""
		if content.Version == "" {
			size = fmt.Sprintf(" of %d", utf8.RuneCountInString(text))
		}
		ref.Note = sentences(ref.Note, fmt.Sprintf("Cut at %d%s characters; read a narrower part for the rest.", maxValue, size))
		text, ref.Clipped = head+"…", true
	}
	text = strings.ToValidUTF8(text, "\uFFFD")
	ref.Value = &text
	return ref, nil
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
