package workflow

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"sync/atomic"

	"github.com/copane/copane/internal/sys/proc"
	"github.com/copane/copane/internal/workflow/pipe"
)

// A script's process is this program, started again with processArgument.
const (
	processArgument = "--internal-workflow-script"
	maxStackBytes   = 256 << 20
	// maxPassedBytes bounds what a script can make copane hold for it: in calls under way, and in open agents.
	maxPassedBytes = 128 << 20
)

// ScriptProcess runs a script's code for the copane that started it.
var ScriptProcess = proc.Subcommand{Argument: processArgument, Run: func([]string) int {
	serveScript()
	return 0
}}

// serveScript returns when copane closes the pipe, or ends in any way.
func serveScript() {
	runtime.GOMAXPROCS(2) // one for the script, and one for watchMemory
	stopCollector()
	debug.SetMaxStack(maxStackBytes)
	conn := pipe.New(os.Stdin, os.Stdout)
	conn.MaxUnanswered = maxPassedBytes
	var tools turnTools
	var checked atomic.Pointer[Script]
	callCheck.Handle(conn, func(_ context.Context, text scriptText) (Meta, error) {
		script, err := compile(string(text.Path), string(text.Source))
		if err != nil {
			return Meta{}, err
		}
		err = script.runTop()
		checked.Store(script)
		return script.Meta, err
	})
	callRun.Handle(conn, func(ctx context.Context, b startRequest) (Snapshot, error) {
		return newRunner(conn, &tools, checked.Load(), b).run(ctx, b.Cancelled), nil
	})
	callTool.Handle(conn, tools.use)
	conn.Serve()
}
