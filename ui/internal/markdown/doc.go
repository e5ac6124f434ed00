// Package markdown draws Markdown that may still be arriving.
package markdown

import (
	"strings"

	"github.com/copane/copane/internal/termtext"
)

// A Doc is a text, cut into blocks that are drawn when asked for.
type Doc struct{ blocks []string }

// New returns an empty document.
func New() *Doc { return &Doc{} }

// SetText gives the whole raw text so far.
func (d *Doc) SetText(text string) {
	d.blocks = nil
	if text != "" {
		d.blocks = strings.Split(termtext.Clean(text), "\n\n")
	}
}

// Blocks is the number of blocks.
func (d *Doc) Blocks() int { return len(d.blocks) }

// Block returns the rows of block i, with the blank row that precedes it.
func (d *Doc) Block(i, width int) []string {
	if i > 0 {
		return termtext.Wrap("\n"+d.blocks[i], width)
	}
	return termtext.Wrap(d.blocks[i], width)
}

// Rows returns the rows of every block.
func (d *Doc) Rows(width int) []string {
	var rows []string
	for i := range d.Blocks() {
		rows = append(rows, d.Block(i, width)...)
	}
	return rows
}

// Code returns the source of each fenced block.
func (d *Doc) Code() []string {
	var code []string
	for i, part := range strings.Split(strings.Join(d.blocks, "\n\n"), "```") {
		if _, body, ok := strings.Cut(part, "\n"); ok && i%2 == 1 {
			code = append(code, strings.TrimSuffix(body, "\n"))
		}
	}
	return code
}
