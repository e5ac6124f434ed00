package attach

import (
	"bytes"
	"context"
	"errors"
	"math"
	"runtime"
	"strings"

	"github.com/ledongthuc/pdf"

	"github.com/copane/copane/internal/crash"
)

// maxCallDepth is far beyond any real PDF, and far below a stack overflow, which cannot be recovered.
const maxCallDepth = 5000

var errTooComplex = errors.New("the built-in reader cannot follow it; install pdftotext (from poppler) and attach it again")

func extractBuiltIn(ctx context.Context, data []byte, limit int64) (string, error) {
	type outcome struct {
		text string
		err  error
	}
	done := make(chan outcome, 1)
	crash.Go(func() {
		text, err := readPages(ctx, data, limit)
		done <- outcome{text, err}
	})
	select {
	case o := <-done:
		return o.text, o.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func readPages(ctx context.Context, data []byte, limit int64) (text string, err error) {
	defer func() { // the library reports most faults by panicking
		if recover() != nil {
			text, err = "", errTooComplex
		}
	}()
	document, err := pdf.NewReader(leash{ctx, bytes.NewReader(data)}, int64(len(data)))
	switch {
	case errors.Is(err, pdf.ErrInvalidPassword), err != nil && bytes.Contains(data, []byte("/Encrypt")):
		return "", errLocked
	case err != nil && !bytes.Contains(data[max(len(data)-1024, 0):], []byte("%%EOF")):
		return "", errDamaged
	case err != nil:
		return "", errTooComplex
	}
	var out strings.Builder
	for n, count := 1, document.NumPage(); n <= count && int64(out.Len()) <= limit; n++ {
		page := document.Page(n)
		if page.V.IsNull() {
			return "", errTooComplex
		}
		writeGlyphs(&out, page.Content().Text)
		out.WriteByte('\f')
	}
	return out.String(), nil
}

// writeGlyphs finds lines and words by position, as a PDF need not store spaces.
func writeGlyphs(out *strings.Builder, glyphs []pdf.Text) {
	const lineGap, wordGap = 0.5, 0.15 // of the font's size
	var last pdf.Text
	for _, glyph := range glyphs {
		if glyph.S == "\n" { // the library's own, after each run of glyphs
			continue
		}
		switch em := math.Abs(glyph.FontSize); {
		case last.S == "":
		case math.Abs(glyph.Y-last.Y) > em*lineGap:
			out.WriteByte('\n')
		case last.W > 0 && glyph.X-last.X-last.W > em*wordGap && glyph.S != " " && last.S != " ":
			out.WriteByte(' ')
		}
		out.WriteString(glyph.S)
		last = glyph
	}
}

// A leash ends the library's work on objects that refer to each other in a
// circle: it reads the file again at every step, so each read is a checkpoint.
type leash struct {
	ctx  context.Context
	data *bytes.Reader
}

func (l leash) ReadAt(p []byte, offset int64) (int, error) {
	var frame [1]uintptr
	if l.ctx.Err() != nil || runtime.Callers(maxCallDepth, frame[:]) > 0 {
		panic(errTooComplex)
	}
	return l.data.ReadAt(p, offset)
}
