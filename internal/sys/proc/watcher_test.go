//go:build unix

package proc

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestTheWatcherSparesAnIDThatWasReused(t *testing.T) {
	stranger, output := startLine(t.Context(), t, "echo up; sleep 999")
	defer End(stranger)
	_, _ = output.ReadString('\n')
	// To the watcher this is what a reused id looks like: its leader was reaped, and yet a process has it.
	watch(strings.NewReader(fmt.Sprintf(`{"session":%d} {"session":%[1]d,"over":true}`, stranger.Process.Pid)))
	if !Left(stranger) {
		t.Fatal("the watcher ended a process that only had the id of a job")
	}
	watch(strings.NewReader(fmt.Sprintf(`{"session":%d}`, stranger.Process.Pid)))
	if Left(stranger) {
		t.Error("the watcher left a job running")
	}
}

func TestTheWatcherRunsOnlyTheCleanupsThatStand(t *testing.T) {
	t.Chdir(t.TempDir())
	watch(strings.NewReader(`{"cleanup":["mkdir","a"]} {"cleanup":["mkdir","b"]} {"cleanup":["mkdir","a"],"over":true}`))
	if unix.Access("a", 0) == nil || unix.Access("b", 0) != nil {
		t.Error("want only b made")
	}
}

func TestAWatcherThatHasGoneIsReplaced(t *testing.T) {
	job := Shell(t.Context(), "sleep 999")
	exited, err := Start(job)
	if err != nil {
		t.Fatal(err)
	}
	_ = watcher.cmd.Process.Kill()
	_, _ = watcher.cmd.Process.Wait()
	if err := Run(Shell(t.Context(), "true")); err != nil {
		t.Fatal(err)
	}
	_ = watcher.pipe.Close() // as when copane is killed
	<-exited
	if !strings.Contains(job.ProcessState.String(), "terminated") {
		t.Errorf("the job ended with %v", job.ProcessState)
	}
}
