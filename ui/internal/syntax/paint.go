package syntax

import (
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/chroma/v2"

	"github.com/copane/copane/internal/termtext"
	"github.com/copane/copane/ui/internal/theme"
)

const (
	// Some of Chroma's patterns take quadratic time in the length of a line.
	maxLine = 1000

	// A call may take baseTime plus byteTime for each byte painted so far.
	// Real code needs a few microseconds a byte.
	baseTime = 250 * time.Millisecond
	byteTime = 50 * time.Microsecond
)

// Paint returns one row for each line, with its own colours. The lines must be
// clean and free of tabs. They are read as one text, so a comment or a string
// may span several. A line of over 1,000 bytes stays plain, and so does all
// that follows a point where the lexer fails or crawls.
func (l Language) Paint(lines []string) []string {
	rows := slices.Clone(lines)
	if l.lexer == nil || len(lines) == 0 {
		return rows
	}
	var text strings.Builder
	for _, line := range lines {
		if len(line) <= maxLine {
			text.WriteString(line)
		}
		text.WriteByte('\n')
	}
	l.paint(text.String(), rows)
	return rows
}

// paint replaces each row whose text the lexer gives back unchanged.
func (l Language) paint(text string, rows []string) {
	// Chroma reports a fault in a lexer's rules by panicking.
	defer func() { _ = recover() }()
	next, err := l.lexer.Tokenise(&chroma.TokeniseOptions{State: "root"}, text)
	if err != nil {
		return
	}
	deadline := time.Now().Add(baseTime)
	var current row
	for token := next(); token != chroma.EOF && time.Now().Before(deadline); token = next() {
		deadline = deadline.Add(time.Duration(len(token.Value)) * byteTime)
		style := styleOf(token.Type)
		for part := range strings.Lines(token.Value) {
			part, ends := strings.CutSuffix(part, "\n")
			current.add(part, style)
			if !ends {
				continue
			}
			if painted, plain := current.finish(); plain == rows[0] {
				rows[0] = painted
			}
			if rows = rows[1:]; len(rows) == 0 {
				return
			}
		}
	}
}

// A row gathers tokens, changing style only where it must.
type row struct {
	painted, plain strings.Builder
	style          theme.Style
}

func (r *row) add(text string, style theme.Style) {
	if text == "" {
		return
	}
	r.switchTo(style)
	r.painted.WriteString(text)
	r.plain.WriteString(text)
}

func (r *row) switchTo(style theme.Style) {
	if style == r.style {
		return
	}
	if r.style != theme.Plain {
		r.painted.WriteString(termtext.Reset)
	}
	r.painted.WriteString(string(style))
	r.style = style
}

func (r *row) finish() (painted, plain string) {
	r.switchTo(theme.Plain)
	painted, plain = r.painted.String(), r.plain.String()
	*r = row{}
	return painted, plain
}

func styleOf(t chroma.TokenType) theme.Style {
	switch t {
	case chroma.KeywordType, chroma.NameClass, chroma.NameBuiltin, chroma.NameAttribute, chroma.GenericSubheading:
		return theme.Chip
	case chroma.NameFunction, chroma.NameFunctionMagic, chroma.NameTag, chroma.NameDecorator:
		return theme.Accent
	case chroma.KeywordConstant:
		return theme.Warn
	case chroma.CommentPreproc, chroma.OperatorWord:
		return theme.Agent
	case chroma.GenericInserted, chroma.CommentPreprocFile:
		return theme.Good
	case chroma.GenericDeleted:
		return theme.Bad
	case chroma.GenericHeading, chroma.GenericStrong:
		return theme.Bold
	case chroma.GenericEmph:
		return theme.Italic
	case chroma.GenericPrompt:
		return theme.Muted
	}
	switch {
	case t.InCategory(chroma.Keyword):
		return theme.Agent
	case t.InCategory(chroma.Comment):
		return theme.Muted
	case t.InSubCategory(chroma.LiteralString):
		return theme.Good
	case t.InSubCategory(chroma.LiteralNumber):
		return theme.Warn
	}
	return theme.Plain
}
