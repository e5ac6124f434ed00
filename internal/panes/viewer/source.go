package viewer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/reference"
)

const (
	pageKind   = "page"
	labelWidth = 40
	// maxPointed is under what a reference holds, so that the frame keeps its end.
	maxPointed = 12_000
)

// Source offers the web pages that are in memory to "@".
func (v *Viewer) Source() reference.Source { return source{v} }

// Pointer points at lines of the document, or with the zero Span at all of it.
func (d *Document) Pointer(lines Span) reference.Pointer {
	p := reference.File(d.Name)
	if lines != (Span{}) {
		p = reference.Lines(d.Name, lines.First, lines.Last)
	}
	if !d.IsPage() {
		return p
	}
	_, address, _ := strings.Cut(d.Name, "://")
	p.Kind, p.ID, p.Label = pageKind, d.Name, termtext.Truncate(termtext.Line(address), labelWidth)
	if p.Path != "" {
		p.Label += ":" + lines.String()
	}
	return p
}

type source struct{ viewer *Viewer }

func (source) Kind() string  { return pageKind }
func (source) Title() string { return "Web pages" }

func (s source) Search(_ context.Context, query string, found func([]reference.Candidate)) error {
	var candidates []reference.Candidate
	for _, page := range s.viewer.State().pages {
		name := page.doc.Name
		listed := slices.ContainsFunc(candidates, func(c reference.Candidate) bool { return c.ID == name })
		if !listed && (strings.HasPrefix(pageKind, query) || strings.Contains(strings.ToLower(name), strings.ToLower(query))) {
			candidates = append(candidates, reference.Candidate{Pointer: page.doc.Pointer(Span{}), Text: name})
		}
	}
	found(candidates)
	return nil
}

func (s source) Resolve(_ context.Context, p reference.Pointer) (reference.Content, error) {
	doc := s.viewer.pageNamed(p.ID)
	if doc == nil {
		return reference.Content{}, fmt.Errorf("%s is no longer in memory: fetch it again", termtext.Line(p.ID))
	}
	window := doc.head
	if p.Path != "" {
		var lines Span
		_, _ = fmt.Sscanf(p.Path, "L%d-L%d", &lines.First, &lines.Last) // one line has no end, and nonsense no start
		lines.Last = min(max(lines.First, lines.Last), window.Last())
		if lines.First < 1 || lines.First > lines.Last {
			return reference.Content{}, fmt.Errorf("the page has lines L1-L%d, not %q", window.Last(), p.Path)
		}
		window = window.Slice(lines)
	}
	whole := window.text()
	content := reference.Content{Text: framed(truncate.Bytes(doc.Name, maxAddress), truncate.Bytes(whole, maxPointed))}
	if len(whole) > maxPointed {
		content.Note, content.Version = "Only the start is given; fetch_url has the rest.", whole
	}
	return content, nil
}
