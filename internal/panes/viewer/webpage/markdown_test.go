package webpage

import (
	"errors"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"
)

var address = &url.URL{Scheme: "http", Host: "localhost", Path: "/docs/page"}

var conversions = []struct{ name, html, want string }{
	{"spaces collapse", "<p>one\n   two <b>three </b>four<p>five<br>six", "one two **three** four\n\nfive\nsix"},
	{"the title stands in for a heading", "<title>A &amp; B</title><p>text", "# A & B\n\ntext"},
	{"a heading loses its anchor", `<title>T</title><h1>Top<a href="#top">¶</a></h1><h3> <em>Sub</em></h3>`, "# Top\n\n### *Sub*"},
	{"clutter and hidden text go", `<nav>menu</nav><script>x()</script><style>p{}</style><p hidden>a<p style="display: none">b<p>kept`, "kept"},
	{"the main part is preferred", "<div>banner</div><main>story</main><footer>legal</footer>", "story"},
	{"links become absolute", `see <a href="../a (1)"> this </a>or <a href="javascript:x()">that</a><a href="/x"></a>`, "see [this](http://localhost/a%20%281%29) or that"},
	{"a base is honoured", `<base href="/v2/"><a href="a"><div>one</div><div>two</div></a>`, "[one two](http://localhost/v2/a)"},
	{"lists nest", "<ul><li>a<ol start=9><li>b<li><p>c<p>d</ol><li><li>e</ul>after", "- a\n  9. b\n  10. c\n\n      d\n\n- e\n\nafter"},
	{"quotes keep their paragraphs", "x<blockquote><p>a<p>b</blockquote>y", "x\n\n> a\n>\n> b\n\ny"},
	{"code keeps its spaces", "<pre><code class=\"language-go\">if a &lt; b {\n\n\t```\n}\n</code></pre>", "````go\nif a < b {\n\n\t```\n}\n````"},
	{"inline code is literal", "use <code>a&lt;b</code> or <code>`</code>", "use `a<b` or `` ` ``"},
	{"tables keep every cell", "<table><tr><th>a<tr><td>1|2<td><p>x<p>y</table>", "| a |  |\n| --- | --- |\n| 1\\|2 | x y |"},
	{"a table for layout is unwrapped", "<table><tr><td><h2>Head</h2>text<td>side</table>", "## Head\n\ntext\nside"},
	{"an image is its description", `<img src="a.png" alt="A chart"><img src="b.png">`, "(image: A chart)"},
}

func TestHTMLBecomesMarkdown(t *testing.T) {
	for _, c := range conversions {
		t.Run(c.name, func(t *testing.T) {
			if got, err := toMarkdown(c.html, address); got != c.want || err != nil {
				t.Errorf("got %q, %v\nwant %q", got, err, c.want)
			}
		})
	}
}

func TestTextThatWouldOutgrowThePageIsRefused(t *testing.T) {
	page := `<base href="/` + strings.Repeat("a", 100_000) + `/">` + strings.Repeat(`<a href="b">c</a>`, 1000)
	if _, err := toMarkdown(page, address); !errors.Is(err, errTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestWhatCannotNestInMarkdownIsFlattened(t *testing.T) {
	for level, want := range map[string]string{
		"<a href=https://a.test/><table><td>": "[word](https://a.test/)",
		"<h2><div>":                           "## word",
	} {
		if got, err := toMarkdown(strings.Repeat(level, 50)+"word", address); got != want || err != nil {
			t.Errorf("%s: got %q, %v", level, got, err)
		}
	}
}

func FuzzToMarkdown(f *testing.F) {
	for _, c := range conversions {
		f.Add(c.html)
	}
	f.Fuzz(func(t *testing.T, source string) {
		text, err := toMarkdown(decode([]byte(source), "text/html; charset=utf-8"), address)
		if err == nil && !utf8.ValidString(text) {
			t.Errorf("invalid UTF-8: %q", text)
		}
	})
}
