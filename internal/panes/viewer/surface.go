package viewer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"

	"github.com/copane/copane/internal/panes/panekit"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
)

// maxResult keeps a result, with its framing, under what a session clips.
const maxResult = 19_000

// Surface declares what an agent can do and see in the pane.
func (v *Viewer) Surface() surfaces.Surface {
	return surfaces.Surface{
		ID: string(workspace.Viewer), Name: "Viewer", Description: "The file or web page that the user is looking at.",
		Actions: []surfaces.Action{{
			ID: "read_file", Title: "Read a file", Effect: surfaces.EffectView, Tool: true,
			Description: "Read a text file. Each line is preceded by its number and a tab, which are not in the file.",
			Input: json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"},` +
				`"offset":{"type":"integer","description":"first line, from 1"},` +
				`"limit":{"type":"integer","description":"number of lines"}},"required":["path"]}`),
			Plan: panekit.Typed(v.planRead),
		}, {
			ID: "show_file", Title: "Show a file", Effect: surfaces.EffectNavigate, Tool: true,
			Description: "Open a file in the user's viewer and highlight lines, to point at what you mean. Returns no content.",
			Input: json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"},` +
				`"start_line":{"type":"integer"},"end_line":{"type":"integer"}},"required":["path"]}`),
			Plan: panekit.Typed(v.planShow),
		}, {
			ID: "fetch_url", Title: "Open a web page", Effect: surfaces.EffectOpen, Tool: true,
			Description: "Get a web page as text, and open it in the viewer. The user is asked first.",
			Input: json.RawMessage(`{"type":"object","properties":{"url":{"type":"string"},` +
				`"offset":{"type":"integer","description":"where to go on, as the last result said"}},"required":["url"]}`),
			Plan: panekit.Typed(v.planFetch),
		}},
		Observations: []surfaces.Observation{{
			ID: "view", Description: "The open file, its visible lines and the user's selection.", Value: v.observe,
		}},
	}
}

func (v *Viewer) resolve(name string) (workspace.Path, error) {
	if name == "" {
		return workspace.Path{}, errors.New("the path is empty: name a file")
	}
	return v.ws.Resolve(name)
}

func reading(p workspace.Path) surfaces.Proposal {
	return surfaces.Proposal{Summary: p.Name, Text: p.Name, Needs: []surfaces.Need{{Access: surfaces.AccessRead, Target: p.Abs}}}
}

// openJudged opens the file that the policy judged, and explains a failure.
// Only a model is told which tool to try next.
func (v *Viewer) openJudged(call *surfaces.Call, p workspace.Path) (*Document, error) {
	advice := func(text string) string {
		if call.ByUser {
			return ""
		}
		return "; " + text
	}
	if now, err := v.ws.Resolve(p.Abs); err != nil || now != p {
		return nil, fmt.Errorf("%s now leads somewhere else%s", p.Name, advice("call again"))
	}
	doc, err := v.document(p)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, v.missing(p, advice("list_files or search_files can find the right path"))
	}
	if err == nil {
		return doc, nil
	}
	if info, statErr := os.Stat(p.Abs); statErr == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder%s", p.Name, advice("list_files shows what is in it"))
	}
	return nil, fmt.Errorf("cannot read %s: %w", p.Name, workspace.Cause(err))
}

func pastTheEnd(name string, line, lines int) error {
	return fmt.Errorf("%s has no line %d: it ends at line %d", name, line, lines)
}

// String gives "7" or "7-12".
func (s Span) String() string {
	if s.First == s.Last {
		return strconv.Itoa(s.First)
	}
	return fmt.Sprintf("%d-%d", s.First, s.Last)
}
