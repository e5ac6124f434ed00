package export

import (
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"github.com/copane/copane/internal/text/termtext"
)

// literal returns one line of Markdown that reads as s.
func literal(s string) string {
	var b strings.Builder
	for _, r := range strings.Join(strings.Fields(s), " ") {
		if strings.ContainsRune("\\`*_[]<>#&~|", r) {
			b.WriteByte('\\')
		}
		b.WriteRune(r)
	}
	return b.String()
}

// fenced puts content behind a fence that is longer than any in it.
func fenced(language, content string) string {
	if content == "" {
		return ""
	}
	longest := 2
	for run := range strings.FieldsFuncSeq(content, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	fence := strings.Repeat("`", longest+1)
	return fence + language + "\n" + strings.TrimRight(content, "\r\n") + "\n" + fence
}

// prose returns Markdown that keeps its formatting, but holds no live HTML and
// leaves nothing open that would swallow what follows.
func prose(source string) string {
	source = strings.Trim(termtext.Clean(source), "\n")
	if !strings.ContainsAny(source, "<`~") {
		return source
	}
	tags, closed := findHTML(source)
	if closed && len(tags) == 0 {
		return source
	}
	var escaped strings.Builder
	from := 0
	for _, tag := range tags {
		start, stop := min(max(tag.Start, from), len(source)), min(max(tag.Stop, from), len(source))
		escaped.WriteString(source[from:start] + strings.ReplaceAll(source[start:stop], "<", "&lt;"))
		from = stop
	}
	escaped.WriteString(source[from:])
	for _, end := range []string{"", "\n```"} {
		if tags, closed := findHTML(escaped.String() + end); closed && len(tags) == 0 {
			return escaped.String() + end
		}
	}
	return fenced("", source)
}

// findHTML returns where the HTML in source lies, and whether a heading after it is still one.
func findHTML(source string) (tags []text.Segment, closed bool) {
	root := goldmark.DefaultParser().Parse(text.NewReader([]byte(source + "\n\n# end\n")))
	_ = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // which never fails
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.RawHTML:
			tags = append(tags, node.Segments.Sliced(0, node.Segments.Len())...)
		case *ast.HTMLBlock:
			tags = append(tags, node.Lines().Sliced(0, node.Lines().Len())...)
			if node.HasClosure() {
				tags = append(tags, node.ClosureLine)
			}
		}
		return ast.WalkContinue, nil
	})
	return tags, root.LastChild().Kind() == ast.KindHeading
}
