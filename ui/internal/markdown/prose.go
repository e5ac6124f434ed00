package markdown

import (
	"strings"
	"sync"

	glamour "charm.land/glamour/v2/ansi"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/theme"
)

// A proseRenderer is Glamour without wrapping, so that one serves every width. Its
// parser knows no HTML, which Glamour would drop, and no block but the paragraph.
type proseRenderer struct {
	mu       sync.Mutex // Glamour's renderer has state
	parser   parser.Parser
	renderer renderer.Renderer
}

var sharedRenderer = sync.OnceValue(func() *proseRenderer {
	ansi := glamour.NewRenderer(glamour.Options{PreserveNewLines: true, Styles: styles()})
	return &proseRenderer{
		parser: parser.NewParser(
			parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 0)),
			parser.WithInlineParsers(
				util.Prioritized(parser.NewCodeSpanParser(), 0),
				util.Prioritized(parser.NewLinkParser(), 1),
				util.Prioritized(parser.NewEmphasisParser(), 2),
				util.Prioritized(extension.NewLinkifyParser(), 3),
			),
		),
		renderer: renderer.NewRenderer(renderer.WithNodeRenderers(util.Prioritized(ansi, 0))),
	}
})

// styles keeps the marks of headings and code, which then need no colour.
func styles() glamour.StyleConfig {
	const blue, cyan = "4", "6"
	const tick = string(theme.Muted) + "`\x1b[22m" // Glamour ignores Faint
	title := func(level int, colour *string) glamour.StyleBlock {
		return glamour.StyleBlock{StylePrimitive: glamour.StylePrimitive{
			Prefix: strings.Repeat("#", level) + " ", Bold: new(true), Color: colour,
		}}
	}
	return glamour.StyleConfig{
		H1: title(1, new(blue)), H2: title(2, new(blue)), H3: title(3, nil),
		H4: title(4, nil), H5: title(5, nil), H6: title(6, nil),

		Emph:     glamour.StylePrimitive{Italic: new(true)},
		Strong:   glamour.StylePrimitive{Bold: new(true)},
		LinkText: glamour.StylePrimitive{Underline: new(true), Color: new(blue)},
		Code:     glamour.StyleBlock{StylePrimitive: glamour.StylePrimitive{Prefix: tick, Suffix: tick, Color: new(cyan)}},
	}
}

// styleProse paints the inline Markdown of clean text, as a heading if level is not 0.
func styleProse(prose string, level int) string {
	prose = strings.ReplaceAll(prose, "\t", termtext.Spaces(termtext.TabWidth))
	if level == 0 && !strings.ContainsAny(prose, "*_`[\\&:@\n") && !strings.Contains(prose, "www.") {
		return trim(prose)
	}
	s := sharedRenderer()
	s.mu.Lock()
	defer s.mu.Unlock()

	r := rewriter{source: []byte(prose)}
	var content ast.Node = ast.NewTextBlock()
	if level > 0 {
		content = ast.NewHeading(level)
	}
	parsed := s.parser.Parse(text.NewReader(r.source))
	for p := parsed.FirstChild(); p != nil; p = p.NextSibling() {
		if p != parsed.FirstChild() {
			r.text(content, "\n\n")
		}
		r.children(content, p)
	}
	document := ast.NewDocument()
	document.AppendChild(document, content)
	var out strings.Builder
	if err := s.renderer.Render(&out, r.output, document); err != nil {
		return prose
	}
	return out.String()
}
