package workflow

import (
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/copane/copane/internal/sys/crash"
)

const (
	// maxHeapGrowth is checked between operations, where a failure can name its line.
	maxHeapGrowth = 512 << 20
	// maxHeapBytes is checked during one, and ends the process.
	maxHeapBytes    = 1 << 30
	minCollected    = 16 << 20
	memoryInterval  = 5 * time.Millisecond
	exitOutOfMemory = 9
)

func errOutOfMemory() error {
	return fmt.Errorf("the script uses over %d MB: look for a value that is huge or keeps growing", maxHeapGrowth>>20)
}

// stopCollector leaves collecting to outOfMemory. A collection that a huge value sets off would wait for that value
// to be filled, and hold up watchMemory until then.
func stopCollector() {
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(math.MaxInt64)
}

// A heapGauge is for one goroutine at a time.
type heapGauge [1]metrics.Sample

func (g *heapGauge) bytes() uint64 {
	g[0].Name = "/memory/classes/heap/objects:bytes"
	metrics.Read(g[:])
	return g[0].Value.Uint64()
}

// outOfMemory collects garbage whenever the heap has doubled, and reports whether what is left is too much.
func (in *interpreter) outOfMemory() bool {
	if in.heap.bytes() <= in.collectAt {
		return false
	}
	runtime.GC()
	live := in.heap.bytes()
	in.collectAt = min(2*live+minCollected, in.maxHeap)
	return live > in.maxHeap
}

// watchMemory ends the process once it has reserved too much, without waiting for that to be filled.
// It sleeps while no branch runs.
func (in *interpreter) watchMemory() {
	var heap heapGauge
	for receive(in.ctx, in.busy) == nil || len(in.lock) > 0 {
		for running := true; running; running = len(in.lock) > 0 {
			<-time.After(memoryInterval)
			if heap.bytes() > maxHeapBytes {
				crash.Exit(exitOutOfMemory)
			}
		}
	}
}
