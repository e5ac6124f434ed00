//go:build unix

package testkit

import (
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/sys/unix"
)

// The button numbers of xterm's mouse reports.
const (
	leftButton = 0
	leftMotion = 32
	wheelUp    = 64
	wheelDown  = 65
)

// Write sends bytes as they are, and waits for nothing.
func (t *Terminal) Write(data string) {
	t.t.Helper()
	if _, err := t.master.WriteString(data); err != nil {
		t.fail("cannot send input: " + err.Error())
	}
}

// Type sends text in one burst, as [Terminal.Write] does. Use [Terminal.Press] for Enter.
func (t *Terminal) Type(text string) {
	t.t.Helper()
	t.Write(text)
}

// Press sends keys such as "enter", "ctrl+y", "shift+tab" or "f1", each in a read of its own.
func (t *Terminal) Press(keys ...string) {
	t.t.Helper()
	for _, key := range keys {
		sequence, ok := keySequence(key)
		if !ok {
			t.t.Fatalf("there is no key %q", key)
		}
		t.sendAlone(sequence)
	}
}

// Paste sends text as a bracketed paste.
func (t *Terminal) Paste(text string) {
	t.t.Helper()
	t.require("bracketed paste", ansi.ModeBracketedPaste)
	t.sendAlone(ansi.BracketedPasteStart + text + ansi.BracketedPasteEnd)
}

// Click presses and releases the left button on a cell.
func (t *Terminal) Click(x, y int) {
	t.t.Helper()
	t.mouse(leftButton, x, y, false)
	t.mouse(leftButton, x, y, true)
}

// Drag moves from one cell to another with the left button held.
func (t *Terminal) Drag(fromX, fromY, toX, toY int) {
	t.t.Helper()
	t.mouse(leftButton, fromX, fromY, false)
	t.mouse(leftMotion, toX, toY, false)
	t.mouse(leftButton, toX, toY, true)
}

// Wheel turns the wheel over a cell: down by this many notches, or up if it is negative.
func (t *Terminal) Wheel(x, y, notches int) {
	t.t.Helper()
	for range notches {
		t.mouse(wheelDown, x, y, false)
	}
	for range -notches {
		t.mouse(wheelUp, x, y, false)
	}
}

func (t *Terminal) mouse(button byte, x, y int, release bool) {
	t.t.Helper()
	t.require("mouse reports", ansi.ModeMouseExtSgr)
	t.sendAlone(ansi.MouseSgr(button, x, y, release))
}

// require waits for a mode without which a real terminal would send nothing of the kind.
func (t *Terminal) require(name string, mode ansi.Mode) {
	t.t.Helper()
	t.wait("the program to ask for "+name, func(string) bool {
		t.mu.Lock()
		defer t.mu.Unlock()
		return t.display.modes[mode]
	})
}

func (t *Terminal) sendAlone(sequence string) {
	t.t.Helper()
	t.waitRead()
	t.Write(sequence)
	t.waitRead()
}

func (t *Terminal) waitRead() {
	t.t.Helper()
	if !eventually(200*time.Microsecond, t.hasReadAll) {
		t.fail("the program is not reading its input")
	}
}

// hasReadAll polls rather than asking for the queue's length, which on Linux
// leaves out what is still on its way through the kernel.
func (t *Terminal) hasReadAll() bool {
	t.slaveMu.Lock()
	defer t.slaveMu.Unlock()
	if t.slave == nil {
		return true
	}
	fds := []unix.PollFd{{Fd: int32(t.slave.Fd()), Events: unix.POLLIN}}
	_, err := unix.Poll(fds, 0)
	return err == nil && fds[0].Revents&unix.POLLIN == 0
}
