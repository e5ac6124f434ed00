package testkit

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

var (
	buildDir string
	built    = sync.OnceValues(build)
)

// Main runs a package's tests, then removes the program if they built it.
// Call it from TestMain.
func Main(m *testing.M) {
	code := m.Run()
	if buildDir != "" {
		_ = os.RemoveAll(buildDir) // it is in the system's temporary folder
	}
	os.Exit(code)
}

// Program returns the path of copane: COPANE_TEST_BINARY, or else a build of
// this module that is made once.
func Program(t testing.TB) string {
	t.Helper()
	path, err := built()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func build() (string, error) {
	if path := os.Getenv("COPANE_TEST_BINARY"); path != "" {
		return filepath.Abs(path)
	}
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("finding the module: %w", err)
	}
	root := filepath.Dir(strings.TrimSpace(string(goMod)))
	dependOnSources(root)
	if buildDir, err = os.MkdirTemp("", "copane-test-"); err != nil {
		return "", err
	}
	path := filepath.Join(buildDir, "copane")
	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", path, ".")
	cmd.Dir, cmd.Env = root, append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building copane: %w\n%s", err, output)
	}
	return path, nil
}

// dependOnSources looks at every file of the module. The go command notices
// that, and so does not reuse a cached result after the program has changed.
func dependOnSources(root string) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), ".") {
			return filepath.SkipDir
		}
		_, _ = os.Stat(path)
		return nil
	})
}
