package changes

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/copane/copane/internal/panes/panekit"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
)

// maxObserved is how many files the observation lists.
const maxObserved = 20

type planner = func(context.Context, *surfaces.Call) (surfaces.Plan, error)

// Surface declares the pane's actions. Undoing is not one: it is for the user alone.
func (c *Changes) Surface() surfaces.Surface {
	action := func(id, title, description, input string, tool bool, plan planner) surfaces.Action {
		return surfaces.Action{
			ID: id, Title: title, Description: description, Input: json.RawMessage(input),
			Effect: surfaces.EffectFile, Confirm: true, Tool: tool, Plan: plan,
			TakesMasks: id == "edit_file" || id == "write_file",
		}
	}
	return surfaces.Surface{
		ID:          string(workspace.Changes),
		Name:        "Changes",
		Description: "Files changed in this conversation. The user can undo each change.",
		Actions: []surfaces.Action{
			action("edit_file", "Replace text in a file",
				"Replace old with new in a file. old must match exactly once, indentation included and without line numbers: "+
					"add nearby lines to make it unique, or set all. Line endings and encoding are kept. The user may apply only part.",
				`{"type":"object","properties":{"path":{"type":"string","minLength":1},"old":{"type":"string"},"new":{"type":"string"},`+
					`"all":{"type":"boolean"}},"required":["path","old","new"]}`, true, panekit.Typed(c.planEdit)),
			action("write_file", "Write a file",
				"Create a file and its folders, or replace all of one that you have read. To change part of a file, use edit_file.",
				`{"type":"object","properties":{"path":{"type":"string","minLength":1},"content":{"type":"string"}},"required":["path","content"]}`,
				true, panekit.Typed(c.planWrite)),
			action("delete_file", "Delete a file or folder", "Delete a file or folder, so that the user can undo it.",
				`{"type":"object","properties":{"path":{"type":"string","minLength":1}},"required":["path"]}`,
				false, panekit.Typed(c.planDelete)),
			action("rename_file", "Rename or move a file or folder", "Move a file or folder to a new path. Never overwrites.",
				`{"type":"object","properties":{"path":{"type":"string","minLength":1},"to":{"type":"string","minLength":1}},"required":["path","to"]}`,
				false, panekit.Typed(c.planRename)),
			action("save_attachment", "Save an attachment", "Save an attached file, given by its id, to a path.",
				`{"type":"object","properties":{"file":{"type":"string","format":"oui-attachment","x-oui-attachment":{"as":"file"}},`+
					`"path":{"type":"string","minLength":1}},"required":["file","path"]}`,
				false, panekit.Typed(c.planSave)),
		},
		Observations: []surfaces.Observation{{
			ID:          "changed",
			Description: "Files changed, newest first, with lines added and removed.",
			Value:       c.observe,
		}},
	}
}

type observedFile struct {
	Path    string `json:"path"`
	Status  Status `json:"status,omitempty"`
	From    string `json:"from,omitempty"`
	Added   int    `json:"added,omitempty"`
	Removed int    `json:"removed,omitempty"`
}

type observed struct {
	Files []observedFile `json:"files"`
	More  int            `json:"more,omitempty"`
}

func (c *Changes) observe() any {
	files := slices.DeleteFunc(slices.Clone(c.Listing().Files), func(f *File) bool { return f.ByUser })
	if len(files) == 0 {
		return nil
	}
	slices.SortStableFunc(files, func(a, b *File) int { return cmp.Compare(b.Turn, a.Turn) })
	value := observed{More: max(len(files)-maxObserved, 0)}
	for _, f := range files[:min(len(files), maxObserved)] {
		row := observedFile{Path: f.Path.Name, From: f.From}
		if f.Status != Edited {
			row.Status = f.Status
		}
		if !c.ws.Guarded(f.Path) {
			row.Added, row.Removed = f.Diff.Added, f.Diff.Removed
		}
		value.Files = append(value.Files, row)
	}
	return value
}

// failPlan returns err from a plan. For a guarded file even an error reveals something of its content, so the call asks
// for approval first and fails afterwards.
func failPlan(guarded bool, proposal surfaces.Proposal, err error) (surfaces.Plan, error) {
	if !guarded {
		return surfaces.Plan{}, err
	}
	proposal.Text = "This would change nothing. Approving tells the agent why:\n" + err.Error()
	return surfaces.Plan{
		Proposal: proposal,
		Run:      func(context.Context, *surfaces.Call) (any, error) { return nil, err },
	}, nil
}

func needs(access surfaces.Access, path workspace.Path) surfaces.Need {
	return surfaces.Need{Access: access, Target: path.Abs}
}
