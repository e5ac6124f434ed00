package viewer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/internal/workspace"
)

const (
	// maxInMemory is the size up to which a file is read whole.
	maxInMemory = 1 << 20
	// maxCopy bounds what Text returns.
	maxCopy = 4 << 20
	// sampleSize is how much of each end of a large file must stay the same for
	// it to count as only having grown.
	sampleSize = 512

	// End is a line number past the end of any file.
	End = math.MaxInt / 2
)

// A Document is one version of a file or a web page. It never changes.
type Document struct {
	Name string         // the file's Path.Name, or the page's URL
	Path workspace.Path // zero for a page
	// Note describes a document that has no text, such as a binary file.
	Note     string
	Encoding textfile.Encoding
	Size     int64
	// Markdown says that the document can be shown rendered, from Source.
	Markdown bool
	Source   string

	text    *text
	head    Window // every line, unless the file is large
	large   bool
	info    os.FileInfo
	samples []byte
}

func newPage(url, content string, markdown bool) *Document {
	d := &Document{Name: url, Encoding: textfile.UTF8, Size: int64(len(content))}
	d.hold(content, markdown)
	return d
}

func (d *Document) hold(content string, markdown bool) {
	d.text, d.head = textOf(content), Window{First: 1, Lines: splitLines(content)}
	_ = d.countTo(context.Background(), End) // memory cannot fail to be read
	// A line is rendered whole, which for a very long one would stall the interface.
	if markdown && !slices.ContainsFunc(d.head.Lines, func(line Line) bool { return len(line.Text) > maxLineBytes }) {
		d.Markdown, d.Source = true, textfile.CRLFToLF(content)
	}
}

// openFile reads a small file whole, and of a large one only the start. If the
// file has only grown since the version before, its lines are not counted again.
func openFile(p workspace.Path, before *Document) (*Document, error) {
	file, _, err := textfile.Open(p.Abs)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	d := &Document{Name: p.Name, Path: p, Size: info.Size(), info: info, large: info.Size() > maxInMemory}
	limit := int64(maxInMemory)
	if d.large {
		limit = blockSize
	}
	start := bytes.NewBuffer(make([]byte, 0, min(d.Size, limit)+bytes.MinRead))
	if _, err := start.ReadFrom(io.LimitReader(file, limit)); err != nil {
		return nil, err
	}
	grown := d.large && before != nil && before.large && before.Size < d.Size && os.SameFile(before.info, info) &&
		bytes.Equal(before.samples, sample(file, before.Size))
	switch {
	case grown && before.Size >= textfile.DetectLimit:
		d.Encoding = before.Encoding
	case d.large:
		d.Encoding = textfile.DetectFile(file)
	default:
		d.Encoding = textfile.Detect(start.Bytes())
	}
	switch content := d.Encoding.Decode(start.Bytes()); {
	case d.Encoding == textfile.Binary:
		d.Note, d.large = describeBinary(file, start.Bytes(), d.Size), false
	case d.large:
		d.text, d.head, d.samples = textOnDisk(p.Abs, info, d.Encoding), headOf(content), sample(file, d.Size)
		if grown {
			d.text.inherit(before.text)
		}
	default:
		d.hold(content, slices.Contains([]string{".md", ".markdown"}, strings.ToLower(filepath.Ext(p.Abs))))
	}
	return d, nil
}

// headOf returns the lines that the start of a large file is enough to show.
// The start is empty if the file was emptied just after its size was taken.
func headOf(start string) Window {
	lines := splitLines(start)
	if last := len(lines) - 1; last >= 0 && len(lines[last].Text) <= maxLineBytes {
		lines = lines[:last]
	}
	for i, line := range lines {
		if len(line.Text) > maxLineBytes {
			lines[i] = Line{Text: truncate.Bytes(line.Text, maxLineBytes), Cut: true}
		}
	}
	return Window{First: 1, Lines: lines}
}

// sample returns both ends of the first size bytes of a file.
func sample(file *os.File, size int64) []byte {
	ends := make([]byte, 2*sampleSize)
	_, first := file.ReadAt(ends[:sampleSize], 0)
	_, last := file.ReadAt(ends[sampleSize:], size-sampleSize)
	if first != nil || last != nil {
		return nil
	}
	return ends
}

// IsPage reports whether the document came from the web.
func (d *Document) IsPage() bool { return d.Path.Abs == "" }

// Count returns the number of lines counted so far, and whether that is all.
func (d *Document) Count() (lines int, complete bool) {
	if d.text == nil {
		return 0, true
	}
	return d.text.count()
}

// countTo counts far enough for Count to say whether a line exists.
func (d *Document) countTo(ctx context.Context, line int) error {
	if lines, complete := d.Count(); complete || lines >= line {
		return nil
	}
	r, err := d.text.read(ctx)
	if err != nil {
		return err
	}
	defer r.Close()
	return r.countTo(line)
}

// eachLine yields the lines of a span that exist, until yield returns false.
func (d *Document) eachLine(ctx context.Context, s Span, yield func(Line) bool) error {
	if !d.large {
		slices.Values(d.head.Slice(s).Lines)(yield)
		return nil
	}
	left := s.Last - s.First + 1
	return d.text.eachLine(ctx, s.First, func(line Line) bool {
		left--
		return yield(line) && left > 0
	})
}

// Text returns the lines of a span whole, joined by LF. It may read from disk.
func (d *Document) Text(ctx context.Context, s Span) (string, error) {
	if d.text == nil {
		return "", nil
	}
	r, err := d.text.read(ctx)
	if err != nil {
		return "", err
	}
	defer r.Close()
	from, fromErr := r.offsetOf(s.First)
	to, toErr := r.offsetOf(s.Last + 1)
	if err := errors.Join(fromErr, toErr); err != nil {
		return "", err
	}
	if to-from > maxCopy {
		return "", fmt.Errorf("that is %s of text and the limit is %s: select less", sizeOf(to-from), sizeOf(maxCopy))
	}
	data, err := r.at(from, int(to-from))
	return strings.TrimSuffix(textfile.CRLFToLF(string(r.decode(data))), "\n"), err
}

func sizeOf(bytes int64) string { return humanize.IBytes(uint64(bytes)) }
