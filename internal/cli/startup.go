package cli

import (
	"runtime/debug"
	"time"

	"github.com/copane/copane/internal/cli/headroom"
	"github.com/copane/copane/internal/sys/crash"
)

// startTime is how long start-up and the first indexing are given.
const startTime = 700 * time.Millisecond

// releaseBallastLater moves work off the way to the first frame, and gives start-up's garbage back afterwards.
func releaseBallastLater() {
	crash.After(startTime, func() {
		headroom.Release()
		debug.FreeOSMemory()
	})
}
