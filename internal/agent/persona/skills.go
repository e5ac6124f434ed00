package persona

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/copane/copane/internal/agent/definition"
	"github.com/copane/copane/internal/safety/secrets"
	"github.com/copane/copane/internal/text/suggest"
	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
)

const (
	// listBytes bounds the descriptions in a prompt. Past it, skills are only named.
	listBytes  = 3000
	aboutChars = 300
	pageChars  = 18_000
	filesNamed = 50
	fileBytes  = 1 << 20
)

func skillList(skills map[string]*definition.Skill) string {
	if len(skills) == 0 {
		return ""
	}
	var b strings.Builder
	fmt.Fprintf(&b, "\nSkills (when one fits the task, get it with %s first):\n", definition.SkillTool)
	for _, name := range slices.Sorted(maps.Keys(skills)) {
		about, _ := truncate.Runes(": "+skills[name].Description, aboutChars)
		if b.Len() > listBytes {
			about = ""
		}
		fmt.Fprintf(&b, "- %s%s\n", name, about)
	}
	return b.String()
}

// skillSurface takes the bundle that the skills were accepted with, or nil.
func (h *Host) skillSurface(skills map[string]*definition.Skill, accepted *definition.Bundle) surfaces.Surface {
	if len(skills) == 0 {
		return surfaces.Surface{}
	}
	load := func(_ context.Context, call *surfaces.Call) (any, error) {
		var params struct {
			Name, File string
			Page       int
		}
		if err := call.Decode(&params); err != nil {
			return nil, err
		}
		call.Summarize(strings.TrimSpace(params.Name + " " + params.File))
		skill := skills[params.Name]
		if skill == nil {
			return nil, fmt.Errorf("there is no skill %q; %s", params.Name, suggest.Hint(params.Name, slices.Sorted(maps.Keys(skills))))
		}
		if accepted != nil && !skill.Own {
			if err := accepted.Verify(); err != nil {
				return nil, err
			}
		}
		text, err := h.skillText(skill, params.File)
		return page(call.Mask(text), max(params.Page, 1)), err
	}
	return surfaces.Surface{ID: "skills", Actions: []surfaces.Action{{
		ID: definition.SkillTool, Effect: surfaces.EffectView, Tool: true, Run: load,
		Description: "Get a skill's instructions, or with file, another file of its folder.",
		Input: json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"},"file":{"type":"string"},
			"page":{"type":"integer","minimum":1,"maximum":999}},"required":["name"],"additionalProperties":false}`),
	}}}
}

func (h *Host) skillText(skill *definition.Skill, file string) (string, error) {
	ws := h.Workspace
	dir, err := ws.Resolve(filepath.Dir(skill.Path))
	if err != nil {
		return "", err
	}
	if file == "" {
		return textfile.WithNote(skill.Body, skill.EncodingNote) + otherFiles(dir), nil
	}
	path, err := ws.Resolve(filepath.Join(dir.Abs, file))
	if err != nil || !strings.HasPrefix(path.Abs, dir.Abs+string(filepath.Separator)) || secrets.IsFile(path.Abs) || !skill.Own && ws.Guarded(path) {
		return "", errors.New("that file is guarded, or outside the skill's folder")
	}
	text, note, err := textfile.ReadNoted(path.Abs, fileBytes)
	if err != nil {
		return "", fmt.Errorf("cannot read %s: %w", file, workspace.Cause(err))
	}
	return textfile.WithNote(text, note), nil
}

func otherFiles(dir workspace.Path) string {
	var names []string
	_ = fs.WalkDir(os.DirFS(dir.Abs), ".", func(name string, entry fs.DirEntry, err error) error { // what cannot be listed is left out
		switch {
		case err != nil || name == "." || name == "SKILL.md":
		case len(names) == filesNamed:
			return fs.SkipAll
		case entry.IsDir() && entry.Name()[0] == '.':
			return fs.SkipDir
		case !entry.IsDir():
			names = append(names, name)
		}
		return nil
	})
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("\n\nThe skill's folder is %s. It also holds: %s", dir.Name, strings.Join(names, ", "))
}

func page(text string, n int) string {
	runes := []rune(text)
	start, end := min((n-1)*pageChars, len(runes)), min(n*pageChars, len(runes))
	if end < len(runes) {
		return fmt.Sprintf("%s\n[There is more: ask for page %d.]", string(runes[start:end]), n+1)
	}
	return string(runes[start:end])
}
