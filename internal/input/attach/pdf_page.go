package attach

import (
	"cmp"
	"math"
	"strings"

	"github.com/ledongthuc/pdf"
)

const (
	perEm   = 1000 // the unit of widths and kerning
	lineGap = 0.5  // in ems, as is wordGap
	wordGap = 0.15

	maxFormDepth = 8
)

// A font remembers its glyphs. The library's own text functions parse the font
// again for each one, which takes seconds for a few pages.
type font struct {
	encoding  pdf.TextEncoding
	codeBytes int
	first     int
	widths    []float64 // none for a composite font, whose text holds its spaces
	glyphs    map[string]string
}

func newFont(f pdf.Font) *font {
	made := &font{encoding: f.Encoder(), codeBytes: 1, first: f.FirstChar(), widths: f.Widths(), glyphs: map[string]string{}}
	if f.V.Key("Subtype").Name() == "Type0" {
		made.codeBytes = 2
	}
	return made
}

// decode returns the text of a string of codes, and its width in ems.
func (f *font) decode(codes string) (text string, width float64) {
	var out strings.Builder
	for ; len(codes) >= f.codeBytes; codes = codes[f.codeBytes:] {
		code := codes[:f.codeBytes]
		if _, known := f.glyphs[code]; !known {
			f.glyphs[code] = f.encoding.Decode(code)
		}
		out.WriteString(f.glyphs[code])
		if i := int(code[0]) - f.first; i >= 0 && i < len(f.widths) {
			width += f.widths[i] / perEm
		}
	}
	return out.String(), width
}

// textCursor tracks the position of text, as a PDF need not store spaces or line ends. It assumes horizontal text.
type textCursor struct {
	out            strings.Builder
	font           *font
	size, leading  float64
	scaleX, scaleY float64
	lineX, x, y    float64
	endX, endY     float64 // of the last text; endX is NaN if its width is unknown
}

// pageText adds the fonts that it meets to fonts, for later pages.
func pageText(page pdf.Page, fonts map[string]*font) string {
	var p textCursor
	p.read(page.V.Key("Contents"), page.Resources(), fonts, 0)
	return p.out.String()
}

// read follows a page's contents, or those of a form, which is a part of a page that is stored by itself.
func (p *textCursor) read(contents, resources pdf.Value, fonts map[string]*font, depth int) {
	if contents.IsNull() || depth > maxFormDepth {
		return
	}
	named := map[string]*font{}
	for _, name := range resources.Key("Font").Keys() {
		f := pdf.Font{V: resources.Key("Font").Key(name)}
		key := f.V.String()
		if fonts[key] == nil {
			fonts[key] = newFont(f)
		}
		named[name] = fonts[key]
	}
	pdf.Interpret(contents, func(stack *pdf.Stack, operator string) {
		var args [6]pdf.Value // one that is missing reads as zero
		for stack.Len() > 0 {
			if value := stack.Pop(); stack.Len() < len(args) {
				args[stack.Len()] = value
			}
		}
		if operator != "Do" {
			p.do(operator, args, named)
		} else if form := resources.Key("XObject").Key(args[0].Name()); form.Key("Subtype").Name() == "Form" {
			p.readForm(form, resources, fonts, depth+1)
		}
	})
}

// readForm puts a form's text on lines of its own, as its places count from another origin.
func (p *textCursor) readForm(form, resources pdf.Value, fonts map[string]*font, depth int) {
	if own := form.Key("Resources"); !own.IsNull() {
		resources = own
	}
	inner := textCursor{font: p.font, size: p.size, leading: p.leading}
	inner.read(form, resources, fonts, depth)
	if inner.out.Len() == 0 {
		return
	}
	if p.out.Len() > 0 {
		p.out.WriteByte('\n')
	}
	p.out.WriteString(inner.out.String())
	p.endY = math.Inf(1)
}

func (p *textCursor) do(operator string, args [6]pdf.Value, fonts map[string]*font) {
	switch operator {
	case "BT":
		p.scaleX, p.scaleY, p.lineX, p.x, p.y = 1, 1, 0, 0, 0
	case "Tm":
		p.scaleX, p.scaleY = cmp.Or(args[0].Float64(), 1), cmp.Or(args[3].Float64(), 1)
		p.lineX, p.x, p.y = args[4].Float64(), args[4].Float64(), args[5].Float64()
	case "Tf":
		p.font, p.size = fonts[args[0].Name()], args[1].Float64()
	case "TL":
		p.leading = args[0].Float64()
	case "TD":
		p.leading = -args[1].Float64()
		fallthrough
	case "Td":
		p.move(args[0].Float64(), args[1].Float64())
	case "T*", "'", `"`: // only one of these operands is a string
		p.move(0, -p.leading)
		p.show(args[0].RawString() + args[2].RawString())
	case "Tj":
		p.show(args[0].RawString())
	case "TJ":
		for i := range args[0].Len() {
			item := args[0].Index(i)
			if item.Kind() == pdf.String {
				p.show(item.RawString())
			} else {
				p.kern(-item.Float64() / perEm)
			}
		}
	}
}

func (p *textCursor) move(right, up float64) {
	p.lineX += right * p.scaleX
	p.x, p.y = p.lineX, p.y+up*p.scaleY
}

func (p *textCursor) kern(ems float64) {
	if math.IsNaN(p.endX) {
		p.endX = p.x
	}
	p.x += ems * p.size * p.scaleX
}

func (p *textCursor) show(codes string) {
	if codes == "" || p.font == nil {
		return
	}
	text, width := p.font.decode(codes)
	em := p.size * p.scaleX
	switch gap := (p.x - p.endX) / em; {
	case p.out.Len() == 0:
	case math.Abs(p.y-p.endY) > math.Abs(p.size*p.scaleY)*lineGap:
		p.out.WriteByte('\n')
	case (gap > wordGap || gap < -1) && !strings.HasSuffix(p.out.String(), " ") && !strings.HasPrefix(text, " "):
		p.out.WriteByte(' ')
	}
	p.out.WriteString(text)
	p.x += width * em
	p.endX, p.endY = p.x, p.y
	if width == 0 {
		p.endX = math.NaN()
	}
}
