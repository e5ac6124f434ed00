package markdown

import (
	"slices"
	"strings"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/syntax"
	"github.com/copane/copane/ui/internal/theme"
)

const (
	// The open piece of code is lexed again on every frame. It ends at the first
	// good place after codePiece bytes, and anywhere after maxCodePiece.
	codePiece    = 384
	maxCodePiece = 2048
	maxContext   = 512 // bytes

	minGutterWidth = 8 // narrower code goes without its gutter
)

// A fence is the line that opened a block of code.
type fence struct {
	marks  string
	indent int
	info   string
}

func openingFence(text string, indent int) *fence {
	n := runOf(text, "`~")
	if n < 3 || text[0] == '`' && strings.Contains(text[n:], "`") {
		return nil
	}
	return &fence{marks: text[:n], indent: indent, info: trim(text[n:])}
}

func (f *fence) closedBy(line string) bool {
	indent, text := indentOf(line)
	return indent < f.indent+codeIndent && strings.HasPrefix(text, f.marks) && trim(text[runOf(text, "`~"):]) == ""
}

func (s *scanner) readFenced(line string) {
	if f := s.open.fence; f.closedBy(line) {
		s.close()
	} else {
		s.addCode(outdent(line, f.indent))
	}
}

func (s *scanner) addCode(line string) {
	indent, text := indentOf(line)
	goodPlace := s.open.span.closer == "" && text != "" && runOf(text, "})]") == 0
	if s.open.size >= maxCodePiece || s.open.size >= codePiece && goodPlace {
		context, span := s.open.contextFor(indent), s.open.span
		s.resume()
		s.open.context, s.open.span = context, span
	}
	s.open.add(line)
	s.open.span.read(line)
}

// contextFor returns the lines that bring a fresh lexer to about the state in
// which b ends: those that enclose a line of the given indentation, and the
// start of an open comment or string.
func (b *block) contextFor(indent int) []string {
	var context []string
	size := 0
	if b.span.closer != "" && len(b.span.line) <= maxContext {
		context, size = append(context, b.span.line), len(b.span.line)
		indent, _ = indentOf(b.span.line)
	}
	for _, line := range slices.Backward(slices.Concat(b.context, b.lines)) {
		if outer, text := indentOf(line); text != "" && outer < indent && size+len(line) <= maxContext {
			context, size, indent = append(context, line), size+len(line), outer
		}
	}
	slices.Reverse(context)
	return context
}

// A span is a guess at a comment or string of several lines. The lexer decides
// the colours, so a wrong guess only makes pieces longer.
type span struct{ line, closer string }

var spanMarks = [...][2]string{{"/*", "*/"}, {`"""`, `"""`}, {"'''", "'''"}, {"`", "`"}, {"<!--", "-->"}}

func (s *span) read(line string) {
	for rest := line; rest != ""; {
		if s.closer != "" {
			var closed bool
			_, rest, closed = strings.Cut(rest, s.closer)
			if closed {
				*s = span{}
			}
			continue
		}
		skip := 1
		for _, marks := range spanMarks {
			if strings.HasPrefix(rest, marks[0]) {
				*s, skip = span{line, marks[1]}, len(marks[0])
			}
		}
		rest = rest[skip:]
	}
}

func (b *block) drawCode(width int) []string {
	var rows []string
	var language syntax.Language
	if b.fence != nil {
		language = syntax.ForName(b.fence.info)
		if !b.resumes && (b.fence.info != "" || len(b.lines) == 0) {
			rows = termtext.Wrap(theme.Muted.Paint(b.fence.info), width)
		}
	}
	gutter, wrapped := "", ""
	if width >= minGutterWidth {
		gutter, wrapped = "  ", theme.Muted.Paint("↳")+" "
	}
	lines := slices.Concat(b.context, b.lines)
	for i, line := range lines {
		lines[i] = termtext.ExpandTabs(line)
	}
	for i, line := range language.Paint(lines)[len(b.context):] {
		for j, row := range termtext.Break(line, width-len(gutter)) {
			if j > 0 || i == 0 && b.midLine {
				row = wrapped + row
			} else if row != "" {
				row = gutter + row
			}
			rows = append(rows, row)
		}
	}
	return rows
}
