package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/workflow"
	"github.com/copane/copane/session"
)

const (
	benchAgents = 50
	benchDeltas = 200
	benchWord   = "word "
)

// A chorus is a model that answers no agent until all have asked. Each reads a
// file, and then gets a streamed reply.
type chorus struct{ asked *sync.WaitGroup }

func (c chorus) Run(_ context.Context, request session.Request, emit func(session.Delta)) (session.Reply, error) {
	if len(request.Messages) == 1 {
		c.asked.Done()
		c.asked.Wait()
		return session.Reply{ToolCalls: []session.ToolCall{{ID: "1", Name: "read_file", Args: []byte(`{"path":"crowd.star"}`)}}}, nil
	}
	if result := request.Messages[len(request.Messages)-1].ToolResults[0]; result.Error != "" {
		return session.Reply{}, errors.New(result.Error)
	}
	for range benchDeltas {
		emit(session.Delta{Text: benchWord})
	}
	return session.Reply{}, nil
}

// BenchmarkWorkflowOf50Agents covers the engine, the sessions, the gate and the
// store. It has no screen and no HTTP.
func BenchmarkWorkflowOf50Agents(b *testing.B) {
	dir := b.TempDir()
	source := fmt.Sprintf(`meta = {"name": "crowd", "description": "Many agents at once"}
def run(ctx, args):
    ask = lambda i: ctx.agent("a" + str(i)).run("Read it").value.count("word")
    return ctx.stage("all", lambda: set(ctx.parallel(range(%d), ask)), result = {})
`, benchAgents)
	b.Setenv("XDG_CONFIG_HOME", b.TempDir())
	b.Setenv("XDG_DATA_HOME", b.TempDir())
	f := flags{headless: true, baseURL: "http://model.invalid/v1", model: "scripted"}
	s, err := loadSetup(f)
	must(b, errors.Join(err, os.WriteFile(filepath.Join(dir, "crowd.star"), []byte(source), 0o600)))
	script, err := workflow.Find(dir, "crowd.star")
	must(b, err)
	a, err := openApp(dir, s, f)
	must(b, err)
	defer func() { must(b, a.close()) }()

	b.ReportAllocs()
	for b.Loop() {
		var asked sync.WaitGroup
		asked.Add(benchAgents)
		host := a.workflows.Host("crowd", func() {}).(*workflowHost)
		host.runners[config.AgentModel{}] = chorus{&asked}
		run, err := a.workflows.Engine().Start(b.Context(), workflow.Request{Script: script, Dir: dir}, workflow.Options{Host: host})
		must(b, err)
		if ended := run.Wait(); string(ended.Value) != fmt.Sprintf("[%d]", benchDeltas) || len(ended.Agents) != benchAgents {
			b.Fatalf("%s with %s and %d agents: %s %s", ended.Status, ended.Value, len(ended.Agents), ended.Reason, ended.Hint)
		}
		host.Close()
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.Sys)/(1<<20), "peak-MB") // all that the runtime has ever mapped
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
