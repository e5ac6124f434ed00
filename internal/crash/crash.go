// Package crash makes a panic in any goroutine end the program with the
// terminal restored. Outside tests, every goroutine and timer starts here.
package crash

import (
	"fmt"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"
)

var (
	cleanup atomic.Pointer[func()]
	dying   sync.Mutex // never released: the first panic is the one reported
)

// Before registers what must happen before a panic is printed. Nil removes it.
func Before(fn func()) {
	if fn == nil {
		cleanup.Store(nil)
		return
	}
	cleanup.Store(&fn)
}

// Go runs fn in a new goroutine.
func Go(fn func()) {
	go guarded(fn)
}

// GoIn runs fn in a new goroutine that wg waits for.
func GoIn(wg *sync.WaitGroup, fn func()) {
	wg.Go(func() { guarded(fn) })
}

// After is time.AfterFunc.
func After(d time.Duration, fn func()) *time.Timer {
	return time.AfterFunc(d, func() { guarded(fn) })
}

func guarded(fn func()) {
	defer func() {
		r := recover()
		if r == nil {
			return
		}
		stack := debug.Stack()
		dying.Lock()
		if fn := cleanup.Load(); fn != nil {
			(*fn)()
		}
		fmt.Fprintf(os.Stderr, "copane crashed: %q\n\n%s\n", fmt.Sprint(r), stack)
		os.Exit(1)
	}()
	fn()
}
