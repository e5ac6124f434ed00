package workspace

import "strings"

// A remote surface's id starts with one of these, and no pane's does.
const (
	MCPPrefix = "mcp-"
	AppPrefix = "app-"
)

// IsRemote reports whether a surface belongs to an MCP server or an application.
func IsRemote(surfaceID string) bool {
	return strings.HasPrefix(surfaceID, MCPPrefix) || strings.HasPrefix(surfaceID, AppPrefix)
}

// ActionPrefix starts the id of a remote surface's action that has the same name as a built-in one.
func ActionPrefix(surfaceID string) string {
	namespace, _, _ := strings.Cut(surfaceID, "-")
	return namespace + "_"
}
