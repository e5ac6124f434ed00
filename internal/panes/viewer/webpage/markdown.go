package webpage

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// toMarkdown keeps a page's headings, text, lists, tables, code and links.
func toMarkdown(source string, address *url.URL) (string, error) {
	root, err := html.ParseWithOptions(strings.NewReader(source), html.ParseOptionEnableScripting(false))
	if err != nil {
		return "", fmt.Errorf("the page's HTML cannot be read: %w", err)
	}
	w := &writer{base: address}
	if base := first(root, atom.Base); base != nil {
		if u, err := address.Parse(attribute(base, "href")); err == nil {
			w.base = u
		}
	}
	content := cmp.Or(first(root, atom.Main), root)
	if title := first(root, atom.Title); title != nil && first(content, atom.H1) == nil {
		w.heading(1, title)
	}
	w.children(content)
	if w.full() {
		return "", errTooLarge
	}
	return w.out.String(), nil
}

// first returns the first element of a kind that is not itself hidden.
func first(root *html.Node, kind atom.Atom) *html.Node {
	for n := range root.Descendants() {
		if n.DataAtom == kind && n.Namespace == "" && !isHidden(n) {
			return n
		}
	}
	return nil
}

func attribute(n *html.Node, name string) string {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

func isHidden(n *html.Node) bool {
	style := strings.ToLower(strings.ReplaceAll(attribute(n, "style"), " ", ""))
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == "hidden" && a.Val != "until-found" }) ||
		attribute(n, "aria-hidden") == "true" ||
		strings.Contains(style, "display:none") || strings.Contains(style, "visibility:hidden")
}

func isBoilerplate(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Head, atom.Script, atom.Style, atom.Template, atom.Svg, atom.Iframe, atom.Canvas, atom.Nav,
		atom.Button, atom.Select, atom.Textarea, atom.Dialog:
		return true
	}
	return attribute(n, "role") == "navigation" || isHidden(n)
}

func (w *writer) children(n *html.Node) {
	for child := range n.ChildNodes() {
		switch {
		case w.full():
			return
		case child.Type == html.TextNode:
			w.text(child.Data)
		case child.Type == html.ElementNode && !isBoilerplate(child):
			w.element(child)
		}
	}
}

func (w *writer) element(n *html.Node) {
	switch n.DataAtom {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		w.heading(int(n.Data[1]-'0'), n)
	case atom.P, atom.Dl, atom.Section, atom.Article, atom.Header, atom.Footer, atom.Aside, atom.Figure, atom.Details:
		w.apart(paragraph, func() { w.children(n) })
	case atom.Div, atom.Dt, atom.Dd, atom.Tr, atom.Td, atom.Th, atom.Summary, atom.Figcaption, atom.Caption, atom.Form, atom.Address:
		w.apart(newLine, func() { w.children(n) })
	case atom.Br:
		w.gap = max(w.gap, newLine)
	case atom.Hr:
		w.apart(paragraph, func() { w.word("---") })
	case atom.Blockquote:
		w.apart(paragraph, func() { w.indented("> ", "> ", n) })
	case atom.Ul, atom.Ol, atom.Menu:
		w.list(n)
	case atom.Li:
		w.apart(newLine, func() { w.indented("- ", "  ", n) })
	case atom.Pre:
		w.preformatted(n)
	case atom.Table:
		w.table(n)
	default:
		w.inline(n)
	}
}

func (w *writer) inline(n *html.Node) {
	switch n.DataAtom {
	case atom.A:
		w.link(n)
	case atom.B, atom.Strong:
		w.enclosed("**", "**", func() { w.children(n) })
	case atom.I, atom.Em:
		w.enclosed("*", "*", func() { w.children(n) })
	case atom.Del, atom.S:
		w.enclosed("~~", "~~", func() { w.children(n) })
	case atom.Code, atom.Kbd, atom.Samp, atom.Tt:
		code := rawText(n)
		ticks, pad := fenceFor(code, 1), ""
		if len(ticks) > 1 {
			pad = " "
		}
		w.enclosed(ticks+pad, pad+ticks, func() { w.words(code) })
	case atom.Img:
		w.enclosed("(image: ", ")", func() { w.text(attribute(n, "alt")) })
	default:
		w.children(n)
	}
}

func (w *writer) heading(level int, n *html.Node) {
	if w.joined {
		w.apart(paragraph, func() { w.children(n) })
	} else if text := w.oneLine(n); text != "" {
		w.apart(paragraph, func() { w.word(strings.Repeat("#", level) + " " + text) })
	}
}

func (w *writer) link(n *html.Node) {
	if w.inLink {
		w.children(n)
		return
	}
	href := strings.TrimSpace(attribute(n, "href"))
	u, err := w.base.Parse(href)
	if err == nil && href != "" && href[0] != '#' && (u.Scheme == "http" || u.Scheme == "https" || u.Scheme == "mailto") {
		target := strings.NewReplacer("(", "%28", ")", "%29", " ", "%20").Replace(u.String())
		w.enclosed("[", "]("+target+")", func() { w.flat(n) })
	} else if label := strings.TrimSpace(rawText(n)); label != "#" && label != "¶" && label != "§" {
		w.children(n)
	}
}

func (w *writer) list(n *html.Node) {
	gap := paragraph
	if n.Parent.DataAtom == atom.Li {
		gap = newLine
	}
	if n.DataAtom != atom.Ol {
		w.apart(gap, func() { w.children(n) })
		return
	}
	number, err := strconv.Atoi(attribute(n, "start"))
	if err != nil {
		number = 1
	}
	w.apart(gap, func() {
		for item := range n.ChildNodes() {
			if item.Type == html.ElementNode && !isBoilerplate(item) {
				marker := strconv.Itoa(number) + ". "
				w.apart(newLine, func() { w.indented(marker, strings.Repeat(" ", len(marker)), item) })
				number++
			}
		}
	})
}

func (w *writer) preformatted(n *html.Node) {
	code := strings.Trim(rawText(n), "\n")
	if strings.TrimSpace(code) == "" {
		return
	}
	fence := fenceFor(code, 3)
	w.apart(paragraph, func() { w.lines(fence + language(n) + "\n" + code + "\n" + fence) })
}

func language(pre *html.Node) string {
	classes := attribute(pre, "class") + " " + attribute(cmp.Or(first(pre, atom.Code), pre), "class")
	for class := range strings.FieldsSeq(classes) {
		if name, ok := strings.CutPrefix(class, "language-"); ok {
			return name
		}
	}
	return ""
}

// fenceFor returns a run of backticks longer than any in code.
func fenceFor(code string, atLeast int) string {
	for run := range strings.FieldsFuncSeq(code, func(r rune) bool { return r != '`' }) {
		atLeast = max(atLeast, len(run)+1)
	}
	return strings.Repeat("`", atLeast)
}

func rawText(n *html.Node) string {
	var b strings.Builder
	var collect func(*html.Node)
	collect = func(n *html.Node) {
		for child := range n.ChildNodes() {
			switch {
			case child.Type == html.TextNode:
				b.WriteString(child.Data)
			case child.DataAtom == atom.Br:
				b.WriteByte('\n')
			case !isBoilerplate(child):
				collect(child)
				if child.DataAtom == atom.Div && !strings.HasSuffix(b.String(), "\n") {
					b.WriteByte('\n')
				}
			}
		}
	}
	collect(n)
	return b.String()
}
