package widgetdraw

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/copane/copane/internal/panes/canvas/widgetset"
	"github.com/copane/copane/internal/text/termtext"
)

const (
	// maxStyled bounds the Markdown or diff that is painted whole, at layout. A larger one is drawn plainly.
	maxStyled = 32 << 10
	// codeChunk is how many lines are coloured together.
	codeChunk = 200
)

func (d *Drawer) tone(name string) Paint {
	switch name {
	case "info":
		return d.Look.Accent
	case "good":
		return d.Look.Good
	case "warn":
		return d.Look.Bold // yellow belongs to approvals
	case "bad":
		return d.Look.Bad
	case "muted":
		return d.Look.Muted
	}
	return nil
}

func (d *Drawer) badge(n *widgetset.Node, width int) box {
	sign := "•"
	switch n.Text("tone") {
	case "good":
		sign = "✓"
	case "warn":
		sign = "!"
	case "bad":
		sign = "✗"
	}
	return line(d.tone(n.Text("tone")).on("(" + sign + " " + oneLine(n.Text("label"), width-4) + ")"))
}

// shorten cuts text that has no controls to MaxItems rows.
func (d *Drawer) shorten(b box) box {
	if d.MaxItems == 0 || b.height <= d.MaxItems+1 {
		return b
	}
	return stack(box{height: d.MaxItems, row: b.row}, d.more(b.height-d.MaxItems, "more lines"))
}

func (d *Drawer) more(count int, what string) box {
	if count == 0 {
		return box{}
	}
	return line(d.Look.Muted.on(fmt.Sprintf("… %d %s", count, what)))
}

func splitLines(text string) []string {
	return strings.Split(strings.TrimSuffix(termtext.Clean(text), "\n"), "\n")
}

func (d *Drawer) text(body string, paint Paint, width int) box {
	return lines(cached(d, cacheKey{what: "text", of: body, width: width}, func() []string {
		if d.unwrapped {
			return splitLines(body)
		}
		return wrap(strings.TrimRight(body, "\r\n"), width)
	}), paint)
}

func (d *Drawer) markdown(n *widgetset.Node, width int) box {
	body := n.Text("body")
	if d.Look.Markdown == nil || len(body) > maxStyled {
		return d.text(body, nil, width)
	}
	return lines(cached(d, cacheKey{what: "markdown", of: body, width: width}, func() []string { return d.Look.Markdown(body, width) }), nil)
}

func (d *Drawer) code(n *widgetset.Node, width int) box {
	body, first := n.Text("body"), n.Int("start_line")
	if d.unwrapped {
		return d.text(body, nil, width)
	}
	return cached(d, cacheKey{what: "code " + n.Text("language"), of: body, width: width, sort: first}, func() box {
		source := sourceLines(body)
		painted := d.colours(n.Text("language"), source)
		digits := 0
		if first > 0 {
			digits = len(strconv.Itoa(first+len(source)-1)) + 1
		}
		return lazyBox(measure(len(source), func(i int) int { return len(termtext.Break(source[i], width-digits)) }), func(i int) []string {
			lead := ""
			if first > 0 {
				lead = d.Look.Muted.on(fmt.Sprintf("%*d ", digits-1, first+i))
			}
			return hangingIndent(lead, termtext.Break(painted(i), width-digits))
		})
	})
}

func sourceLines(text string) []string {
	source := splitLines(text)
	for i := range source {
		source[i] = termtext.ExpandTabs(source[i])
	}
	return source
}

// colours paints a chunk of code when a line of it is first asked for.
func (d *Drawer) colours(language string, source []string) func(i int) string {
	chunks := map[int][]string{}
	return func(i int) string {
		if d.Look.Code == nil {
			return source[i]
		}
		from := i - i%codeChunk
		if chunks[from] == nil {
			chunks[from] = d.Look.Code(language, source[from:min(from+codeChunk, len(source))])
		}
		return chunks[from][i-from]
	}
}

func (d *Drawer) diff(n *widgetset.Node, width int) box {
	return cached(d, cacheKey{what: "diff", of: n, width: width}, func() box {
		path, patch := n.Text("path"), n.Text("patch")
		var heading []string
		if n.Change != nil {
			heading = wrap(strings.TrimSpace(path+" "+n.Change.Counts()), width)
			patch = n.Change.HunksText()
		} else if path != "" {
			heading = wrap(path, width)
		}
		if n.Change != nil && d.Look.Diff != nil && len(patch) <= maxStyled {
			return stack(lines(heading, d.Look.Bold), lines(d.Look.Diff(path, n.Change, width), nil))
		}
		return stack(lines(heading, d.Look.Bold), d.patch(patch, width))
	})
}

func (d *Drawer) patch(patch string, width int) box {
	if d.unwrapped {
		return lines(splitLines(patch), nil)
	}
	source := sourceLines(patch)
	return lazyBox(measure(len(source), func(i int) int { return len(termtext.Break(source[i], width)) }), func(i int) []string {
		var paint Paint
		switch text := source[i]; {
		case strings.HasPrefix(text, "@@"), strings.HasPrefix(text, "+++ "), strings.HasPrefix(text, "--- "):
			paint = d.Look.Muted
		case strings.HasPrefix(text, "+"):
			paint = d.Look.Good
		case strings.HasPrefix(text, "-"):
			paint = d.Look.Bad
		}
		return termtext.Break(paint.on(source[i]), width)
	})
}
