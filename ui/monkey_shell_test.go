//go:build unix

package ui

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// standInScript is the only program on the PATH, under the name of the shell. It
// records the line that it is given, and never evaluates it.
const standInScript = `#!/bin/sh
exec 8<"${0%/*}/hold" 9>"${0%/*}/ledger"
printf '%.80s\000' "$3" >&9
case $3 in
say*) printf '\033[31mred\033[2J \344\275\240\r\tover\n\377'; exit 3 ;;
flood*) i=0; while [ $i -lt 300 ]; do echo "line $i of a flood, which is long enough to be wrapped"; i=$((i+1)); done ;;
wait*) echo waiting; read -r _ <&8 & wait ;;
fork*) read -r _ <&8 & ;;
esac
`

// A standIn is the shell of a monkey's run. Its processes are real. Each holds
// the ledger open, so that pipe ends only once they are all gone.
type standIn struct {
	ledger *os.File // our own hold on it
	lines  chan []string
}

func newStandIn(t *testing.T) *standIn {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	hold, ledger := filepath.Join(dir, "hold"), filepath.Join(dir, "ledger")
	must(t, errors.Join(os.WriteFile(filepath.Join(dir, "bash"), []byte(standInScript), 0o755), syscall.Mkfifo(hold, 0o600), syscall.Mkfifo(ledger, 0o600)))
	open := func(path string, mode int) *os.File {
		file, err := os.OpenFile(path, mode, 0)
		must(t, err)
		t.Cleanup(func() { file.Close() })
		return file
	}
	s := &standIn{ledger: open(ledger, os.O_RDWR), lines: make(chan []string, 1)}
	reading := open(ledger, os.O_RDONLY)
	open(hold, os.O_RDWR) // closing it ends whatever has leaked
	go func() {
		all, _ := io.ReadAll(reading)
		s.lines <- strings.FieldsFunc(string(all), func(r rune) bool { return r == 0 })
	}()
	return s
}

// wait returns the start of each line that was run, once no process is left.
func (s *standIn) wait(timeout time.Duration) (lines []string, ended bool) {
	s.ledger.Close()
	select {
	case lines = <-s.lines:
		return lines, true
	case <-time.After(timeout):
		return nil, false
	}
}

// ledgerEntry is the start of a line, which the script records whether its printf counts bytes or characters.
func ledgerEntry(line string) string { return line[:min(len(line), 20)] }
