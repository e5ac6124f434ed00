package viewer

import (
	"bytes"
	"context"
	"strings"
	"unicode/utf8"
)

// A Query is plain text to find. Without a capital letter it matches either case.
type Query string

// IgnoresCase reports whether the query matches either case.
func (q Query) IgnoresCase() bool { return strings.ToLower(string(q)) == string(q) }

// Find returns the first line that holds the query, looking from a line on (or
// back from it) and then round the end. It returns 0 if there is none. It may
// read the whole file, in bounded memory, and stops when ctx ends.
func (d *Document) Find(ctx context.Context, q Query, from int, backward bool) (int, error) {
	if d.text == nil || d.text.size == 0 || q == "" {
		return 0, nil
	}
	r, err := d.text.read(ctx)
	if err != nil {
		return 0, err
	}
	defer r.Close()
	search, again := r.findForward, 1
	if backward {
		search, again = r.findBackward, End
	}
	line, err := search(q, from)
	if line == 0 && err == nil && from != again {
		return search(q, again)
	}
	return line, err
}

func (r *reader) findForward(q Query, from int) (int, error) {
	offset, err := r.offsetOf(from)
	for block := int(offset / blockSize); err == nil && offset < r.size && block < r.blocks(); block++ {
		data, err := r.searchable(block, q)
		if err != nil {
			return 0, err
		}
		first := r.index()[block] + 1
		start := skipLines(data, from-first)
		if i := bytes.Index(data[start:], []byte(q)); i >= 0 {
			return first + bytes.Count(data[:start+i], []byte{'\n'}), nil
		}
	}
	return 0, err
}

func (r *reader) findBackward(q Query, from int) (int, error) {
	offset, err := r.offsetOf(from + 1)
	for block := int((offset - 1) / blockSize); err == nil && offset > 0 && block >= 0; block-- {
		data, err := r.searchable(block, q)
		if err != nil {
			return 0, err
		}
		first := r.index()[block] + 1
		data = data[:skipLines(data, from+1-first)]
		if bytes.Contains(data, []byte(q)) { // much faster than LastIndex
			return first + bytes.Count(data[:bytes.LastIndex(data, []byte(q))], []byte{'\n'}), nil
		}
	}
	return 0, err
}

// searchable returns a block as UTF-8 in the query's case, with enough of the
// next one to hold a match that starts in it.
func (r *reader) searchable(block int, q Query) ([]byte, error) {
	data, err := r.at(int64(block)*blockSize, blockSize+len(q)*utf8.UTFMax)
	if err != nil {
		return nil, err
	}
	r.record(block, data[:min(len(data), blockSize)])
	data = r.decode(data)
	if q.IgnoresCase() {
		data = lowered(data)
	}
	return data, nil
}

// lowered works in place on ASCII, so that a search through a log makes no garbage.
func lowered(data []byte) []byte {
	for i, c := range data {
		if c >= utf8.RuneSelf {
			return bytes.ToLower(data)
		}
		if c-'A' <= 'Z'-'A' {
			data[i] = c - 'A' + 'a'
		}
	}
	return data
}

// skipLines returns the offset after n line breaks, or the length if there are fewer.
func skipLines(data []byte, n int) (offset int) {
	if n > len(data) {
		return len(data)
	}
	for range n {
		i := bytes.IndexByte(data[offset:], '\n')
		if i < 0 {
			return len(data)
		}
		offset += i + 1
	}
	return offset
}
