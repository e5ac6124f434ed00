package policy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestARepeatedKeyCannotDropSavedDenyRules(t *testing.T) {
	ws, file := sample(t), filepath.Join(t.TempDir(), "permissions.json")
	for projects, repeated := range map[string]bool{
		`"/p": {"deny": ["run rm"], "Deny": []}`: true, `"/p": {"deny": ["run rm"]}, "/p": {}`: true,
		`"/p": {"deny": ["run rm", "run rm"]}, "/P": {"deny": []}`: false,
	} {
		must(t, os.WriteFile(file, []byte(`{"version": 1, "projects": {`+projects+`}}`), 0o600))
		_, err := New(Options{Workspace: ws, File: file})
		if (err != nil) != repeated || repeated && !strings.Contains(err.Error(), "is repeated") {
			t.Errorf("%s: got %v", projects, err)
		}
	}
}
