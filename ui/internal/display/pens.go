package display

import (
	"strconv"
	"strings"

	"github.com/charmbracelet/colorprofile"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"

	"github.com/copane/copane/internal/text/termtext"
)

// A pen is one sequence that sets a whole style, whatever was set before.
const plainPen = termtext.Reset

// maxPens bounds the pens remembered: a command's output can use any number of colours.
const maxPens = 1024

// pens follows the style along a row, and puts it in the colours that the terminal has.
type pens struct {
	profile colorprofile.Profile
	style   []byte // the sequences since the last reset
	known   map[string]string
}

// read takes in a unit of a row, and reports whether it was a style.
func (p *pens) read(unit string) bool {
	switch {
	case !termtext.IsStyle(unit):
		return false
	case unit == termtext.Reset || unit == "\x1b[0m":
		p.style = p.style[:0]
	default:
		p.style = append(p.style, unit...)
	}
	return true
}

func (p *pens) pen() string {
	if len(p.style) == 0 {
		return plainPen
	}
	pen, ok := p.known[string(p.style)]
	if !ok {
		if p.known == nil || len(p.known) == maxPens {
			p.known = map[string]string{}
		}
		pen = penOf(string(p.style), p.profile)
		p.known[string(p.style)] = pen
	}
	return pen
}

func penOf(sequences string, profile colorprofile.Profile) string {
	var style uv.Style
	for sequence := range strings.SplitSeq(strings.TrimSuffix(sequences, "m"), "m") {
		uv.ReadStyle(paramsOf(strings.TrimPrefix(sequence, "\x1b[")), &style)
	}
	style = uv.ConvertStyle(style, profile)
	if style.IsZero() {
		return plainPen
	}
	return "\x1b[0;" + strings.TrimPrefix(style.String(), "\x1b[")
}

func paramsOf(list string) (params ansi.Params) {
	for group := range strings.SplitSeq(list, ";") {
		parts := strings.Split(group, ":")
		for i, part := range parts {
			n, _ := strconv.ParseUint(part, 10, 16) // an empty one counts as 0
			params = append(params, ansi.Param(ansi.Parameter(int(n), i < len(parts)-1)))
		}
	}
	return params
}
