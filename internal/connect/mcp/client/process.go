package client

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/sys/fspath"
	"github.com/copane/copane/internal/sys/proc"
	"github.com/copane/copane/internal/text/truncate"
)

const (
	logBytes      = 8 << 10
	lastLineChars = 200
)

// A process is a server that speaks on its stdin and stdout.
type process struct {
	*proc.Child
	messages *io.PipeReader
	log      *proc.Tail
	mask     *strings.Replacer
}

// start runs the command in home, or its own cwd, so that no file of the project can stand in for it.
func (l *link) start() (*process, error) {
	s, home := l.expanded, l.options.Home
	name := s.Command
	if filepath.Base(name) != name {
		name = fspath.From(home, fspath.ExpandHome(name))
	}
	cmd := proc.Command(l.ctx, name, s.Args...)
	cmd.Dir = fspath.From(home, fspath.ExpandHome(s.Cwd))
	if !fspath.IsDir(cmd.Dir) {
		return nil, fmt.Errorf("its cwd %s is not a folder", cmd.Dir)
	}
	cmd.Env = append(cmd.Env, "PWD="+cmd.Dir)
	for name, value := range s.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	log := &proc.Tail{Limit: logBytes, Separators: "\n", Changed: l.showLog}
	cmd.Stderr, cmd.WaitDelay = log, proc.Grace
	child, err := proc.Spawn(cmd)
	switch {
	case errors.Is(err, exec.ErrDot):
		return nil, fmt.Errorf("%s was found only through a relative entry of PATH; give its full path", name)
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("there is no program %s; install it, or give its full path as command and the other words as args", name)
	case err != nil:
		return nil, err
	}
	messages, pass := io.Pipe()
	crash.Go(func() {
		pass.CloseWithError(splitOutput(child.Output, pass, log))
		child.Output.Close()
	})
	crash.Go(func() {
		<-child.Exited
		crash.After(closeTimeout, func() { child.Output.Close() }) // a descendant may hold the output open
	})
	return &process{child, messages, log, l.mask}, nil
}

// showLog shows only whole lines, as half a secret cannot be masked.
func (l *link) showLog(text string) {
	if end := strings.LastIndexByte(text, '\n'); end >= 0 {
		l.app.SetLog(l.mask.Replace(text[:end]))
	}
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
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return errTooLong
	case !errors.Is(err, os.ErrClosed):
		return err
	}
	return nil
}

// explain prefers the exit, if one follows at once, to the broken pipe that it caused.
func (p *process) explain(err error) error {
	if !channel.WaitFor(p.Exited, closeTimeout) {
		return err
	}
	if p.Cmd.ProcessState.Success() && !errors.Is(err, mcp.ErrConnectionClosed) && !errors.Is(err, io.EOF) {
		return err // it exited because its stdin was closed
	}
	if last := p.lastLine(); last != "" {
		return fmt.Errorf("it ended (%v): %s", p.Cmd.ProcessState, last)
	}
	return fmt.Errorf("it ended (%v)", p.Cmd.ProcessState)
}

// lastLine prefers the last that names an error, as a stack trace often follows that.
func (p *process) lastLine() (last string) {
	named := false
	for line := range strings.Lines(p.mask.Replace(p.log.String())) {
		names := strings.Contains(strings.ToLower(line), "error:")
		if line = strings.TrimSpace(line); line != "" && (names || !named) {
			last, named = line, names
		}
	}
	last, _ = truncate.Runes(last, lastLineChars)
	return last
}

func (p *process) end() {
	_ = p.messages.Close()
	p.End()
}
