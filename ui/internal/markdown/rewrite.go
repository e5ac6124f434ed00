package markdown

import (
	"html"
	"strings"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/copane/copane/internal/text/termtext"
)

const maxEntity = len("&CounterClockwiseContourIntegral;")

// A rewriter copies parsed prose into a tree that Glamour draws faithfully.
// Left alone, it would turn &#27; into ESC, decode entities inside code, and
// send link targets to the terminal in OSC 8.
type rewriter struct {
	source []byte // of the parsed tree
	output []byte // of the new one
}

func (r *rewriter) children(to, from ast.Node) {
	for n := from.FirstChild(); n != nil; n = n.NextSibling() {
		switch n := n.(type) {
		case *ast.Text:
			r.text(to, decode(string(n.Value(r.source))))
			if n.SoftLineBreak() || n.HardLineBreak() {
				r.text(to, "\n")
			}
		case *ast.Emphasis:
			emphasis := ast.NewEmphasis(n.Level)
			to.AppendChild(to, emphasis)
			r.children(emphasis, n)
		case *ast.CodeSpan:
			span := ast.NewCodeSpan()
			to.AppendChild(to, span)
			r.escaped(span, strings.ReplaceAll(r.literal(n), "\n", " "))
		case *ast.AutoLink:
			r.address(to, string(n.Label(r.source)))
		case *ast.Link:
			r.link(to, n, n.Destination, n.Title)
		case *ast.Image:
			r.text(to, "image: ")
			r.link(to, n, n.Destination, n.Title)
		}
	}
}

// link writes the label and then the target, so that neither can pose as the other.
func (r *rewriter) link(to, label ast.Node, destination, title []byte) {
	target := decode(string(destination))
	if len(title) == 0 && (!label.HasChildren() || label.ChildCount() == 1 && r.literal(label) == target) {
		r.address(to, target)
		return
	}
	r.children(to, label)
	r.text(to, " (")
	r.address(to, target)
	if len(title) > 0 {
		r.text(to, ` "`+decode(string(title))+`"`)
	}
	r.text(to, ")")
}

func (r *rewriter) address(to ast.Node, url string) {
	link := ast.NewLink()
	link.Destination = []byte("#") // Glamour makes no hyperlink of a bare anchor
	to.AppendChild(to, link)
	r.text(link, url)
}

// literal returns the source of the text directly inside n.
func (r *rewriter) literal(n ast.Node) string {
	var b strings.Builder
	for child := n.FirstChild(); child != nil; child = child.NextSibling() {
		if t, ok := child.(*ast.Text); ok {
			b.Write(t.Value(r.source))
		}
	}
	return b.String()
}

// text adds s so that it survives Glamour's decoding of backslashes and entities.
func (r *rewriter) text(to ast.Node, s string) { r.escaped(to, strings.ReplaceAll(s, `\`, `\\`)) }

// escaped is text for the inside of code, where Glamour decodes only entities.
func (r *rewriter) escaped(to ast.Node, s string) {
	start := len(r.output)
	r.output = append(r.output, strings.ReplaceAll(s, "&", "&amp;")...)
	if last, ok := to.LastChild().(*ast.Text); ok && last.Segment.Stop == start {
		last.Segment.Stop = len(r.output)
		return
	}
	to.AppendChild(to, ast.NewTextSegment(text.NewSegment(start, len(r.output))))
}

// decode resolves backslash escapes and entities, and cleans what they yield.
func decode(s string) string {
	if !strings.ContainsAny(s, `\&`) {
		return s
	}
	var b strings.Builder
	for s != "" {
		part, size := s[:1], 1
		if s[0] == '\\' && len(s) > 1 && util.IsPunct(s[1]) {
			part, size = s[1:2], 2
		} else if s[0] == '&' {
			part, size = entity(s)
		}
		b.WriteString(part)
		s = s[size:]
	}
	return b.String()
}

// entity decodes the entity that starts s, or passes its ampersand through.
func entity(s string) (decoded string, size int) {
	size = strings.IndexByte(s[:min(len(s), maxEntity)], ';') + 1
	// A longer result is html's reading of a mere prefix, as in "&copy=1;".
	decoded = html.UnescapeString(s[:size])
	if size == 0 || utf8.RuneCountInString(decoded) > 2 {
		return "&", 1
	}
	return termtext.Line(decoded), size
}
