// Package editor starts the user's own text editor.
package editor

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"mvdan.cc/sh/v3/shell"

	"github.com/copane/copane/internal/sys/proc"
)

// Command opens an absolute path in $VISUAL or $EDITOR, at a line if that is
// above 0. The path is an argument, and never passes through a shell.
func Command(path string, line int) (*exec.Cmd, error) {
	fallback := "vi"
	if runtime.GOOS == "windows" {
		fallback = "notepad"
	}
	setting := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), fallback)
	words := []string{setting}
	if _, err := exec.LookPath(setting); err != nil {
		if words, err = shell.Fields(setting, nil); err != nil || len(words) == 0 {
			return nil, fmt.Errorf("cannot read the editor %q; set EDITOR to a program and its flags", setting)
		}
	}
	cmd := exec.Command(words[0], append(words[1:], place(words[0], path, line)...)...)
	if cmd.Err != nil {
		return nil, fmt.Errorf("the editor %q is not installed; set EDITOR to one that is", words[0])
	}
	cmd.Env = proc.Environ()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd, nil
}

// signalDelay allows for a signal that ended the editor and reaches copane a moment later.
const signalDelay = 200 * time.Millisecond

var editorUntil atomic.Int64 // Unix nanoseconds

// Lend marks the terminal as in use by the editor, until the returned function is called.
func Lend() (done func()) {
	editorUntil.Store(math.MaxInt64)
	return func() { editorUntil.Store(time.Now().Add(signalDelay).UnixNano()) }
}

// HasTerminal reports whether a Ctrl+C at the terminal is meant for the editor.
func HasTerminal() bool { return time.Now().UnixNano() < editorUntil.Load() }

// place returns the arguments that name a line, for the editors known to take one.
func place(program, path string, line int) []string {
	if line > 0 {
		number := strconv.Itoa(line)
		switch strings.TrimSuffix(filepath.Base(program), ".exe") {
		case "vi", "vim", "nvim", "nano", "emacs", "emacsclient", "micro", "kak", "joe", "mg", "gedit":
			return []string{"+" + number, path}
		case "code", "codium", "cursor":
			return []string{"--goto", path + ":" + number}
		case "hx", "subl", "zed":
			return []string{path + ":" + number}
		}
	}
	return []string{path}
}
