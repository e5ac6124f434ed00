// Package headroom keeps the garbage collector out of start-up, where the
// libraries' tables would set it off several times. It imports nothing, so that
// it is initialised before they are.
package headroom

// The collector waits for the heap to double. These pages are never touched, so
// they take no memory.
var ballast []byte

func init() { ballast = make([]byte, 12<<20) }

// Release frees the ballast, so that the collector runs as usual.
func Release() {
	if len(ballast) > 0 {
		ballast = nil
	}
}
