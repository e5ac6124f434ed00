package cli

import (
	"os"
	"strings"

	"github.com/copane/copane/internal/cli/headroom"
	"github.com/copane/copane/internal/input/attach"
	"github.com/copane/copane/internal/safety/sandbox"
	"github.com/copane/copane/internal/sys/proc"
	"github.com/copane/copane/internal/workflow"
)

// runHidden runs a subcommand that only copane itself starts, if this process is one, and then exits. These bypass
// cobra, so help and completion never show them, and they keep the system's default handling of signals.
func runHidden() {
	if len(os.Args) > 1 && strings.HasPrefix(os.Args[1], "--internal-") {
		headroom.Release()
		proc.RunSubcommand(proc.Watcher, sandbox.Bridge, attach.PDFReader, workflow.ScriptProcess)
	}
}
