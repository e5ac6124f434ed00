package textfile

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/wlynxg/chardet"
	"github.com/wlynxg/chardet/consts"
	"github.com/wlynxg/chardet/probe"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
)

const (
	// SniffLength is how much of a file's start Detect needs to tell text from binary.
	SniffLength = 8192
	// DetectLimit is how far DetectFile looks for a byte that is not ASCII.
	DetectLimit = 16 << 20
	// sampleLength is what the detector is given. Its time grows with that.
	sampleLength = 2048
	// minConfidence is just above the most that the detector ever gives to Windows-1252.
	minConfidence = 0.75
)

// An Encoding is how a file stores its text. Undo records hold these names.
type Encoding string

// Any other encoding is one that the detector named, such as "Shift_JIS".
const (
	UTF8        Encoding = "UTF-8"
	UTF8BOM     Encoding = "UTF-8 with BOM"
	UTF8Stray   Encoding = "UTF-8 with stray bytes"
	UTF16LE     Encoding = "UTF-16LE"
	UTF16BE     Encoding = "UTF-16BE"
	UTF16LEBare Encoding = "UTF-16LE without BOM"
	UTF16BEBare Encoding = "UTF-16BE without BOM"
	Windows1252 Encoding = "Windows-1252"
	Binary      Encoding = "binary"
)

// Detect names the encoding of a file from its content, or from a prefix of it.
// A byte order mark, or text that is mostly valid UTF-8, decides without a guess.
func Detect(data []byte) Encoding {
	head := data[:min(len(data), SniffLength)]
	if bytes.Contains(head, []byte{0, 0, 0}) { // a NUL character, even in UTF-16
		return Binary
	}
	for _, e := range []Encoding{UTF8BOM, UTF16LE, UTF16BE} {
		if bytes.HasPrefix(data, []byte(e.BOM())) {
			return e
		}
	}
	if bytes.IndexByte(head, 0) < 0 {
		return detectUnmarked(data)
	}
	wide := probe.NewUTF1632Probe()
	wide.ExpectedRatio = 0.5 // of the characters are ASCII
	wide.Feed(head)
	switch wide.CharSetName() {
	case consts.UTF16Le:
		return UTF16LEBare
	case consts.UTF16Be:
		return UTF16BEBare
	}
	return Binary
}

func detectUnmarked(data []byte) Encoding {
	if utf8.Valid(data) {
		return UTF8
	}
	valid, stray, first := 0, 0, 0
	// A long prefix may end inside a character.
	for at := 0; at < len(data) && (len(data) < SniffLength || utf8.FullRune(data[at:])); {
		_, size := utf8.DecodeRune(data[at:])
		switch {
		case size > 1:
			valid++
		case data[at] >= utf8.RuneSelf:
			if stray == 0 {
				first = at
			}
			stray++
			for at+size < len(data) && !utf8.FullRune(data[at:at+size+1]) { // a character that was cut counts once
				size++
			}
		}
		at += size
	}
	switch {
	case stray == 0:
		return UTF8
	case valid >= stray:
		return UTF8Stray
	}
	return guess(data[bytes.LastIndexAny(data[:first], " \n")+1:])
}

// guess asks the charset detector. Without an answer that can be decoded, it is Windows-1252, as on the web.
// Its Turkish is not used: on translated messages it names that for Western text more often than for Turkish.
func guess(data []byte) Encoding {
	detector := chardet.NewUniversalDetector(consts.AllLangFilter)
	detector.MinimumThreshold = minConfidence
	detector.Feed(data[:min(len(data), sampleLength)])
	name := detector.GetResult().Charset
	switch codec, _ := htmlindex.Get(name); codec {
	case nil, charmap.Windows1252, charmap.Windows1254, unicode.UTF8, encoding.Replacement:
		return Windows1252
	}
	return Encoding(name)
}

// DetectFile is Detect for a file that is too large to hold. It goes by the first part that is not ASCII.
func DetectFile(file io.ReaderAt) Encoding {
	block := make([]byte, 64<<10)
	n, _ := file.ReadAt(block, 0) // whoever reads the text meets the same error
	e := Detect(block[:n])
	for at := 0; e == UTF8 && n == len(block) && utf8.RuneCount(block) == n && at < DetectLimit; {
		at += n - utf8.UTFMax // a character may have begun at the end of the block
		n, _ = file.ReadAt(block, int64(at))
		e = detectUnmarked(block[:n])
	}
	return e
}

// BOM is the byte order mark that a file in e starts with, if any.
func (e Encoding) BOM() string {
	switch e {
	case UTF8BOM:
		return "\xef\xbb\xbf"
	case UTF16LE:
		return "\xff\xfe"
	case UTF16BE:
		return "\xfe\xff"
	}
	return ""
}

// IsUTF8 reports whether e is any form of UTF-8.
func (e Encoding) IsUTF8() bool { return e == UTF8 || e == UTF8BOM || e == UTF8Stray }

// IsGuess reports whether other text in the same file could have led Detect to another encoding.
func (e Encoding) IsGuess() bool { return e != "" && e != UTF8 && e != Binary && e.BOM() == "" }

// Note is what a reader must say of text in e. It is empty unless e is a guess.
func (e Encoding) Note() string {
	switch {
	case e == UTF8Stray:
		return "Read as UTF-8, but some bytes are not valid in it. Each shows as \uFFFD."
	case e.IsGuess():
		return fmt.Sprintf("Not UTF-8, so read as %s. That is a guess, and letters outside ASCII may be wrong.", e)
	}
	return ""
}

// WithNote puts a note, if there is one, under the text that a model is given.
func WithNote(text, note string) string {
	if note == "" {
		return text
	}
	return strings.TrimSuffix(text, "\n") + "\n[" + note + "]\n"
}

// Codec converts between e and UTF-8. It strips and writes the byte order mark.
func (e Encoding) Codec() encoding.Encoding {
	switch e {
	case UTF8BOM:
		return unicode.UTF8BOM
	case UTF16LE:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case UTF16BE:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case UTF16LEBare:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case UTF16BEBare:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	if codec, err := htmlindex.Get(string(e)); err == nil {
		return codec
	}
	return unicode.UTF8
}

// Decode returns a file's text as UTF-8 without a byte order mark. Line
// endings are left as they are. A binary file has no text.
func Decode(data []byte) (string, Encoding) {
	e := Detect(data)
	return e.Decode(data), e
}

// Decode reads data as e, with U+FFFD for what is not valid. In UTF-8 that is one for each stray byte.
func (e Encoding) Decode(data []byte) string {
	switch {
	case e == Binary:
		return ""
	case !e.IsUTF8():
		text, _ := e.Codec().NewDecoder().Bytes(data) // it replaces what it cannot read
		return string(text)
	}
	text := strings.TrimPrefix(string(data), e.BOM())
	if !utf8.ValidString(text) {
		return string([]rune(text))
	}
	return text
}

// Encode is the reverse of Decode. It fails on a character that e cannot hold.
func (e Encoding) Encode(text string) ([]byte, error) {
	data, err := e.Codec().NewEncoder().Bytes([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("the text holds a character that %s cannot store", e)
	}
	return data, nil
}
