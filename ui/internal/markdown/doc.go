// Package markdown draws Markdown that may still be arriving.
//
// A scanner reads each line once and cuts the text into small blocks: a list
// item, a paragraph, some lines of code or rows of a table. A block carries
// what it needs from the text before it, so it is drawn alone, and only when
// asked for. Glamour styles the prose. The layout around it is done here,
// because Glamour can neither resume inside a construct nor hang an indent.
//
// It departs from CommonMark where a chat is better served: a single newline
// breaks the line, HTML and link definitions show as text, and loose
// indentation in a list is forgiven.
package markdown

import (
	"slices"
	"strings"

	"github.com/copane/copane/ui/internal/theme"
)

// overlap is how much of the old text's end must recur in an extension.
const overlap = 1024

// A Doc is one text. Only the interface's goroutine may draw it.
type Doc struct {
	text    string
	read    int      // bytes of text that scanner has seen
	scanner scanner  // after the last finished line
	tail    []*block // what the open block and the unfinished line make for now
}

// New returns an empty document.
func New() *Doc { return &Doc{} }

// SetText gives the whole raw text so far. A longer text that has the previous
// one's last kilobyte in the same place is taken to extend it, and costs only
// what is new. For a text that may have been edited, use a new Doc.
func (d *Doc) SetText(text string) {
	if text == d.text {
		return
	}
	end := len(d.text)
	if from := max(end-overlap, 0); len(text) <= end || text[from:end] != d.text[from:] {
		*d = Doc{}
	}
	d.text = text
	if d.read == 0 && strings.HasPrefix(text, byteOrderMark) {
		d.read = len(byteOrderMark)
	}
	for {
		line, size := nextLine(text[d.read:])
		if size == 0 {
			break
		}
		d.read += size
		d.scanner.feed(line, text[d.read-1] != '\n')
	}
	d.tail = d.scanner.preview(unfinishedLine(text[d.read:]))
}

// Blocks is the number of blocks. Appended text changes at most the last three
// of them: the others keep their index and their rows.
func (d *Doc) Blocks() int { return len(d.scanner.closed) + len(d.tail) }

// Block returns the painted rows of block i, at least one, starting with the
// blank row that parts it from the block before if there is one. None is wider
// than width. The caller must not change them.
func (d *Doc) Block(i, width int) []string {
	b := d.block(i)
	if key := (drawKey{max(width, 1), theme.Version}); b.drawn != key {
		b.rows, b.drawn = slices.Clip(b.draw(key.width)), key
	}
	return b.rows
}

// Rows returns the rows of every block, so it suits only short texts.
func (d *Doc) Rows(width int) []string {
	var rows []string
	for i := range d.Blocks() {
		rows = append(rows, d.Block(i, width)...)
	}
	return rows
}

// Code returns the source of each fenced block, closed or not: cleaned, with
// its tabs, and without a final newline.
func (d *Doc) Code() []string {
	var sources [][]byte
	for i := range d.Blocks() {
		b := d.block(i)
		if b.fence == nil {
			continue
		}
		if !b.resumes {
			sources = append(sources, nil)
		}
		source := &sources[len(sources)-1]
		if b.resumes && !b.midLine {
			*source = append(*source, '\n')
		}
		*source = append(*source, strings.Join(b.lines, "\n")...)
	}
	code := make([]string, len(sources))
	for i, source := range sources {
		code[i] = string(source)
	}
	return code
}

func (d *Doc) block(i int) *block {
	closed := d.scanner.closed
	if i < len(closed) {
		return closed[i]
	}
	return d.tail[i-len(closed)]
}
