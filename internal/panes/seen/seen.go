// Package seen works out what a model has seen of the files, from its
// conversation alone. So the answer holds after a restart, a fork or a retry,
// each sub-agent has its own, and what compaction drops is no longer seen.
package seen

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/copane/copane/internal/panes/viewer"
	"github.com/copane/copane/internal/sys/fspath"
	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

// Files holds a model's copies of files.
type Files struct {
	ws     *workspace.Workspace
	copies map[string]*Copy // by absolute path
	// Attached are the texts of the attachments, whose paths are not known.
	Attached []string
}

// A Copy is a file as the model last saw or wrote it, which may not be as it is now.
type Copy struct {
	Text  string // with LF line endings
	Whole bool   // without it, Text is empty and the model has seen only a part

	// pages gathers lines by number, until they are all of a file of total lines.
	pages map[int]string
	total int
}

// In reads the messages of [session.Transcript]. The gate names the action of each call.
func In(messages []session.Message, gate *surfaces.Gate, ws *workspace.Workspace) *Files {
	f := &Files{ws: ws, copies: map[string]*Copy{}}
	for i, m := range messages {
		for _, ref := range m.References {
			f.referred(ref)
		}
		for _, file := range m.Attachments {
			f.Attached = append(f.Attached, file.Text)
		}
		if i == 0 || len(m.ToolResults) != len(messages[i-1].ToolCalls) {
			continue
		}
		// The model wrote its last reply before it got any result of that reply's calls.
		received := slices.ContainsFunc(messages[i:], isReply)
		for n, call := range messages[i-1].ToolCalls {
			request, err := gate.RequestFor(call.Name, call.Args)
			if result := m.ToolResults[n]; err == nil && result.Error == "" {
				f.called(request, result, received)
			}
		}
	}
	return f
}

func isReply(m session.Message) bool { return m.Role == session.Assistant }

// Of returns the model's copy of a file, or nil if it has seen none of it.
func (f *Files) Of(abs string) *Copy { return f.copies[abs] }

// at returns the copy to update. For a path that leads nowhere, it is one that is not kept.
func (f *Files) at(name string) *Copy {
	path, err := f.ws.Resolve(name)
	if err != nil {
		return new(Copy)
	}
	if f.copies[path.Abs] == nil {
		f.copies[path.Abs] = new(Copy)
	}
	return f.copies[path.Abs]
}

func (f *Files) referred(ref reference.Reference) {
	if ref.Kind != reference.File(ref.ID).Kind || ref.Value == nil {
		return
	}
	c := f.at(ref.ID)
	if ref.Path == "" && !ref.Clipped {
		c.set(*ref.Value)
	}
}

// params are those of all the actions that show or change a file.
type params struct {
	Path, To, Content, Old, New string
}

func (f *Files) called(request surfaces.Request, result session.ToolResult, received bool) {
	pane := workspace.Pane(request.Surface)
	var p params
	if pane != workspace.Viewer && pane != workspace.Changes || json.Unmarshal(request.Params, &p) != nil {
		return
	}
	switch request.Action {
	case "read_file":
		if received {
			f.at(p.Path).addPage(viewer.ParseRead(result.Text()))
		}
	case "write_file":
		f.at(p.Path).set(p.Content)
	case "edit_file":
		f.at(p.Path).replace(p.Old, p.New)
	case "rename_file":
		f.rename(p.Path, p.To)
	}
}

func (f *Files) rename(fromName, toName string) {
	from, fromErr := f.ws.ResolveEntry(fromName)
	to, toErr := f.ws.ResolveEntry(toName)
	if fromErr != nil || toErr != nil {
		return
	}
	for abs, c := range maps.Clone(f.copies) {
		if rel, inside := fspath.Within(from.Abs, abs); inside {
			f.copies[filepath.Join(to.Abs, rel)] = c
		}
	}
}

func (c *Copy) set(text string) {
	*c = Copy{Text: strings.TrimPrefix(textfile.CRLFToLF(text), "\uFEFF"), Whole: true}
}

// replace leaves a copy that lacks old unchanged. The edit then counts as somebody else's change.
func (c *Copy) replace(old, replacement string) {
	switch {
	case old == "": // which only an empty or a new file takes
		c.set(replacement)
	case c.Whole:
		c.set(strings.ReplaceAll(c.Text, textfile.CRLFToLF(old), textfile.CRLFToLF(replacement)))
	}
}

func (c *Copy) addPage(lines map[int]string, total int) {
	if c.pages == nil || total != c.total {
		c.pages, c.total = map[int]string{}, total
	}
	maps.Copy(c.pages, lines)
	if total == 0 || len(c.pages) < total {
		return
	}
	var text strings.Builder
	for n := range total {
		text.WriteString(c.pages[n+1] + "\n")
	}
	*c = Copy{Text: text.String(), Whole: true}
}
