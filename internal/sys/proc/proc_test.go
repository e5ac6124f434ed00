//go:build unix

package proc

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestChildrenGetNoCredentials(t *testing.T) {
	for _, name := range []string{"COPANE_TOKEN", "OPENAI_API_KEY", "MY_MODEL_KEY"} {
		t.Setenv(name, "hidden-value")
	}
	t.Setenv("MY_MODEL_KEY_FILE", "kept-value")
	Withhold("MY_MODEL_KEY")
	out, err := Shell(t.Context(), "env").Output()
	if err != nil {
		t.Fatal(err)
	}
	if strings.Contains(string(out), "hidden-value") || !strings.Contains(string(out), "kept-value") {
		t.Error("the child's environment is not ours less the withheld names")
	}
}

func TestShellHasASessionOfItsOwn(t *testing.T) {
	cmd, output := startLine(t.Context(), t, "echo $$; sleep 999")
	defer End(cmd)
	line, _ := output.ReadString('\n')
	pid, _ := strconv.Atoi(strings.TrimSpace(line))
	if sid, err := unix.Getsid(pid); err != nil || sid != cmd.Process.Pid {
		t.Errorf("session %d, %v; want %d", sid, err, cmd.Process.Pid)
	}
}

func TestALineMayStartWithADash(t *testing.T) {
	out, err := Shell(t.Context(), "-x 2>/dev/null; echo ran").Output()
	if err != nil || string(out) != "ran\n" {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestCancellingEndsEveryDescendant(t *testing.T) {
	for name, line := range map[string]string{
		"ignores TERM":     `sh -c 'trap "" TERM; echo up; sleep 999'; echo never`,
		"in background":    `sleep 999 & echo up; wait`,
		"in its own group": `set -m; sleep 999 & echo up; wait`,
		"stopped":          `sleep 999 & kill -STOP $!; echo up; wait`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			_, output := startLine(ctx, t, line)
			if _, err := output.ReadString('\n'); err != nil {
				t.Fatal(err)
			}
			cancel()
			// The pipe closes only when the last process that holds it is gone.
			if _, err := io.ReadAll(output); err != nil {
				t.Errorf("a process is still running: %v", err)
			}
		})
	}
}

func TestAProcessMayCleanUpFirst(t *testing.T) {
	cmd, output := startLine(t.Context(), t, `trap 'echo tidied; exit' TERM; (echo up; exec sleep 999) & wait`)
	if _, err := output.ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	End(cmd)
	if rest, _ := io.ReadAll(output); !strings.Contains(string(rest), "tidied") {
		t.Errorf("output after End: %q", rest)
	}
}

func startLine(ctx context.Context, t *testing.T, line string) (*exec.Cmd, *bufio.Reader) {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	if err := r.SetReadDeadline(time.Now().Add(20 * time.Second)); err != nil {
		t.Fatal(err)
	}
	cmd := Shell(ctx, line)
	cmd.Stdout = w
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Wait()
		r.Close()
	})
	return cmd, bufio.NewReader(r)
}
