// Package textfile reads text files as people save them, and writes them back
// the same way.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// SniffLength is how much of a file's start Detect needs to tell text from binary.
const SniffLength = 8192

// An Encoding is how a file stores its text.
type Encoding string

// The encodings that Detect tells apart.
const (
	UTF8        Encoding = "UTF-8"
	UTF8BOM     Encoding = "UTF-8 with BOM"
	UTF16LE     Encoding = "UTF-16LE"
	UTF16BE     Encoding = "UTF-16BE"
	Windows1252 Encoding = "Windows-1252"
	Binary      Encoding = "binary"
)

// Detect names the encoding of a file from its content, or from a prefix of it.
func Detect(data []byte) Encoding {
	switch {
	case bytes.HasPrefix(data, []byte("\xef\xbb\xbf")):
		return UTF8BOM
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return UTF16LE
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return UTF16BE
	case bytes.IndexByte(data[:min(len(data), SniffLength)], 0) >= 0:
		return Binary
	case utf8.Valid(data), len(data) >= SniffLength && utf8.Valid(withoutCutRune(data)):
		return UTF8
	}
	return Windows1252
}

func withoutCutRune(data []byte) []byte {
	for i := len(data) - 1; i > len(data)-utf8.UTFMax; i-- {
		if utf8.RuneStart(data[i]) && !utf8.FullRune(data[i:]) {
			return data[:i]
		}
	}
	return data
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
	case Windows1252:
		return charmap.Windows1252
	}
	return unicode.UTF8
}

// Decode returns a file's text as UTF-8 without a byte order mark. Line
// endings are left as they are. A binary file has no text.
func Decode(data []byte) (string, Encoding) {
	e := Detect(data)
	if e == Binary {
		return "", e
	}
	// These decoders replace what they cannot read instead of failing.
	text, _ := e.Codec().NewDecoder().Bytes(data)
	return string(text), e
}

// Encode is the reverse of Decode. It fails on a character that e cannot hold.
func (e Encoding) Encode(text string) ([]byte, error) {
	data, err := e.Codec().NewEncoder().Bytes([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("the text holds a character that %s cannot store", e)
	}
	return data, nil
}

// Open opens a regular file. It refuses a folder, device or pipe without
// opening it, as opening a pipe can block for ever.
func Open(path string) (*os.File, os.FileInfo, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, nil, err
	case info.IsDir():
		return nil, nil, fmt.Errorf("%s is a folder", info.Name())
	case !info.Mode().IsRegular():
		return nil, nil, fmt.Errorf("%s is a device, pipe or socket, not a file", info.Name())
	}
	file, err := os.Open(path)
	return file, info, err
}

// ReadBytes returns the content of a regular file of at most limit bytes.
func ReadBytes(path string, limit int64) ([]byte, error) {
	file, info, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info.Size() <= limit {
		data, err := io.ReadAll(io.LimitReader(file, limit+1))
		if err != nil || int64(len(data)) <= limit {
			return data, err
		}
	}
	return nil, fmt.Errorf("%s is larger than the limit of %s", info.Name(), humanize.IBytes(uint64(limit)))
}

// Read returns the text of a regular file of at most limit bytes, with LF line endings.
func Read(path string, limit int64) (string, error) {
	data, err := ReadBytes(path, limit)
	if err != nil {
		return "", err
	}
	text, e := Decode(data)
	if e == Binary {
		return "", fmt.Errorf("%s is not a text file", filepath.Base(path))
	}
	return strings.ReplaceAll(text, "\r\n", "\n"), nil
}
