package markdown

import (
	"slices"
	"strconv"
	"strings"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/theme"
)

const (
	maxDepth  = 16 // of quotes and lists; deeper markers show as text
	maxDigits = 9  // in the number of an item
)

// A container is a quote or a list item.
type container struct {
	quote   bool
	marker  string // painted; stands before the first row, or each row of a quote
	shown   bool   // a block has carried the marker
	indent  int    // the item's text starts in this column of the source
	least   int    // and a line indented this far belongs to it
	written string // the item's number in the source
	number  int    // and on the screen
}

// A nest is the containers around a line, outermost first.
type nest []container

// match strips the marks of the containers that line goes on with, and counts
// them. A fence holds its list item open however its lines are indented.
func (n nest) match(line string, fenced bool) (rest string, depth int) {
	for i, c := range n {
		indent, text := indentOf(line)
		switch {
		case c.quote && strings.HasPrefix(text, ">"):
			line = outdent(text[1:], 1)
		case !c.quote && (text == "" || indent >= c.least || fenced):
			line = outdent(line, c.indent)
		default:
			return line, i
		}
	}
	return line, len(n)
}

// opening returns the container that line starts inside the first depth, if any.
func (n nest) opening(line string, depth int) (c container, rest string, ok bool) {
	indent, text := indentOf(line)
	if text == "" || indent >= codeIndent && !n.inItem(depth) || isRule(text) {
		return c, "", false
	}
	if text[0] == '>' {
		return container{quote: true, marker: theme.Muted.Paint("▎") + " "}, outdent(text[1:], 1), true
	}
	digits := len(text) - len(strings.TrimLeft(text, "0123456789"))
	signs := "-*+"
	if digits > 0 {
		signs = ".)"
	}
	if digits > maxDigits || runOf(text[digits:], signs) == 0 || !startsBlank(text[digits+1:]) {
		return c, "", false
	}
	spaces, rest := indentOf(text[digits+1:])
	c.indent, c.least = indent+digits+1+min(max(spaces, 1), codeIndent), indent+2
	if digits > 0 {
		c.written, c.number = text[:digits], n.numberFor(text[:digits], depth)
		c.marker = strconv.Itoa(c.number) + text[digits:digits+1] + " "
	}
	box, rest := taskBox(rest)
	c.marker += box
	if c.marker == "" {
		c.marker = n[:depth].bullet()
	}
	return c, rest, true
}

// numberFor keeps the number that was written, unless it repeats the item before.
func (n nest) numberFor(written string, depth int) int {
	if depth < len(n) && n[depth].written == written {
		return n[depth].number + 1
	}
	number, _ := strconv.Atoi(written) // at most maxDigits digits
	return number
}

func (n nest) bullet() string {
	if n.inItem(len(n)) && len(n)%2 == 1 {
		return "◦ "
	}
	return "• "
}

func taskBox(text string) (box, rest string) {
	if len(text) < 3 || !startsBlank(text[3:]) {
		return "", text
	}
	switch text[:3] {
	case "[ ]":
		return "[ ] ", trim(text[3:])
	case "[x]", "[X]":
		return "[" + theme.Good.Paint("✓") + "] ", trim(text[3:])
	}
	return "", text
}

func (n nest) inItem(depth int) bool { return depth > 0 && !n[depth-1].quote }

func (n nest) hasUnshownMarker() bool {
	return slices.ContainsFunc(n, func(c container) bool { return !c.quote && !c.shown })
}

// margin returns the margin of the next block, and notes its markers as shown.
func (n nest) margin() margin {
	var m margin
	for i := range n {
		c := &n[i]
		below := c.marker
		if !c.quote {
			below = termtext.Spaces(termtext.Width(c.marker))
		}
		m.rest += below
		if c.shown {
			m.first += below
			m.above += below
		} else {
			m.first += c.marker
		}
		c.shown = true
	}
	m.above = strings.TrimRight(m.above, " ")
	return m
}
