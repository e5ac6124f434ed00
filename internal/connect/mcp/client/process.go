package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/sys/proc"
)

// A process is a server that speaks on its stdin and stdout.
type process struct {
	cmd      *exec.Cmd
	stdin    io.WriteCloser
	messages *io.PipeReader
	log      *tail
	exited   chan struct{}
}

// start runs the command in home, or its own cwd, so that no file of the project can stand in for it.
func start(ctx context.Context, s config.MCPServer, home string, log *tail) (*process, error) {
	name := s.Command
	if filepath.Base(name) != name {
		name = resolvePath(home, name)
	}
	cmd := proc.Command(ctx, name, s.Args...)
	cmd.Dir = resolvePath(home, s.Cwd)
	if info, err := os.Stat(cmd.Dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("its cwd %s is not a folder", cmd.Dir)
	}
	cmd.Env = append(cmd.Env, "PWD="+cmd.Dir)
	for name, value := range s.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	p := &process{cmd: cmd, log: log, exited: make(chan struct{})}
	switch err := p.launch(); {
	case errors.Is(err, exec.ErrDot):
		return nil, fmt.Errorf("%s was found only through a relative entry of PATH; give its full path", name)
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("there is no program %s; install it, or give its full path as command and the other words as args", name)
	case err != nil:
		return nil, err
	}
	return p, nil
}

func resolvePath(home, path string) string {
	if rest, ok := strings.CutPrefix(path+"/", "~/"); ok {
		if user, err := os.UserHomeDir(); err == nil {
			return filepath.Join(user, rest)
		}
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(home, path)
}

func (p *process) launch() (err error) {
	if p.stdin, err = p.cmd.StdinPipe(); err != nil {
		return err
	}
	stdout, written := io.Pipe()
	// The delay ends the wait for a descendant that holds the output open.
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = written, p.log, proc.Grace
	if err := proc.Start(p.cmd); err != nil {
		return err
	}
	crash.Go(func() {
		_ = proc.Wait(p.cmd) // explain reads the outcome
		close(p.exited)
		_ = written.Close() // closing a pipe never fails
	})
	var messages *io.PipeWriter
	p.messages, messages = io.Pipe()
	crash.Go(func() {
		messages.CloseWithError(splitOutput(stdout, messages, p.log))
		_ = stdout.Close()
	})
	return nil
}

// splitOutput passes messages on. Many servers also print a banner, which goes to the log.
func splitOutput(stdout io.Reader, messages, log io.Writer) error {
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, maxMessage)
	for lines.Scan() {
		line, to := bytes.TrimSpace(lines.Bytes()), log
		if bytes.HasPrefix(line, []byte("{")) && bytes.Contains(line, []byte(`"jsonrpc"`)) && json.Valid(line) {
			to = messages
		}
		if _, err := to.Write(append(bytes.Clone(line), '\n')); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errTooLong
	}
	return lines.Err()
}

// explain prefers the exit, if one follows at once, to the broken pipe that it caused.
func (p *process) explain(err error) error {
	select {
	case <-p.exited:
	case <-time.After(closeTimeout):
		return err
	}
	if p.cmd.ProcessState.Success() && !errors.Is(err, mcp.ErrConnectionClosed) && !errors.Is(err, io.EOF) {
		return err // it exited because its stdin was closed
	}
	if last := p.log.lastLine(); last != "" {
		return fmt.Errorf("it ended (%v): %s", p.cmd.ProcessState, last)
	}
	return fmt.Errorf("it ended (%v)", p.cmd.ProcessState)
}

func (p *process) end() {
	p.stdin.Close()
	_ = p.messages.Close()
	proc.End(p.cmd)
}
