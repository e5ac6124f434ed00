package files

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"

	"github.com/copane/copane/internal/panes/panekit"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
)

const summaryWidth = 60

// Surface declares the pane's actions and what an agent sees of it.
func (f *Files) Surface() surfaces.Surface {
	return surfaces.Surface{
		ID: string(workspace.Files), Name: "Files", Description: "The workspace's file tree, and search.",
		Actions: []surfaces.Action{{
			ID: "list_files", Title: "Show a folder in the tree",
			Description: "List a folder (default: the workspace) and as much below it as fits. Leaves out ignored files.",
			Input:       json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"}}}`),
			Effect:      surfaces.EffectView, Tool: true, Plan: panekit.Typed(f.planList),
		}, {
			ID: "search_files", Title: "Search in files",
			Description: "Find lines matching a regex (RE2; (?i) ignores case). Returns path:line:text. Skips ignored and binary files.",
			Input: json.RawMessage(`{"type":"object","properties":{"pattern":{"type":"string"},` +
				`"path":{"type":"string","description":"folder or file"},` +
				`"glob":{"type":"string","description":"like *.{ts,tsx} or !*_test.go"}},"required":["pattern"]}`),
			Effect: surfaces.EffectView, Tool: true, Plan: panekit.Typed(f.planSearch),
		}},
		Observations: []surfaces.Observation{{
			ID: "tree", Description: "Open folders and the selection.", Value: f.observe,
		}},
	}
}

type params struct {
	Path    string `json:"path"`
	Pattern string `json:"pattern"`
	Glob    string `json:"glob"`
}

func reading(place workspace.Path, summary string) surfaces.Proposal {
	return surfaces.Proposal{Summary: summary, Needs: []surfaces.Need{{Access: surfaces.AccessRead, Target: place.Abs}}}
}

// stat makes sure that a place is still the one that was judged.
func (f *Files) stat(place workspace.Path) (fs.FileInfo, error) {
	if now, err := f.ws.Resolve(place.Abs); err != nil || now.Abs != place.Abs {
		return nil, fmt.Errorf("%s now leads somewhere else; try again", place.Name)
	}
	info, err := os.Stat(place.Abs)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s does not exist; list %s to see what does", place.Name, path.Dir(place.Name))
	case err != nil:
		return nil, fmt.Errorf("%s: %w", place.Name, workspace.Cause(err))
	}
	return info, nil
}

func (f *Files) planList(_ context.Context, _ *surfaces.Call, p params) (surfaces.Plan, error) {
	place, err := f.ws.Resolve(cmp.Or(p.Path, "."))
	if err != nil {
		return surfaces.Plan{}, err
	}
	return surfaces.Plan{Proposal: reading(place, place.Name), Run: func(ctx context.Context, call *surfaces.Call) (any, error) {
		info, err := f.stat(place)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			return nil, fmt.Errorf("%s is not a folder; use read_file for a file", place.Name)
		}
		text, err := f.outline(ctx, place)
		if err != nil {
			return nil, err
		}
		if place.Inside && place.Name != "." && (call.ByUser || !f.ws.InUse(workspace.Files)) {
			f.SetOpen(place.Name, true)
		}
		return text, nil
	}}, nil
}

func (f *Files) planSearch(_ context.Context, _ *surfaces.Call, p params) (surfaces.Plan, error) {
	place, err := f.ws.Resolve(cmp.Or(p.Path, "."))
	if err != nil {
		return surfaces.Plan{}, err
	}
	// Asking would be pointless: whatever the answer, no line could be returned.
	if f.ws.Guarded(place) {
		return surfaces.Plan{}, fmt.Errorf("%s is secret, denied or outside the workspace, so it is not searched; read_file can ask for a file there", place.Name)
	}
	q, err := newQuery(p.Pattern, p.Glob)
	if err != nil {
		return surfaces.Plan{}, err
	}
	summary := termtext.Truncate(termtext.Line(p.Pattern), summaryWidth)
	if place.Name != "." {
		summary += " in " + place.Name
	}
	return surfaces.Plan{Proposal: reading(place, summary), Run: func(ctx context.Context, call *surfaces.Call) (any, error) {
		info, err := f.stat(place)
		if err != nil {
			return nil, err
		}
		q.mask = call.Mask
		results, err := search(ctx, f.ws, place, info.IsDir(), q)
		if err != nil {
			return nil, err
		}
		results.ByUser = call.ByUser
		f.present(results)
		call.Summarize(summary + " · " + results.Count())
		return results.report(), nil
	}}, nil
}
