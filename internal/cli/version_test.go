package cli

import (
	"runtime/debug"
	"testing"
)

func TestTheVersionOfEachKindOfBuild(t *testing.T) {
	const commit = "40c849b0123456789abcdef0123456789abcdef0"
	for _, c := range []struct{ build, module, commit, want string }{
		{"go run", "(devel)", "", upcoming + "-dev"},
		{"no build information", "", "", upcoming + "-dev"},
		{"a clone at a tag", "v0.3.1", commit, "v0.3.1"},
		{"the same, edited", "v0.3.1+dirty", commit, upcoming + "-dev+40c849b.dirty"},
		{"a clone with no tags", "v0.0.0-20260101120000-40c849b01234", commit, upcoming + "-dev+40c849b"},
		{"a clone past a tag, edited", "v0.3.2-0.20260101120000-40c849b01234+dirty", commit, upcoming + "-dev+40c849b.dirty"},
		{"a downloaded release", "v0.3.1", "", "v0.3.1"},
		{"a downloaded commit", "v0.0.0-20260101120000-40c849b01234", "", "v0.0.0-20260101120000-40c849b01234"},
	} {
		info := &debug.BuildInfo{Main: debug.Module{Version: c.module}, Settings: []debug.BuildSetting{{Key: "vcs.revision", Value: c.commit}}}
		if got := versionOf(info); got != c.want {
			t.Errorf("%s: got %q, want %q", c.build, got, c.want)
		}
	}
}
