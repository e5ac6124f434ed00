package client

import (
	"path"
	"slices"
	"strings"

	"github.com/copane/copane/config"
)

// isOffered applies a server's lists of tools. An entry may spell a tool as the
// server does or as the Apps pane does, and may start with "mcp__server__".
func isOffered(settings config.MCPServer, tool string) bool {
	plain := strings.NewReplacer("_", "", "-", "", "/", "")
	names := func(entry string) bool {
		if rest, ok := strings.CutPrefix(entry, "mcp__"); ok && entry != tool {
			_, entry, _ = strings.Cut(rest, "__")
		}
		matches, _ := path.Match(plain.Replace(strings.ToLower(entry)), plain.Replace(strings.ToLower(tool)))
		return matches || entry == tool
	}
	enabled := len(settings.EnabledTools) == 0 || slices.ContainsFunc(settings.EnabledTools, names)
	return enabled && !slices.ContainsFunc(settings.DisabledTools, names)
}
