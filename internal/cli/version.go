package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
)

// upcoming is the release that this source is, or leads to. .ci/release reads it.
const upcoming = "v0.1.0"

// stamp is set by the linker, for a release archive.
var stamp string

func version() string {
	if stamp != "" {
		return stamp
	}
	info, ok := debug.ReadBuildInfo()
	if !ok {
		info = &debug.BuildInfo{}
	}
	return versionOf(info)
}

// versionOf prefers the module's version, unless Go made that up from the commit.
func versionOf(info *debug.BuildInfo) string {
	module, dirty := strings.CutSuffix(info.Main.Version, "+dirty")
	commit := ""
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			commit = setting.Value
		}
	}
	tagged := strings.HasPrefix(module, "v") && (commit == "" || !strings.HasSuffix(module, fmt.Sprintf("-%.12s", commit)))
	switch {
	case tagged && !dirty:
		return module
	case commit == "":
		return upcoming + "-dev"
	case dirty:
		return fmt.Sprintf("%s-dev+%.7s.dirty", upcoming, commit)
	}
	return fmt.Sprintf("%s-dev+%.7s", upcoming, commit)
}

// versionLine is what --version says after the program's name.
func versionLine() string {
	return fmt.Sprintf("%s (%s %s/%s)", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
