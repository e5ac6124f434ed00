package diff

import (
	"fmt"
	"strconv"
	"strings"
)

// Unified returns the diff as patch reads it. An empty name stands for a file
// that does not exist on that side.
func (d *Diff) Unified(oldName, newName string) string {
	return Header(oldName, newName) + d.HunksText()
}

// HunksText returns the unified diff without its header.
func (d *Diff) HunksText() string {
	var b strings.Builder
	for i := range d.Hunks {
		b.WriteString(d.HunkText(i))
	}
	return b.String()
}

// Header returns the two lines that name the files of a unified diff.
func Header(oldName, newName string) string {
	return "--- " + fileName("a/", oldName) + "\n+++ " + fileName("b/", newName) + "\n"
}

func fileName(prefix, name string) string {
	if name == "" {
		return "/dev/null"
	}
	name = prefix + strings.TrimPrefix(name, "/")
	if strings.ContainsAny(name, "\n\r\t\"\\") {
		return strconv.Quote(name)
	}
	return name
}

// HunkText returns one hunk of the unified diff.
func (d *Diff) HunkText(hunk int) string {
	var b strings.Builder
	h := d.Hunks[hunk]
	fmt.Fprintf(&b, "@@ -%s +%s @@\n", h.Old.unified(), h.New.unified())
	for line := range h.Lines {
		text := d.Text(line)
		b.WriteByte(byte(line.Mark))
		b.WriteString(text)
		if !strings.HasSuffix(text, "\n") {
			b.WriteString("\n\\ No newline at end of file\n")
		}
	}
	return b.String()
}

func (s Span) unified() string {
	if s.Len() == 0 {
		return fmt.Sprintf("%d,0", s.From)
	}
	return fmt.Sprintf("%d,%d", s.From+1, s.Len())
}

// Place names a span of lines for people: "line 4" or "lines 4-9". An empty
// span is named by the line that follows it.
func (s Span) Place() string {
	if s.Len() <= 1 {
		return fmt.Sprintf("line %d", s.From+1)
	}
	return fmt.Sprintf("lines %d-%d", s.From+1, s.To)
}

// Counts writes the size of the diff: "+3 −1".
func (d *Diff) Counts() string { return fmt.Sprintf("+%d −%d", d.Added, d.Removed) }
