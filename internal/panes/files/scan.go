package files

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/internal/text/truncate"
)

const (
	maxFileSize = 32 << 20
	// Files over largeFile take turns, or the memory would grow with the number of cores.
	largeFile = 2 << 20
	// A hit keeps at most hitBytes of its line, of which hitLead before the match.
	hitBytes = 240
	hitLead  = 80
)

// A skip is why a file was not searched.
type skip int

const (
	searched skip = iota
	notText
	tooLarge
	unreadable
)

// A scanner searches one file after another, in the same memory.
type scanner struct {
	*query
	data, lowered []byte
}

// A sharedScanner takes the large files of a search.
type sharedScanner struct {
	sync.Mutex
	scanner
}

func (s *scanner) scanFile(ctx context.Context, c *candidate, large *sharedScanner) {
	file, info, err := textfile.Open(c.abs)
	if err != nil {
		c.skip = unreadable
		return
	}
	defer file.Close()
	if info.Size() > largeFile {
		large.Lock()
		defer large.Unlock()
		s = &large.scanner
	}
	var text []byte
	text, c.encoding, c.skip = s.read(file, info.Size())
	c.hits = s.scan(ctx, text)
	if len(c.hits) == 0 {
		return
	}
	// Few files have hits, so only those are masked. Searching the masked text
	// again keeps even the number of hits from telling of a secret.
	if masked := s.mask(string(text)); masked != string(text) {
		c.hits = s.scan(ctx, []byte(masked))
	}
}

// read returns a file's text as UTF-8. Of a binary file it reads only the start.
func (s *scanner) read(file io.Reader, size int64) ([]byte, textfile.Encoding, skip) {
	s.data = s.data[:0]
	if !s.fill(file, min(size, textfile.SniffLength)) {
		return nil, "", unreadable
	}
	encoding := textfile.Detect(s.data)
	switch {
	case encoding == textfile.Binary:
		return nil, "", notText
	case size > maxFileSize:
		return nil, "", tooLarge
	case size > textfile.SniffLength:
		if !s.fill(file, size) {
			return nil, "", unreadable
		}
		encoding = textfile.Detect(s.data)
	}
	if encoding == textfile.UTF8 {
		return s.data, encoding, searched
	}
	return []byte(encoding.Decode(s.data)), encoding, searched
}

// fill reads on until s.data holds size bytes or the file ends.
func (s *scanner) fill(file io.Reader, size int64) bool {
	have := len(s.data)
	s.data = slices.Grow(s.data, int(size)-have)[:size]
	n, err := io.ReadFull(file, s.data[have:])
	s.data = s.data[:have+n]
	return err == nil || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// scan returns the matching lines, up to one more than can be shown.
func (s *scanner) scan(ctx context.Context, text []byte) []Hit {
	places := prefilter{literals: s.literals, text: text}
	if s.folded && len(s.literals) > 0 {
		s.lowered = lowerASCII(s.lowered, text)
		places.text = s.lowered
	}
	var hits []Hit
	for from, number := 0, 1; from < len(text) && len(hits) <= maxHits && ctx.Err() == nil; number++ {
		at := places.next(from)
		if at == len(text) {
			break
		}
		start := from + bytes.LastIndexByte(text[from:at], '\n') + 1
		number += bytes.Count(text[from:start], []byte("\n"))
		line, _, _ := bytes.Cut(text[start:], []byte("\n"))
		from = start + len(line) + 1
		line = bytes.TrimSuffix(line, []byte("\r"))
		if match := s.regexp.FindIndex(line); match != nil {
			hits = append(hits, newHit(number, line, match[0], match[1]))
		}
	}
	return hits
}

// newHit keeps the part of a long line that lies around the match.
func newHit(number int, line []byte, from, to int) Hit {
	start, end, lead, trail := 0, len(line), "", ""
	if len(line) > hitBytes {
		start = truncate.Boundary(line, min(max(from-hitLead, 0), len(line)-hitBytes))
		end = truncate.Boundary(line, start+hitBytes)
	}
	if start > 0 {
		lead = "…"
	}
	if end < len(line) {
		trail = "…"
	}
	within := func(at int) int { return min(at, end) - start + len(lead) }
	return Hit{Line: number, Text: lead + string(line[start:end]) + trail, From: within(from), To: within(to)}
}
