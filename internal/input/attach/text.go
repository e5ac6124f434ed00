package attach

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/session"
)

const maskedNote = "Secrets in it are masked, so it cannot be saved."

func (r Reader) fromText(data []byte, text string, encoding textfile.Encoding, paths []string) (session.Attachment, error) {
	if strings.TrimSpace(text) == "" {
		return session.Attachment{}, ErrEmpty
	}
	text = textfile.FileToLF(text)
	file := session.Attachment{MediaType: typeText, Text: text, Note: encoding.Note()}
	for _, path := range slices.Compact(paths) {
		file.Text = r.Secrets.MaskFile(path, file.Text)
	}
	if file.Text != text {
		file.Note, file.Masked = strings.TrimSpace(file.Note+" "+maskedNote), true
		return file, nil
	}
	if string(data) != text {
		file.Original = data
	}
	return file, nil
}

// asText reports whether a file that may be anything at all is text. That goes by the share of
// control characters: a log may hold a NUL, and a binary may hold none.
func asText(data []byte) (text string, encoding textfile.Encoding, ok bool) {
	encoding = textfile.Detect(data)
	if encoding.IsUTF8() {
		return encoding.Decode(data), encoding, true
	}
	if encoding == textfile.Binary && utf8.Valid(data) {
		encoding = textfile.UTF8BOM // which reads text without one too
	}
	text = encoding.Decode(data)
	return text, encoding, encoding != textfile.Binary && mostlyPrintable(text)
}

// mostlyPrintable allows one control character in twenty; random bytes have one in ten.
func mostlyPrintable(text string) bool {
	strays := 0
	for _, r := range text {
		if r < ' ' && !strings.ContainsRune("\t\n\r\f\x1b", r) {
			strays++
		}
	}
	return strays*20 <= utf8.RuneCountInString(text)
}
