package acp

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	wire "github.com/coder/acp-go-sdk"

	"github.com/copane/copane/internal/text/diff"
	"github.com/copane/copane/internal/text/jsonfmt"
	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
)

// A proposal is a request for permission, in the terms that the policy judges.
type proposal struct {
	surfaces.Proposal
	// certain says that Needs is all that the call does, by the agent's own account.
	certain bool
	edits   []edit
}

// An edit is the whole of a file before and after, with LF line endings.
type edit struct {
	path          workspace.Path
	before, after string
}

func (t *turn) propose(r report) proposal {
	p := proposal{Proposal: surfaces.Proposal{Summary: truncate.Shorten(cmp.Or(t.subject(r), r.title), summaryChars), Text: fullText(r)}}
	switch r.kind {
	case wire.ToolKindExecute:
		t.showCommand(&p, r)
	case wire.ToolKindFetch:
		if address := r.field("url"); address != "" {
			p.Text, p.Needs, p.certain = address, []surfaces.Need{{Access: surfaces.AccessFetch, Target: address}}, true
		}
	case wire.ToolKindRead:
		p.certain = t.need(&p, surfaces.AccessRead, r.paths())
	case wire.ToolKindDelete:
		p.certain = t.need(&p, surfaces.AccessWrite, r.paths())
	case wire.ToolKindMove:
		p.certain = t.need(&p, surfaces.AccessWrite, r.paths()) && len(r.paths()) > 1
	case wire.ToolKindEdit:
		p.certain = t.need(&p, surfaces.AccessWrite, r.paths())
		t.showEdits(&p, r)
	default:
		t.need(&p, surfaces.AccessRead, r.paths())
	}
	return p
}

// The fields of a command's input that name its folder, and those that do not change what it may do.
var (
	dirFields      = []string{"cwd", "workdir", "directory", "dir_path"}
	harmlessFields = []string{
		"description", "reason", "timeout", "timeout_ms", "run_in_background", "is_background",
		// Zed's adapter for Codex passes on the whole of Codex's event.
		"call_id", "approval_id", "turn_id", "parsed_cmd", "proposed_execpolicy_amendment", "available_decisions",
	}
)

// showCommand puts only the command on the card if that is all of the request.
// With more, such as Codex's permission to use the network, a rule for the command does not cover it.
func (t *turn) showCommand(p *proposal, r report) {
	// A title is often the command, and sometimes words about it.
	command := cmp.Or(r.command(), r.title)
	dir, err := t.chat.Workspace.Resolve(r.field(dirFields...))
	p.Dir, p.Needs = dir.Abs, []surfaces.Need{{Access: surfaces.AccessRun, Target: command}}
	known := slices.Concat([]string{"command", "url"}, dirFields, harmlessFields)
	p.certain = r.command() != "" && err == nil && r.hasOnly(known...)
	switch address := r.field("url"); {
	case address != "":
		p.Summary = truncate.Shorten(cmp.Or(r.title, address), summaryChars)
		p.Needs = append(p.Needs, surfaces.Need{Access: surfaces.AccessFetch, Target: address})
	case strings.Contains(r.title, " network access to "): // Codex gives a url only for HTTP
		p.Summary, p.certain = truncate.Shorten(r.title, summaryChars), false
	case p.certain:
		p.Text = command
	}
}

// need adds an access to each of some files, and reports whether there are any and all could be placed.
func (t *turn) need(p *proposal, access surfaces.Access, names []string) bool {
	all := len(names) > 0
	for _, name := range names {
		path, err := t.chat.Workspace.Resolve(name)
		if need := (surfaces.Need{Access: access, Target: path.Abs}); err != nil {
			all = false
		} else if !slices.Contains(p.Needs, need) {
			p.Needs = append(p.Needs, need)
		}
	}
	return all
}

// showEdits puts the agent's diffs on the card, as changes to the files that are on disk where they fit those.
func (t *turn) showEdits(p *proposal, r report) {
	ws := t.chat.Workspace
	var changes []surfaces.Change
	unseen := "" // in a bare diff, writing over such a file would pass for making a new one
	for _, d := range r.diffs() {
		path, err := ws.Resolve(d.Path)
		if err != nil {
			return
		}
		old, replacement := asRead(deref(d.OldText)), asRead(d.NewText)
		i := slices.IndexFunc(p.edits, func(e edit) bool { return e.path == path })
		if i < 0 {
			text, err := textfile.Read(path.Abs, maxFile)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				unseen += fmt.Sprintf("What %s holds now cannot be shown, and may be replaced: %v\n",
					path.Name, workspace.Cause(err))
			}
			i, p.edits = len(p.edits), append(p.edits, edit{path, text, text})
		}
		// ACP means the whole file, but some agents give only the part that changes.
		switch e := &p.edits[i]; {
		case old == "" || old == e.after:
			e.after = replacement
		case strings.Count(e.after, old) == 1, r.replacesAll() && strings.Contains(e.after, old):
			e.after = strings.ReplaceAll(e.after, old, replacement)
		default:
			changes = append(changes, surfaces.Change{Path: path.Name, Before: old, After: replacement})
		}
	}
	for _, need := range p.Needs { // such as the file that a patch moves away
		if len(p.edits) > 0 && !slices.ContainsFunc(p.edits, func(e edit) bool { return e.path.Abs == need.Target }) {
			unseen += fmt.Sprintf("It also changes or removes %s, in a way that it does not show.\n",
				ws.At(need.Target).Name)
		}
	}
	for _, e := range p.edits {
		if e.before != e.after {
			changes = append(changes, surfaces.Change{Path: e.path.Name, Before: e.before, After: e.after})
		}
	}
	if len(changes) == 1 && unseen == "" {
		p.Change, p.Text = &changes[0], ""
		p.Summary = p.Change.Path + " " + diff.Compare(p.Change.Before, p.Change.After).Counts()
	} else if len(changes) > 1 || unseen != "" {
		p.Text = unseen + r.title + "\n"
		for _, c := range changes {
			p.Text += "\n" + diff.Compare(c.Before, c.After).Unified(c.Path, c.Path)
		}
	}
}

// fullText is all that the agent has said of a call.
func fullText(r report) string {
	input := jsonfmt.Indent(r.input)
	if len(input) <= len("null") {
		input = ""
	}
	r.output = nil
	parts := []string{cmp.Or(r.title, r.label()), r.said(), input}
	for _, path := range r.paths() {
		if !strings.Contains(strings.Join(parts, "\n"), path) {
			parts = append(parts, path)
		}
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

// textAt is empty for a file that is missing, or is no text.
func textAt(abs string) string {
	text, _ := textfile.Read(abs, maxFile)
	return text
}

// asRead makes an agent's text comparable with what textAt returns.
func asRead(text string) string { return textfile.CRLFToLF(strings.TrimPrefix(text, "\uFEFF")) }
