package attach

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/copane/copane/internal/textfile"
	"github.com/copane/copane/session"
)

const maskedNote = "Secrets in it are masked, so it cannot be saved."

func (r Reader) fromText(data []byte, text string, encoding textfile.Encoding, paths []string) (session.Attachment, error) {
	if strings.TrimSpace(text) == "" {
		return session.Attachment{}, ErrEmpty
	}
	text = withLF(text)
	file := session.Attachment{MediaType: typeText, Text: text}
	for _, path := range slices.Compact(paths) {
		file.Text = r.Secrets.MaskFile(path, file.Text)
	}
	if file.Text != text {
		file.Note, file.Masked = maskedNote, true
		return file, nil
	}
	file.Original = ownBytes(data, []byte(text))
	if encoding == textfile.Windows1252 { // the one encoding that is a guess
		file.Note = "Not UTF-8, so read as Windows-1252."
	}
	return file, nil
}

// withLF keeps a lone CR where lines end otherwise, as there it redraws a line.
func withLF(text string) string {
	if !strings.Contains(text, "\n") {
		return strings.ReplaceAll(text, "\r", "\n")
	}
	return strings.ReplaceAll(text, "\r\n", "\n")
}

// decodeText is textfile.Decode for a file that may be anything at all. Any
// bytes decode as Windows-1252 or UTF-16, so there the result must look like text.
func decodeText(data []byte) (string, textfile.Encoding) {
	text, encoding := textfile.Decode(data)
	switch encoding {
	case textfile.UTF8, textfile.UTF8BOM:
	case textfile.Binary:
		if bom := missingBOM(data); bom != "" {
			return decodeText(append([]byte(bom), data...))
		}
		if utf8.Valid(data) && legible(string(data)) { // a log or an export with a stray NUL
			return strings.TrimPrefix(string(data), "\uFEFF"), textfile.UTF8
		}
	default:
		if !legible(text) {
			return "", textfile.Binary
		}
	}
	return text, encoding
}

// missingBOM recognises UTF-16 in which most characters are ASCII, by where the zeros lie.
func missingBOM(data []byte) string {
	head := data[:min(len(data), textfile.SniffLength)]
	var zeros [2]int
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch half := len(head) / 4; {
	case len(data)%2 != 0:
	case zeros[1] > half && zeros[0] < half:
		return "\xff\xfe"
	case zeros[0] > half && zeros[1] < half:
		return "\xfe\xff"
	}
	return ""
}

// legible allows one stray character in twenty; random bytes have one in ten.
func legible(text string) bool {
	strays := 0
	for _, r := range text {
		if r == utf8.RuneError || r < ' ' && !strings.ContainsRune("\t\n\r\f\x1b", r) {
			strays++
		}
	}
	return strays*20 <= utf8.RuneCountInString(text)
}
