package viewer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/copane/copane/internal/text/truncate"
)

const (
	maxSelectionBytes = 4000
	maxSelectionLines = 200
	// keyContext is more lines than a private key has, so that the masker sees its BEGIN and END lines even when only
	// lines from the middle are wanted.
	keyContext = 200
)

type observed struct {
	Path      string     `json:"path,omitempty"`
	URL       string     `json:"url,omitempty"`
	Note      string     `json:"note,omitempty"`
	Visible   string     `json:"visible_lines,omitempty"`
	Cursor    int        `json:"cursor_line,omitempty"`
	Selection *selection `json:"selection,omitempty"`
}

type selection struct {
	Lines string `json:"lines"`
	Text  string `json:"text,omitempty"`
	Cut   bool   `json:"text_is_cut,omitempty"`
}

func (v *Viewer) observe() any {
	s := v.State()
	if s.Doc == nil {
		return nil
	}
	o := observed{Path: s.Doc.Name}
	if s.Doc.IsPage() {
		o = observed{URL: s.Doc.Name}
	} else if v.ws.Guarded(s.Doc.Path) {
		return o
	}
	o.Note = cmp.Or(s.Doc.Note, s.Doc.Encoding.Note())
	if last := min(s.Place.Bottom, s.LastLine()); last >= s.Place.Top {
		o.Visible, o.Cursor = Span{s.Place.Top, last}.String(), s.Place.Cursor
		if span, ok := s.Place.Selection(); ok {
			o.Selection = s.Window.selection(span, func(text string) string { return v.ws.Secrets.Mask(text) })
		}
	}
	return o
}

// selection gives the text from the start of a span on, as far as it is loaded and fits.
func (w Window) selection(span Span, mask func(string) string) *selection {
	s := &selection{Lines: span.String(), Cut: true}
	if _, ok := w.Line(span.First); !ok {
		return s
	}
	start := Span{span.First, min(span.Last, span.First+maxSelectionLines-1)}
	part := w.Slice(start.withKeyContext()).masked(mask).Slice(start)
	text := part.text()
	s.Text = truncate.Bytes(text, maxSelectionBytes)
	s.Cut = len(s.Text) < len(text) || part.Last() < span.Last
	return s
}

func (s Span) withKeyContext() Span { return Span{max(s.First-keyContext, 1), s.Last + keyContext} }

func (w Window) text() string {
	texts := make([]string, len(w.Lines))
	for i, line := range w.Lines {
		texts[i] = line.Text
	}
	return strings.Join(texts, "\n")
}

func (w Window) masked(mask func(string) string) Window {
	var marked strings.Builder
	for _, line := range w.Lines {
		marked.WriteString(line.Text)
		if line.Cut {
			marked.WriteString(truncate.Ellipsis)
		}
		marked.WriteByte('\n')
	}
	text, lines := mask(marked.String()), slices.Clone(w.Lines)
	for i := range lines {
		lines[i].Text, text, _ = strings.Cut(text, "\n")
		if lines[i].Cut {
			lines[i].Text = strings.TrimSuffix(lines[i].Text, truncate.Ellipsis)
		}
	}
	return Window{First: w.First, Lines: lines}
}
