package acp

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/copane/copane/internal/sys/proc"
)

const (
	logBytes = 2000
	logLines = 12
	// drainTimeout is how long the output of an agent that has exited is awaited: its children may hold it open.
	drainTimeout = 300 * time.Millisecond
)

// A process is a started agent.
type process struct {
	*proc.Child
	log  *proc.Tail // what it says outside the protocol
	keys []string   // those that it was given, which must not reach the transcript
}

func spawn(command, dir string, keys []string) (_ *process, err error) {
	p := &process{log: &proc.Tail{Limit: logBytes, Separators: " \n"}}
	cmd := proc.Shell(context.Background(), command)
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = dir, p.log, drainTimeout
	for _, name := range keys {
		if value := os.Getenv(name); value != "" && !strings.HasPrefix(strings.ToUpper(name), "COPANE_") {
			cmd.Env, p.keys = append(cmd.Env, name+"="+value), append(p.keys, value)
		}
	}
	p.Child, err = proc.Spawn(cmd)
	return p, err
}

func (p *process) lastLines() string {
	lines := strings.Split(strings.TrimSpace(p.maskKeys(p.log.String())), "\n")
	return strings.Join(lines[max(len(lines)-logLines, 0):], "\n")
}

func (p *process) maskKeys(text string) string {
	for _, key := range p.keys {
		text = strings.ReplaceAll(text, key, "[key]")
	}
	return text
}
