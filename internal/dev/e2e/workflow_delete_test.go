//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
)

func TestADeletedRunTakesTheAgentsOfEveryAttemptAlong(t *testing.T) {
	s := newScene(t)
	s.script("ask", "\n    return ctx.agent('a').run('Say').value.upper()")
	s.model.Reply(testkit.Text("zqsecret"))
	s.script("stops", "\n    ctx.agent('a').run('Say')\n    ctx.stop('no')")
	s.flow(3, "run", "stops", "--id", "old")
	s.model.Reply(testkit.Text("zqsecret again"))
	s.flow(3, "continue", "old")
	hold := s.model.Hold()
	s.model.Reply(hold, testkit.Text("kept"))
	job := s.user.Spawn("", append([]string{"workflow", "run", "ask", "--id", "live"}, s.model.Flags()...)...)
	hold.WaitReached()

	s.has(s.flow(1, "delete", "-y", "old", "live").Stderr, "under way")
	s.has(s.flow(2, "delete", "-y", "old", "absent").Stderr, "no run")
	s.has(s.flow(2, "delete", "old").Stderr, "--yes")
	s.has(s.flow(0, "prune", "-y").Stderr, "nothing to prune")
	hold.Release()
	s.has(job.Wait().Stdout, "KEPT")
	s.has(s.flow(0, "prune", "-y", "--keep", "1").Stderr, "deleted 1 run")
	s.flow(2, "show", "old")
	listed := s.user.Run("", "sessions").Stdout
	s.has(listed, "ask/a")
	s.lacks(listed, "stops/a")
	files, _ := filepath.Glob(s.user.Path(databasePath) + "*")
	for _, file := range files {
		if data, _ := os.ReadFile(file); strings.Contains(string(data), "zqsecret") {
			t.Errorf("%s still holds the text", file)
		}
	}
	s.flow(0, "delete", "-y", "LIVE", "live")
	s.has(s.flow(0, "list").Stderr, "no runs")
}
