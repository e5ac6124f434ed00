package definition

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/text/diff"
	"github.com/copane/copane/internal/text/termtext"
)

// Plan is the review: what the definition would be allowed, and then how its
// content differs from what was last accepted. It is safe to show as it is.
func (b *Bundle) Plan() string {
	var p plan
	status := b.Status()
	p.line("%s (%s): %s", b.Name, b.library.Name(b.Path), status)
	if status != Own {
		p.line("sha256 %s", b.Hash())
	}
	for _, d := range b.All {
		if p.line(""); d != b.Definition {
			p.line("Its sub-agent %s, within those rights:", d.Slug)
		}
		p.rights(d)
	}
	before, after := b.last().Parts, b.projectParts()
	for _, name := range differing(before, after) {
		p.line("")
		p.change(name, before[name], after[name])
	}
	return termtext.Reveal(p.String())
}

type plan struct{ strings.Builder }

// line keeps a value from passing for lines of the review.
func (p *plan) line(format string, args ...any) {
	p.WriteString(strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", `\n`) + "\n")
}

func (p *plan) row(label, format string, args ...any) {
	p.line("  %-9s %s", label, fmt.Sprintf(format, args...))
}

func (p *plan) rights(d *Definition) {
	if d.Tools == nil {
		p.row("tools", "all, under your permissions")
	} else {
		p.row("tools", "%s", listed(d.Tools))
	}
	if d.Model.Name != "" {
		p.row("model", "%s, at %s", d.Model.Name, cmp.Or(string(d.Model.Provider), "your server"))
	}
	if s := d.Sandbox; s != nil {
		p.sandbox(s)
	}
	for _, dependency := range d.Dependencies() {
		p.dependency(d, dependency)
	}
	p.voice(d)
	for _, proposal := range d.ClientProposals {
		p.row("proposes", "%s", proposal.Name)
	}
}

func (p *plan) sandbox(s *config.Sandbox) {
	p.row("sandbox", "writes %s; also reads %s; network %s; sockets %s", listed(s.Write), listed(s.Read), listed(s.Network), listed(s.Sockets))
	if s.WebSearch {
		p.row("", "may fetch web pages")
	}
	if s.AutoApprove {
		p.row("starts", "any command in that sandbox, WITHOUT ASKING")
	}
}

func (p *plan) dependency(d *Definition, dependency config.Dependency) {
	id := dependency.ID
	switch why := d.Missing[dependency]; {
	case why != "" && d.Requires(dependency):
		p.row("lacks", "the required %s %s (%s), so a run is refused", dependency.Kind, id, why)
	case why != "":
		p.row("lacks", "the optional %s %s (%s)", dependency.Kind, id, why)
	case dependency.Kind == config.KindSkill:
		p.row("skill", "%s", id)
	case dependency.Kind == config.KindSubagent:
		p.row("delegates", "to %s", id)
	case dependency.Kind == config.KindFunction:
		f := d.Functions[id]
		p.program("the function "+id+", if granted", f.Command, f.URL, f.Headers)
	case d.Servers[id].Own:
		p.row("uses", "your MCP server %s", id)
	case d.Servers[id].URL != "":
		p.program("the MCP server "+id, nil, d.Servers[id].URL, d.Servers[id].Headers)
	default:
		s := d.Servers[id]
		p.program("the MCP server "+id+", outside any sandbox", append([]string{s.Command}, s.Args...), "", s.Env)
	}
}

func (p *plan) program(what string, command []string, url string, values map[string]string) {
	if url != "" {
		p.row("contacts", "%s: %s", what, url)
	} else {
		words := slices.Clone(command)
		for i, word := range words {
			if word == "" || strings.ContainsFunc(word, unicode.IsSpace) {
				words[i] = strconv.Quote(word)
			}
		}
		p.row("starts", "%s: %s", what, strings.Join(words, " "))
		p.row("", "code that it imports, builds or downloads is not checked")
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if strings.Contains(values[name], "$") {
			p.row("", "with %s from your environment: %s", name, values[name])
		}
	}
}

func (p *plan) change(name string, before, after part) {
	switch {
	case after.Digest == "":
		p.line("No longer used: %s", name)
		return
	case before.Digest == "":
		p.line("New: %s", name)
	case before.Text == after.Text:
		p.line("Changed, in bytes that do not show: %s", name)
		return
	default:
		p.line("Changed: %s", name)
	}
	p.WriteString(diff.Compare(before.Text, after.Text).HunksText())
}

func listed(names []string) string { return cmp.Or(strings.Join(names, ", "), "none") }
