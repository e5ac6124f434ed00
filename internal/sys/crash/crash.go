// Package crash makes a panic in any goroutine end the program with the
// terminal restored. Outside tests, every goroutine and timer starts here.
package crash

import (
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/copane/copane/internal/sys/channel"
)

// cleanupTimeout bounds each cleanup: the panic may have left a lock held.
const cleanupTimeout = 3 * time.Second

var (
	mu       sync.Mutex // never unlocked after the first panic, which is the one reported
	cleanups []*func()
)

// Before registers a cleanup to run before a panic is printed, and returns a function that unregisters it. The latest
// runs first.
func Before(fn func()) (remove func()) {
	mu.Lock()
	defer mu.Unlock()
	cleanups = append(cleanups, &fn)
	return func() {
		mu.Lock()
		defer mu.Unlock()
		cleanups = slices.DeleteFunc(cleanups, func(other *func()) bool { return other == &fn })
	}
}

// Go runs fn in a new goroutine.
func Go(fn func()) {
	go Run(fn)
}

// GoIn runs fn in a new goroutine that wg waits for.
func GoIn(wg *sync.WaitGroup, fn func()) {
	wg.Go(func() { Run(fn) })
}

// After is time.AfterFunc with the same handling of a panic as [Go].
func After(d time.Duration, fn func()) *time.Timer {
	return time.AfterFunc(d, func() { Run(fn) })
}

// Exit runs the same cleanups as a panic, and exits. It is for a program that cannot shut down normally.
func Exit(code int) {
	cleanUp()
	os.Exit(code)
}

func cleanUp() {
	mu.Lock()
	for _, fn := range slices.Backward(cleanups) {
		finished := make(chan struct{})
		go func() {
			defer close(finished)
			defer func() { _ = recover() }() // the others must still run, and the first panic be reported
			(*fn)()
		}()
		channel.WaitFor(finished, cleanupTimeout)
	}
}

// Run calls fn with the same handling of a panic as [Go]. It is for a goroutine that a library has started.
func Run(fn func()) {
	defer func() {
		r := recover()
		if r == nil {
			return
		}
		stack := debug.Stack()
		cleanUp()
		fmt.Fprintf(os.Stderr, "copane crashed: %q\n\n%s\n", fmt.Sprint(r), stack)
		os.Exit(1)
	}()
	fn()
}
