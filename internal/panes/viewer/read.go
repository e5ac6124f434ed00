package viewer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
)

const (
	maxReadLines = 2000
	// maxReadLine is how much of a long line is given, unless it is asked for alone.
	maxReadLine = 2000
	// maxCounted is the size up to which a file's lines are counted just to give their total.
	maxCounted = 64 << 20

	cutAmongOthers = "… [line cut; read it alone, with limit=1, for more]"
	cutAlone       = "… [line cut]"
)

type readParams struct {
	Path          string
	Offset, Limit int
}

func (v *Viewer) planRead(_ context.Context, _ *surfaces.Call, params readParams) (surfaces.Plan, error) {
	if params.Offset < 0 || params.Limit < 0 {
		return surfaces.Plan{}, errors.New("offset and limit cannot be negative: lines count from 1")
	}
	span := Span{First: min(max(params.Offset, 1), End)}
	span.Last = span.First + min(cmp.Or(params.Limit, maxReadLines), maxReadLines) - 1
	p, err := v.resolve(params.Path)
	return surfaces.Plan{Proposal: reading(p), Run: func(ctx context.Context, call *surfaces.Call) (any, error) {
		if call.ByUser { // a person reads in the pane
			return nil, v.Open(p.Abs, params.Offset)
		}
		return v.read(ctx, call, p, span)
	}}, err
}

func (v *Viewer) read(ctx context.Context, call *surfaces.Call, p workspace.Path, span Span) (any, error) {
	doc, err := v.openJudged(call, p)
	if err != nil {
		return nil, err
	}
	v.ws.Touch(p, workspace.Read)
	if doc.Note != "" {
		return fmt.Sprintf("%s is not a text file: %s.", p.Name, doc.Note), nil
	}
	window, err := doc.readable(ctx, span, call.Mask)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", p.Name, workspace.Cause(err))
	}
	total, complete := doc.Count()
	switch {
	case complete && total == 0:
		return p.Name + " is empty.", nil
	case len(window.Lines) == 0:
		return nil, pastTheEnd(p.Name, span.First, total)
	}
	text, shown := numbered(window)
	if !complete || shown != (Span{1, total}) {
		call.Summarize(p.Name + ":" + shown.String())
	}
	return textfile.WithNote(text, doc.Encoding.Note()) + footer(doc, shown), nil
}

// readable returns the lines of a span as a model may see them, or enough of them to fill a result.
func (d *Document) readable(ctx context.Context, span Span, mask func(string) string) (Window, error) {
	count := span.Last + 1
	if d.Size <= maxCounted {
		count = End
	}
	if err := d.countTo(ctx, count); err != nil {
		return Window{}, err
	}
	wider := span.withKeyContext()
	window, size := Window{First: wider.First}, 0
	err := d.eachLine(ctx, wider, func(line Line) bool {
		window.Lines = append(window.Lines, line)
		if at := window.Last(); span.Has(at) {
			size += min(len(line.Text), maxReadLine)
			if size > maxResult {
				span.Last = at
			}
		}
		return window.Last() < span.withKeyContext().Last
	})
	return window.masked(mask).Slice(span), err
}

func numbered(window Window) (text string, shown Span) {
	limit := maxReadLine
	if len(window.Lines) == 1 {
		limit = maxLineBytes
	}
	var b strings.Builder
	shown.First = window.First
	for i, line := range window.Lines {
		row := fmt.Sprintf("%d\t%s", window.First+i, truncate.Bytes(line.Text, limit))
		switch {
		case len(line.Text) > limit && limit == maxReadLine:
			row += cutAmongOthers
		case len(line.Text) > limit || line.Cut:
			row += cutAlone
		}
		if b.Len()+len(row) > maxResult {
			break
		}
		b.WriteString(row + "\n")
		shown.Last = window.First + i
	}
	return b.String(), shown
}

func footer(doc *Document, shown Span) string {
	switch total, complete := doc.Count(); {
	case !complete:
		return fmt.Sprintf("[Lines %s of a file of %s. Continue with offset=%d.]", shown, sizeOf(doc.Size), shown.Last+1)
	case shown.Last < total:
		return fmt.Sprintf("[Lines %s of %d. Continue with offset=%d.]", shown, total, shown.Last+1)
	default:
		return fmt.Sprintf("[End of file, at line %d.]", total)
	}
}

// ParseRead returns the lines that a result of read_file holds uncut, by number,
// and how many the file had. That is 0 if the result does not say.
func ParseRead(result string) (lines map[int]string, total int) {
	lines = map[int]string{}
	for row := range strings.SplitSeq(result, "\n") {
		label, text, _ := strings.Cut(row, "\t")
		number, err := strconv.Atoi(label)
		switch {
		case err != nil: // at most one of these matches, and only the footer
			_, _ = fmt.Sscanf(row, "[End of file, at line %d.]", &total)
			_, _ = fmt.Sscanf(row, "[Lines %s of %d.", new(string), &total)
		case !strings.HasSuffix(text, cutAmongOthers) && !strings.HasSuffix(text, cutAlone):
			lines[number] = text
		}
	}
	if total == 0 { // a result that has lost its footer may have lost the end of a line
		clear(lines)
	}
	return lines, total
}
