package export

import (
	"cmp"
	"html"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/internal/text/jsonfmt"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
)

// Markdown returns the conversation for people to read. What was said stands
// open; reasoning, calls and whatever a message carried are folded.
func Markdown(summary store.Summary, messages []session.Message) string {
	var p page
	p.block("# " + literal(Title(summary)))
	p.block(literal(provenance(summary)))
	last := ""
	for i, m := range messages {
		if m.Local {
			continue
		}
		if who := speaker(m); who != "" && (who != last || m.Role == session.User) {
			p.block("## " + literal(heading(m)))
			last = who
		}
		p.message(m, resultsAfter(messages, i))
	}
	return termtext.Clean(strings.TrimSuffix(p.String(), "\n"))
}

type page struct{ strings.Builder }

func (p *page) block(text string) {
	if text != "" {
		p.WriteString(text + "\n\n")
	}
}

func (p *page) fold(title string, blocks ...string) {
	p.block("<details>\n<summary>" + html.EscapeString(termtext.Line(title)) + "</summary>")
	for _, block := range blocks {
		p.block(block)
	}
	p.block("</details>")
}

func (p *page) message(m session.Message, results []session.ToolResult) {
	if m.Reasoning != "" {
		p.fold("Reasoning", prose(m.Reasoning))
	}
	p.block(prose(messageText(m)))
	for _, r := range m.References {
		p.reference(r)
	}
	for _, a := range m.Attachments {
		size := humanize.IBytes(uint64(cmp.Or(len(a.Original), len(a.Data), len(a.Text))))
		p.fold("Attached: "+a.Name, literal(strings.TrimSpace(a.MediaType+", "+size+". "+a.Note)), fenced("", a.Text))
	}
	for _, call := range m.ToolCalls {
		result := resultOf(call, results)
		args := cmp.Or(call.Malformed, jsonfmt.Indent(call.Args))
		p.fold(callRow(call, result), fenced("json", args), fenced("", result.Text()), fenced("", result.Error), literal(result.Note))
	}
	for _, notice := range m.Notices {
		p.fold("Notice", fenced("", notice))
	}
	if end := ending(m); end != "" {
		p.block("> " + literal(end))
	}
}

func (p *page) reference(r reference.Reference) {
	value := *cmp.Or(r.Value, new(""))
	p.fold("@"+r.Label, literal(strings.TrimSpace(r.Kind+" "+r.ID+" "+r.Path)), fenced("", value), literal(r.Note))
}
