package acp

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/sys/proc"
)

const (
	logBytes = 2000
	logLines = 12
	// lastWordsTime is how long the output of an agent that has exited is awaited: its children may hold it open.
	lastWordsTime = 300 * time.Millisecond
)

// A process is a started agent and its pipes.
type process struct {
	cmd           *exec.Cmd
	input, output *os.File
	log           *tail
	exited        chan struct{}
	// end returns once the agent and all that it started are gone.
	end func()
}

func spawn(command, dir string, keys []string) (*process, error) {
	stdin, input, inErr := os.Pipe()
	output, stdout, outErr := os.Pipe()
	defer stdin.Close()
	defer stdout.Close()
	p := &process{cmd: proc.Shell(context.Background(), command), input: input, output: output, log: &tail{}, exited: make(chan struct{})}
	p.cmd.Dir, p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = dir, stdin, stdout, p.log, lastWordsTime
	for _, name := range keys {
		if value := os.Getenv(name); value != "" && !strings.HasPrefix(strings.ToUpper(name), "COPANE_") {
			p.cmd.Env, p.log.hidden = append(p.cmd.Env, name+"="+value), append(p.log.hidden, value)
		}
	}
	err := errors.Join(inErr, outErr)
	if err == nil {
		err = proc.Start(p.cmd)
	}
	if err != nil {
		input.Close()
		output.Close()
		return nil, err
	}
	p.end = sync.OnceFunc(func() {
		input.Close()
		proc.End(p.cmd)
		<-p.exited
		output.Close()
	})
	crash.Go(func() {
		_ = proc.Wait(p.cmd) // ProcessState has the outcome
		close(p.exited)
	})
	return p, nil
}

// A tail keeps the end of what an agent says outside the protocol.
type tail struct {
	hidden []string // the keys that it was given, which must not reach the transcript

	mu   sync.Mutex
	data []byte
	cut  bool
}

func (t *tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.data = append(t.data, data...); len(t.data) > logBytes {
		t.data, t.cut = slices.Clone(t.data[len(t.data)-logBytes:]), true
	}
	return len(data), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := string(t.data)
	if t.cut { // what is left of the first word may be the end of a key
		text = text[strings.IndexAny(text+"\n", " \n"):]
	}
	lines := strings.Split(strings.TrimSpace(t.mask(text)), "\n")
	return strings.Join(lines[max(len(lines)-logLines, 0):], "\n")
}

func (t *tail) mask(text string) string {
	for _, key := range t.hidden {
		text = strings.ReplaceAll(text, key, "[key]")
	}
	return text
}
