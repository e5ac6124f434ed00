package syntax

import (
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/chroma/v2"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/theme"
)

const (
	// Some of Chroma's patterns take quadratic time in the length of a line.
	maxLine = 1000

	// Some lexers yield empty tokens for ever on text that they do not expect.
	maxIdle = 100

	// A call may take baseTime plus byteTime for each byte painted so far.
	// Real code needs a few microseconds a byte.
	baseTime = 250 * time.Millisecond
	byteTime = 50 * time.Microsecond
)

// Paint returns one row for each line, with its own colours. The lines must be
// clean and free of tabs. They are read as one text, so a comment or a string
// may span several. A line of over 1,000 bytes stays plain, and so does all
// that follows a point where the lexer fails or runs out of time.
func (l Language) Paint(lines []string) []string {
	rows := slices.Clone(lines)
	if l.lexer == nil || len(lines) == 0 {
		return rows
	}
	var text strings.Builder
	for _, line := range lines {
		if len(line) <= maxLine {
			text.WriteString(mask(line))
		}
		text.WriteByte('\n')
	}
	l.paint(text.String(), rows)
	return rows
}

// mask swaps escaped backslashes for another escape of the same length. In a
// string that has not closed yet, each would double the work of many lexers.
func mask(line string) string { return strings.ReplaceAll(line, `\\`, `\t`) }

// paint replaces each row whose text the lexer gives back unchanged.
func (l Language) paint(text string, rows []string) {
	// Chroma reports a fault in a lexer's rules by panicking.
	defer func() { _ = recover() }()
	next, err := l.lexer.Tokenise(&chroma.TokeniseOptions{State: "root"}, text)
	if err != nil {
		return
	}
	deadline, idle := time.Now().Add(baseTime), 0
	current := newRow(rows[0])
	for token := next(); token != chroma.EOF && idle < maxIdle && time.Now().Before(deadline); token = next() {
		deadline = deadline.Add(time.Duration(len(token.Value)) * byteTime)
		idle++
		for part := range strings.Lines(token.Value) {
			idle = 0
			part, ends := strings.CutSuffix(part, "\n")
			current.add(part, styleOf(token.Type))
			if !ends {
				continue
			}
			rows[0] = current.finish()
			rows = rows[1:]
			if len(rows) == 0 {
				return
			}
			current = newRow(rows[0])
		}
	}
}

// A row paints a line as its tokens come, changing style only where it must.
type row struct {
	line       string
	pending    string // the masked end of line that no token has covered yet
	mismatched bool   // a token did not match the line
	painted    strings.Builder
	style      theme.Style
}

func newRow(line string) *row { return &row{line: line, pending: mask(line)} }

func (r *row) add(token string, style theme.Style) {
	start := len(r.line) - len(r.pending)
	var matches bool
	r.pending, matches = strings.CutPrefix(r.pending, token)
	if !matches {
		r.mismatched = true
	} else if token != "" {
		r.switchTo(style)
		r.painted.WriteString(r.line[start : start+len(token)])
	}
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

func (r *row) finish() string {
	if r.mismatched || r.pending != "" {
		return r.line
	}
	r.switchTo(theme.Plain)
	return r.painted.String()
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
