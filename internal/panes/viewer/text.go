package viewer

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/copane/copane/internal/text/textfile"
)

// blockSize is the unit of reading and of the index, which thus takes 128 KB
// for each gigabyte, however long or short the lines are.
const blockSize = 64 << 10

var errChanged = errors.New("the file changed while it was being read; try again")

// A text is one version of some content, in memory or on disk. It holds no
// file open between uses, which on Windows would keep others from replacing it.
type text struct {
	open     func() (io.ReaderAt, io.Closer, error)
	start    int64 // where the content begins, after any byte order mark
	size     int64 // of the content
	encoding textfile.Encoding

	mu sync.Mutex
	// breaks[i] is the number of line breaks before block i. It grows as blocks are counted.
	breaks []int
	// unended says that the last block counted ends within a line.
	unended bool
}

func textOf(content string) *text {
	data := bytes.NewReader([]byte(content))
	return &text{
		open:     func() (io.ReaderAt, io.Closer, error) { return data, io.NopCloser(nil), nil },
		size:     data.Size(),
		encoding: textfile.UTF8,
		breaks:   []int{0},
	}
}

func textOnDisk(abs string, info os.FileInfo, encoding textfile.Encoding) *text {
	t := &text{encoding: encoding, start: int64(len(encoding.BOM())), breaks: []int{0}}
	t.size = info.Size() - t.start
	t.size -= t.size % int64(len(t.newline()))
	t.open = func() (io.ReaderAt, io.Closer, error) {
		file, _, err := textfile.Open(abs)
		if err != nil {
			return nil, nil, err
		}
		// What was judged is this file, and not one that has taken its name.
		if now, err := file.Stat(); err != nil || !os.SameFile(info, now) {
			file.Close()
			return nil, nil, errChanged
		}
		return file, file, nil
	}
	return t
}

// inherit takes over the index of a text that t only adds to.
func (t *text) inherit(shorter *text) {
	breaks, whole := shorter.index(), int(shorter.size/blockSize)
	t.breaks = slices.Clone(breaks[:min(whole+1, len(breaks))])
}

func (t *text) blocks() int { return int((t.size + blockSize - 1) / blockSize) }

// count returns the number of lines found so far, and whether that is all.
func (t *text) count() (lines int, complete bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	lines, complete = t.breaks[len(t.breaks)-1], len(t.breaks) > t.blocks()
	if complete && t.unended {
		lines++
	}
	return lines, complete
}

// index returns breaks as it is now. It is only appended to, so the result needs no lock.
func (t *text) index() []int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.breaks
}

// counted returns how many blocks are in the index, and the line breaks in them.
func (t *text) counted() (blocks, breaks int) {
	index := t.index()
	return len(index) - 1, index[len(index)-1]
}

// record adds a block to the index, if it is the next one. Several readers may race to add it.
func (t *text) record(block int, data []byte) {
	if next, _ := t.counted(); next != block {
		return
	}
	n := t.countBreaks(data)
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.breaks) == block+1 {
		t.breaks = append(t.breaks, t.breaks[block]+n)
		t.unended = !bytes.HasSuffix(data, []byte(t.newline()))
	}
}

func (t *text) newline() string {
	switch t.encoding {
	case textfile.UTF16LE, textfile.UTF16LEBare:
		return "\n\x00"
	case textfile.UTF16BE, textfile.UTF16BEBare:
		return "\x00\n"
	}
	return "\n"
}

// indexBreak returns the offset of the first line break in data, or -1.
func (t *text) indexBreak(data []byte) int {
	newline := t.newline()
	if len(newline) == 1 {
		return bytes.IndexByte(data, '\n')
	}
	for i := 0; i+1 < len(data); i += 2 {
		if data[i] == newline[0] && data[i+1] == newline[1] {
			return i
		}
	}
	return -1
}

func (t *text) countBreaks(data []byte) (n int) {
	if len(t.newline()) == 1 {
		return bytes.Count(data, []byte{'\n'})
	}
	for i := t.indexBreak(data); i >= 0; i = t.indexBreak(data) {
		n, data = n+1, data[i+2:]
	}
	return n
}

// decode returns a piece of the content as UTF-8, which may be data itself.
func (t *text) decode(data []byte) []byte {
	if t.encoding.IsUTF8() && utf8.Valid(data) {
		return data
	}
	return []byte(t.encoding.Decode(data))
}

// A reader is one use of a text. It stops between blocks once its context ends.
type reader struct {
	*text
	io.Closer
	ctx    context.Context
	source io.ReaderAt
	buffer []byte
}

func (t *text) read(ctx context.Context) (*reader, error) {
	source, closer, err := t.open()
	if err != nil {
		return nil, err
	}
	return &reader{text: t, Closer: closer, ctx: ctx, source: source}, nil
}

// at returns up to n bytes, which are good until the next read.
func (r *reader) at(offset int64, n int) ([]byte, error) {
	if err := r.ctx.Err(); err != nil {
		return nil, err
	}
	n = int(max(min(int64(n), r.size-offset), 0))
	r.buffer = slices.Grow(r.buffer[:0], n)[:n]
	got, err := r.source.ReadAt(r.buffer, r.start+offset)
	switch {
	case got == n:
		return r.buffer, nil
	case errors.Is(err, io.EOF):
		return nil, errChanged
	}
	return nil, err
}

// countTo extends the index until it holds n line breaks, or all that there are.
func (r *reader) countTo(n int) error {
	for block, breaks := r.counted(); breaks < n && block < r.blocks(); block, breaks = r.counted() {
		data, err := r.at(int64(block)*blockSize, blockSize)
		if err != nil {
			return err
		}
		r.record(block, data)
	}
	return nil
}

// offsetOf returns where a line starts. For a line past the last, that is the size.
func (r *reader) offsetOf(line int) (int64, error) {
	before := line - 1
	if before <= 0 {
		return 0, nil
	}
	if err := r.countTo(before); err != nil {
		return 0, err
	}
	index := r.index()
	after, _ := slices.BinarySearch(index, before)
	if after == len(index) {
		return r.size, nil
	}
	block := after - 1 // it holds the break before the line
	data, err := r.at(int64(block)*blockSize, blockSize)
	if err != nil {
		return 0, err
	}
	offset := 0
	for range before - index[block] {
		i := r.indexBreak(data[offset:])
		if i < 0 {
			return 0, errChanged
		}
		offset += i + len(r.newline())
	}
	return int64(block)*blockSize + int64(offset), nil
}
