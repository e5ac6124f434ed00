package persona

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/copane/copane/internal/agent/definition"
)

// granted reports whether a function may be called here. A grant is NAME@FOLDER
// for one project, or NAME for the user's own function of that name.
func (h *Host) granted(f *definition.Function) bool {
	return slices.ContainsFunc(h.Grants, func(grant string) bool {
		name, folder, scoped := strings.Cut(grant, "@")
		return name == f.Slug && (!scoped && f.Own || scoped && isFolder(folder, h.Workspace.Dir))
	})
}

// isFolder takes no relative name, which would fit every project.
func isFolder(name, dir string) bool {
	if home, err := os.UserHomeDir(); err == nil && (name == "~" || strings.HasPrefix(name, "~/")) {
		name = filepath.Join(home, name[1:])
	}
	named, err := os.Stat(name)
	here, gone := os.Stat(dir)
	return filepath.IsAbs(name) && err == nil && gone == nil && os.SameFile(named, here)
}

// grantFor is the grant to suggest: a project's function is granted in that project only.
func (h *Host) grantFor(f *definition.Function) string {
	if f.Own {
		return f.Slug
	}
	return strconv.Quote(f.Slug + "@" + h.Workspace.Dir)
}
