package app

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/copane/copane/internal/panes"
	"github.com/copane/copane/internal/panes/apps"
	"github.com/copane/copane/internal/text/suggest"
	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/internal/text/yamlfile"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
)

// misplaced refuses files of the user's that pass for settings but are not read,
// as copane would run without the limits that they set.
func (h Home) misplaced() error {
	var faults []error
	for _, path := range []string{h.Config, h.SettingsFile(), filepath.Join(h.Config, "mcp.json"), h.rulesFile()} {
		if target, err := os.Readlink(path); err == nil {
			if _, err := os.Stat(path); err != nil {
				faults = append(faults, fmt.Errorf("%s links to %s, which cannot be found; mend or remove the link", path, target))
			}
		}
	}
	paths := slices.Concat(namedLikeSettings(h.Config), namedLikeSettings(h.Data), namedLikeCopane(filepath.Dir(h.Config)))
	if user, err := os.UserHomeDir(); err == nil {
		paths = slices.Concat(paths, likeSettingsIn(user))
	}
	if system, err := os.UserConfigDir(); err == nil && system != filepath.Dir(h.Config) { // macOS and Windows
		paths = append(paths, namedLikeSettings(filepath.Join(system, "copane"))...)
	}
	for _, path := range paths {
		misspelt := filepath.Dir(path) == h.Config && slices.Contains([]string{"config.yml", "config.yaml"}, lowerName(path))
		if !h.reads(path) && (misspelt || narrows(path)) {
			faults = append(faults, h.unread(path))
		}
	}
	return errors.Join(faults...)
}

// misplacedIn does the same for a project. What would only widen is ignored, as anyone may have written it.
func (h Home) misplacedIn(dir string) error {
	var faults []error
	for _, path := range likeSettingsIn(dir) {
		if !h.reads(path) && narrows(path) {
			faults = append(faults, h.unread(path))
		}
	}
	return errors.Join(faults...)
}

func (h Home) unread(path string) error {
	into := h.SettingsFile()
	if strings.Contains(lowerName(path), "mcp") {
		into = filepath.Join(h.Config, "mcp.json")
	}
	return fmt.Errorf("%s is not read, so its settings would not hold; move them to %s, and remove it", path, into)
}

// reads goes by identity, for links and for file systems that ignore case.
func (h Home) reads(path string) bool {
	info, err := os.Stat(path)
	read := []string{h.SettingsFile(), filepath.Join(h.Config, "mcp.json"), h.rulesFile()}
	return err == nil && slices.ContainsFunc(read, func(name string) bool {
		other, err := os.Stat(name)
		return err == nil && os.SameFile(info, other)
	})
}

func lowerName(path string) string { return strings.ToLower(filepath.Base(path)) }

var settingsEndings = []string{
	"", ".yaml", ".yml", ".json", ".jsonc", ".toml", ".yaml.txt", ".json.txt", ".local.yaml", ".local.json",
}

func namedLikeSettings(dir string) (paths []string) {
	stems := strings.Fields("config conf settings copane permissions rules mcp mcp_config mcp_settings mcp_servers")
	entries, _ := os.ReadDir(dir) // a folder that cannot be listed shows nothing
	for _, entry := range entries {
		name := strings.TrimPrefix(strings.ReplaceAll(strings.ToLower(entry.Name()), "-", "_"), ".")
		stem, _, _ := strings.Cut(name, ".")
		if slices.Contains(stems, stem) && slices.Contains(settingsEndings, name[len(stem):]) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// likeSettingsIn looks in a home or project folder. Its .copane/mcp.json is read, for definitions.
func likeSettingsIn(dir string) []string {
	paths := slices.Concat(namedLikeCopane(dir), namedLikeSettings(filepath.Join(dir, ".copane")))
	return slices.DeleteFunc(paths, func(path string) bool { return filepath.Base(path) == "mcp.json" })
}

// namedLikeCopane tries names, as the folder may be too large to list.
func namedLikeCopane(dir string) (paths []string) {
	const names = "copane.yaml copane.yml copane.json .copane.yaml .copane.yml .copane.json .copanerc"
	for name := range strings.FieldsSeq(names) {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

// narrows reports whether a file, in YAML, JSON or TOML, has a key that limits what may run.
// Other files of these names may belong to the user's functions and servers.
func narrows(path string) bool {
	text, err := textfile.Read(path, yamlfile.MaxBytes)
	if err != nil {
		return false
	}
	const (
		is   = `["']?\s*[:=]\s*["']?`
		item = `[ \t]*[^\s\[\]#]|\s*\[\s*[^\s\]]|\s*(?:#.*\s*)*- `
		list = `(?:deny|disabledTools)["']?\s*[:=](?:` + item + `)`
		on   = `(?:[^fFo\s"']|o[^f])` // neither false nor off
		keys = list + `|approve` + is + `(?:plan|ask)|sandbox` + is + on + `|disabled` + is + `true`
	)
	found, _ := regexp.MatchString(`(?m)^[^#\n]*\b(?:`+keys+`)`, text) // the expression is valid
	return found
}

// checkDeniedActions refuses a deny rule that misnames an action of the panes.
func (c Config) checkDeniedActions(ws *workspace.Workspace) error {
	var faults []error
	surfacesOf := sync.OnceValues(func() ([]surfaces.Surface, error) { return panes.Surfaces(ws) })
	for i, rule := range c.Settings.Deny {
		name, ok := strings.CutPrefix(strings.TrimSpace(rule), "action ")
		if !ok {
			continue
		}
		builtIn, err := surfacesOf()
		if err != nil {
			return err
		}
		if meant := c.meantAction(strings.TrimSpace(name), builtIn); meant != "" {
			err := fmt.Errorf("the deny rule %q names no action; did you mean %q?", rule, "action "+meant)
			faults = append(faults, c.Settings.Fault(fmt.Sprint("deny.", i), err))
		}
	}
	return errors.Join(faults...)
}

// meantAction returns the action that a wrong name stands for. An unknown name
// that is like no other may be that of an application which connects later.
func (c Config) meantAction(name string, builtIn []surfaces.Surface) string {
	surface, action, _ := strings.Cut(name, ".")
	var ids, own []string
	elsewhere := ""
	for _, pane := range builtIn {
		ids = append(ids, pane.ID)
		for _, a := range pane.Actions {
			if pane.ID == surface {
				own = append(own, a.ID)
			} else if a.ID == action {
				elsewhere = pane.ID + "." + a.ID
			}
		}
	}
	_, isServer := c.Settings.MCPServers[surface]
	isPane := slices.Contains(ids, surface)
	switch near := suggest.Closest(action, own); {
	case isServer && !isPane && !slices.Contains([]string{"functions", "acp"}, surface) && !workspace.IsRemote(surface):
		return apps.MCPSurface(surface) + "." + action
	case strings.Contains(name, "*"), slices.Contains(own, action):
		return ""
	case elsewhere != "" && (isPane || suggest.Closest(surface, ids) != ""):
		return elsewhere
	case near != "":
		return surface + "." + near
	case isPane:
		i := slices.IndexFunc(own, func(id string) bool { return strings.Contains(id, action) })
		if i >= 0 {
			return surface + "." + own[i]
		}
		return surface + ".*"
	}
	return ""
}
