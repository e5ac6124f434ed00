//go:build unix

package e2e

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/copane/copane/internal/dev/testkit"
)

// family starts children that are hard to end. Each holds the pipe "held" open, and the last says so there.
const family = `exec 3>held
(trap '' TERM HUP; sleep 999 & wait) &
(env -i sleep 999 &)
set -m; sleep 999 &
set +m
if command -v setsid >/dev/null; then setsid sh -c 'echo up >&3; sleep 999' & else echo up >&3; fi
sleep 999
`

// killedWithAll kills copane once the family is up, and waits until none of that holds the pipe.
func (s *scene) killedWithAll(ready func(), args ...string) {
	s.t.Helper()
	s.user.WriteFile("family.sh", family)
	if err := syscall.Mkfifo(s.user.Path("held"), 0o600); err != nil {
		s.t.Fatal(err)
	}
	up, gone := make(chan struct{}), make(chan struct{})
	go func() {
		if held, err := os.Open(s.user.Path("held")); err == nil {
			defer held.Close()
			_, _ = io.ReadFull(held, make([]byte, len("up\n")))
			close(up)
			_, _ = io.Copy(io.Discard, held)
			close(gone)
		}
	}()
	await := func(event chan struct{}, failure string) {
		select {
		case <-event:
		case <-time.After(time.Minute):
			s.t.Fatal(failure)
		}
	}
	copane := s.user.Spawn("", args...)
	await(up, "the job did not start")
	if ready != nil {
		ready()
	}
	copane.Signal(syscall.SIGKILL)
	await(gone, "a process outlived copane")
}

func TestNoJobOutlivesAKill(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("there is no bash")
	}
	const config = "~/.config/copane/config.yaml"
	command := func(args string, flags ...string) func(*scene) {
		return func(s *scene) {
			s.model.Reply(testkit.Call("run_command", args))
			s.model.Reply(s.model.Hold())
			s.killedWithAll(nil, s.model.Flags(append(flags, "-p", "go", "--approve", "all")...)...)
		}
	}
	for name, run := range map[string]func(*scene){
		"command":    command(`{"command":"bash family.sh"}`),
		"background": command(`{"command":"bash family.sh","background":true}`),
		"left behind": func(s *scene) {
			s.user.WriteFile("quiet.sh", "exec 3>held; sleep 999 >/dev/null 2>&1 & echo up >&3")
			s.model.Reply(call("run_command", "command", "bash quiet.sh"))
			s.model.Reply(s.model.Hold())
			s.killedWithAll(func() { s.model.Request(2) }, s.model.Flags("-p", "go", "--approve", "all")...)
		},
		"function": func(s *scene) {
			s.user.WriteFile("~/.config/copane/functions/slow.yaml", fmt.Sprintf(
				"description: Slow.\ncommand: [bash, -c, 'cd %q; bash family.sh']\ninputSchema: {type: object}\noutputSchema: {}\n", s.user.Dir))
			s.user.WriteFile("~/.config/copane/agents/a.yaml", "name: A\nsystemPrompt: Go.\nmanagedFunctions: [slow]\n")
			s.user.WriteFile(config, "grants: {me: [slow]}\n")
			s.model.Reply(call("call_function_slow"))
			s.killedWithAll(nil, s.model.Flags("-p", "go", "--agent", "a", "--as", "me")...)
		},
		"workflow": func(s *scene) {
			s.user.WriteFile("w.star", "meta = {'name': 'w', 'description': 'd'}\ndef run(ctx, args):\n  ctx.exec('bash family.sh')\n")
			s.killedWithAll(nil, "workflow", "run", "w.star", "--approve", "all")
		},
		"MCP server": func(s *scene) {
			s.user.WriteFile(config, fmt.Sprintf("mcpServers: {m: {command: bash, args: [family.sh], cwd: %q}}\n", s.user.Dir))
			s.killedWithAll(nil, s.model.Flags("-p", "go")...)
		},
		"ACP agent": func(s *scene) { s.killedWithAll(nil, "--acp", "bash family.sh", "-p", "go") },
	} {
		t.Run(name, func(t *testing.T) { run(newScene(t)) })
	}
	t.Run("sandboxed", func(t *testing.T) { command(`{"command":"bash family.sh"}`, "--sandbox")(newSandboxScene(t)) })
}
