package changes

import (
	"bytes"
	"encoding/base64"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/copane/copane/internal/text/diff"
	"github.com/copane/copane/internal/text/textfile"
)

// opaquePrefix starts the single line that holds a whole binary file, so that it is tracked and undone like text.
const opaquePrefix = "\x00base64:"

// maxLines bounds a file that is kept line by line. Each line costs far more
// than its text, so maxSize alone does not bound the memory.
const maxLines = 200_000

var errManyLines = errors.New("more than the limit of 200,000 lines; use a command instead")

func hasManyLines(text string) bool { return strings.Count(text, "\n") > maxLines }

// A document is a file's content as lines, and all that it takes to get the
// same bytes back.
type document struct {
	encoding textfile.Encoding
	lines    []string // with LF endings, and stray bytes escaped
	crlf     []bool
	opaque   bool // binary, long, or text that decoding would alter
	long     bool // over maxLines
}

func decode(data []byte) document { return decodeAs(textfile.Detect(data), data) }

// decode reads a file's content for its weave. A guess at the encoding can change with
// the text, which would alter every line outside ASCII, so the guess of the first write stands.
func (h *history) decode(data []byte) document {
	doc := decode(data)
	i := slices.IndexFunc(h.changes, func(r *record) bool { return r.Encoding.IsGuess() })
	if i < 0 {
		return doc
	}
	return doc.preferring(h.changes[i].Encoding, data)
}

// preferring returns data in an earlier guess, if that and the document's own encoding are both guesses.
func (d document) preferring(earlier textfile.Encoding, data []byte) document {
	if earlier != d.encoding && earlier.IsGuess() && d.encoding.IsGuess() {
		if other := decodeAs(earlier, data); !other.opaque {
			return other
		}
	}
	return d
}

func decodeAs(encoding textfile.Encoding, data []byte) document {
	text := encoding.Decode(data)
	if encoding.IsUTF8() && !utf8.Valid(data) {
		text = escapeStrays(string(data[len(encoding.BOM()):]))
	}
	long := hasManyLines(text)
	again, err := encode(encoding, text)
	if encoding == textfile.Binary || long || err != nil || !bytes.Equal(again, data) {
		return document{encoding, []string{opaquePrefix + base64.StdEncoding.EncodeToString(data)}, []bool{false}, true, long}
	}
	d := document{encoding: encoding, lines: diff.Lines(textfile.CRLFToLF(text))}
	for raw := range strings.Lines(text) {
		d.crlf = append(d.crlf, strings.HasSuffix(raw, "\r\n"))
	}
	return d
}

func isOpaque(lines []string) bool {
	return slices.ContainsFunc(lines, func(text string) bool { return strings.HasPrefix(text, opaquePrefix) })
}

// text is what the model and the user see of the document.
func (d document) text() string { return shown(strings.Join(d.lines, "")) }

func (d document) encode() ([]byte, error) {
	if d.opaque {
		return base64.StdEncoding.DecodeString(strings.TrimPrefix(d.text(), opaquePrefix))
	}
	var b strings.Builder
	for i, text := range d.lines {
		if body, ended := strings.CutSuffix(text, "\n"); ended && d.crlf[i] {
			text = body + "\r\n"
		}
		b.WriteString(text)
	}
	return encode(d.encoding, b.String())
}

func encode(encoding textfile.Encoding, text string) ([]byte, error) {
	if encoding.IsUTF8() {
		return unescapeStrays(encoding.BOM() + text), nil
	}
	return encoding.Encode(text)
}

func (d document) endings() (lf, crlf bool) {
	for i, text := range d.lines {
		if strings.HasSuffix(text, "\n") {
			lf, crlf = lf || !d.crlf[i], crlf || d.crlf[i]
		}
	}
	return lf, crlf
}

// withText returns the document holding other text. Lines that stay keep their
// endings, and a new line ends like the one that it replaces or follows.
func (d document) withText(text string) document {
	next := document{encoding: d.encoding, lines: keepStrays(d.lines, diff.Lines(text))}
	ended := len(d.lines)
	if ended > 0 && !strings.HasSuffix(d.lines[ended-1], "\n") {
		ended--
	}
	at := 0
	for _, e := range diff.Edits(d.lines, next.lines) {
		next.crlf = append(next.crlf, d.crlf[at:e.Old.From]...)
		for n := range e.New.Len() {
			like := max(min(e.Old.From+n, e.Old.To-1, ended-1), 0)
			next.crlf = append(next.crlf, ended > 0 && d.crlf[like])
		}
		at = e.Old.To
	}
	next.crlf = append(next.crlf, d.crlf[at:]...)
	return next
}

// splicesTo returns edits as splices that remember the endings of what they drop.
func (d document) splicesTo(next document, edits []diff.Edit) []splice {
	splices := splicesOf(edits, next.lines)
	for i, s := range splices {
		if dropped := d.crlf[s.At : s.At+s.Drop]; slices.Contains(dropped, true) {
			splices[i].CRLF = slices.Clone(dropped)
		}
	}
	return splices
}
