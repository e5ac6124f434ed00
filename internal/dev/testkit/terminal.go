//go:build unix

package testkit

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"
	"github.com/creack/pty"

	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/sys/crash"
)

// A Terminal is the program running in a pty under an emulator. Call its
// methods from the test's goroutine. Positions count from 0.
type Terminal struct {
	*process
	master  *os.File
	initial term.State
	drained chan struct{} // closed when the last output has been emulated

	slaveMu sync.Mutex
	slave   *os.File // kept until the program ends, to see what it has yet to read

	mu      sync.Mutex
	display *display
	raw     []byte
	changed chan struct{} // closed and replaced on output
}

// Start runs the program in a terminal. Wait for its first screen before sending
// keys: until it has set the terminal up, the kernel echoes and translates them.
func (u *User) Start(args ...string) *Terminal {
	u.t.Helper()
	cmd := u.command(args)
	master, slave, err := pty.Open()
	if err != nil {
		u.t.Fatal(err)
	}
	t := &Terminal{process: &process{t: u.t}, master: master, slave: slave, display: newDisplay(u.Cols, u.Rows),
		drained: make(chan struct{}), changed: make(chan struct{})}
	u.t.Cleanup(func() { // after the program has been stopped
		t.closeSlave()
		master.Close()
		_ = t.display.Close() // never fails
	})
	t.Resize(u.Cols, u.Rows)
	t.initial = t.termios()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = slave, slave, slave
	cmd.SysProcAttr.Setctty = true
	t.process = start(u.t, cmd)
	crash.Go(t.emulate)
	crash.Go(t.answer)
	crash.Go(func() {
		<-t.exited
		t.closeSlave()
	})
	return t
}

func (t *Terminal) closeSlave() {
	t.slaveMu.Lock()
	defer t.slaveMu.Unlock()
	if t.slave != nil {
		t.slave.Close()
		t.slave = nil
	}
}

func (t *Terminal) emulate() {
	defer close(t.drained)
	buffer := make([]byte, 64<<10)
	for {
		n, err := t.master.Read(buffer)
		if err != nil {
			return
		}
		t.mu.Lock()
		t.raw = append(t.raw, buffer[:n]...)
		_, _ = t.display.Write(buffer[:n]) // fails only once the test is over
		close(t.changed)
		t.changed = make(chan struct{})
		t.mu.Unlock()
	}
}

// answer passes the emulator's replies to the program. They are queued, as the
// emulator stalls until each is taken, while the pty may be full.
func (t *Terminal) answer() {
	queue := make(chan []byte, 1024)
	defer close(queue)
	crash.Go(func() {
		for reply := range queue {
			_, _ = t.master.Write(reply) // the program may have ended
		}
	})
	buffer := make([]byte, 4096)
	for {
		n, err := t.display.Read(buffer)
		if err != nil {
			return
		}
		queue <- bytes.Clone(buffer[:n])
	}
}

// Resize changes the size of the window.
func (t *Terminal) Resize(cols, rows int) {
	t.t.Helper()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.display.Resize(cols, rows)
	if err := pty.Setsize(t.master, &pty.Winsize{Cols: uint16(cols), Rows: uint16(rows)}); err != nil {
		t.t.Fatal(err)
	}
}

// Screen returns the text on screen, never that of a frame half drawn.
func (t *Terminal) Screen() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.display.text()
}

// Cursor returns where the cursor is, and whether it shows.
func (t *Terminal) Cursor() (x, y int, visible bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	at := t.display.CursorPosition()
	return at.X, at.Y, !t.display.CursorHidden()
}

// Raw returns every byte that the program has written.
func (t *Terminal) Raw() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.raw)
}

// Find waits for text, and returns the cell where it first starts.
func (t *Terminal) Find(text string) (x, y int) {
	t.t.Helper()
	before, _, _ := strings.Cut(t.WaitFor(text), text)
	return ansi.StringWidth(before[strings.LastIndexByte(before, '\n')+1:]), strings.Count(before, "\n")
}

// WaitFor waits until the text is on screen, and returns that screen.
func (t *Terminal) WaitFor(text string) string {
	t.t.Helper()
	return t.wait(fmt.Sprintf("%q to show", text), func(screen string) bool { return strings.Contains(screen, text) })
}

// WaitGone waits until the text is not on screen, and returns that screen.
func (t *Terminal) WaitGone(text string) string {
	t.t.Helper()
	return t.wait(fmt.Sprintf("%q to go", text), func(screen string) bool { return !strings.Contains(screen, text) })
}

// WaitUntil asks done after each output until it agrees, and returns that screen.
func (t *Terminal) WaitUntil(done func(screen string) bool) string {
	t.t.Helper()
	return t.wait("a condition", done)
}

func (t *Terminal) wait(what string, done func(string) bool) string {
	t.t.Helper()
	deadline := time.After(timeout)
	for {
		ended := channel.Closed(t.drained)
		t.mu.Lock()
		screen, changed := t.display.text(), t.changed
		t.mu.Unlock()
		if done(screen) {
			return screen
		}
		if ended {
			t.fail(fmt.Sprintf("the program ended with code %d while waiting for %s", t.ExitCode(), what))
		}
		select {
		case <-changed:
		case <-t.drained:
		case <-deadline:
			t.fail("gave up waiting for " + what)
		}
	}
}

func (t *Terminal) fail(why string) {
	t.t.Helper()
	rule := strings.Repeat("─", 40)
	t.t.Fatalf("%s\n%s\n%s\n%s", why, rule, t.Screen(), rule)
}

// ExitCode waits for the program to end, and returns its code: 128+n if signal n killed it.
func (t *Terminal) ExitCode() int {
	t.t.Helper()
	if !channel.WaitFor(t.exited, timeout) {
		t.fail("the program did not end")
	}
	channel.WaitFor(t.drained, 2*time.Second) // a child that it left behind holds the pty open
	return t.code()
}

// Modes names each way in which the terminal differs from how it started, such
// as "alternate screen" or "termios". After a clean exit there is none.
func (t *Terminal) Modes() []string {
	t.t.Helper()
	now := t.termios()
	t.mu.Lock()
	defer t.mu.Unlock()
	modes := t.display.changes()
	if now != t.initial {
		modes = append(modes, "termios")
	}
	return modes
}

func (t *Terminal) termios() term.State {
	t.t.Helper()
	state, err := term.GetState(t.master.Fd())
	if err != nil {
		t.t.Fatal(err)
	}
	return *state
}
