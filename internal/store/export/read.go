package export

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/session"
)

// maxBlanks bounds the white space around an export, so that endless empty lines are refused too.
const maxBlanks = 64 << 10

// Read is [Parse] for a stream. It stops reading at the first byte that cannot be part of an export.
func Read(r io.Reader) (store.Summary, []session.Message, error) {
	var taken bytes.Buffer
	limited := io.TeeReader(io.LimitReader(r, MaxBytes+1), &taken)
	err := scanObject(bufio.NewReader(transform.NewReader(limited, unicode.BOMOverride(transform.Nop))))
	_, isSyntax := errors.AsType[*json.SyntaxError](err)
	if err != nil && !isSyntax && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return store.Summary{}, nil, err
	}
	return Parse(taken.Bytes()) // taken includes the bad byte, so Parse reports it
}

// scanObject reads for as long as the text could be one JSON object.
func scanObject(text *bufio.Reader) error {
	first, more, err := skipBlanks(text)
	if !more || first != '{' {
		return err
	}
	decoder := json.NewDecoder(io.MultiReader(bytes.NewReader([]byte{first}), text))
	if err := decoder.Decode(&struct{}{}); err != nil {
		return err
	}
	_, _, err = skipBlanks(bufio.NewReader(io.MultiReader(decoder.Buffered(), text)))
	return err
}

func skipBlanks(text *bufio.Reader) (_ byte, found bool, _ error) {
	for range maxBlanks {
		b, err := text.ReadByte()
		if err != nil || !bytes.ContainsAny([]byte{b}, " \t\r\n") {
			return b, err == nil, err
		}
	}
	return 0, false, errors.New("it has nothing but white space for 64 KiB; " + exportAdvice)
}
