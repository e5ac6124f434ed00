//go:build unix

package app

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"testing"

	"github.com/copane/copane/internal/workflow"
	"github.com/copane/copane/session"
)

const (
	benchAgents = 50
	benchDeltas = 200
	benchWord   = "word "
)

// A crowdModel answers no agent until all have asked. Each reads a
// file, and then gets a streamed reply.
type crowdModel struct{ asked *sync.WaitGroup }

func (c crowdModel) Run(_ context.Context, request session.Request, emit func(session.Delta)) (session.Reply, error) {
	if len(request.Messages) == 1 {
		c.asked.Done()
		c.asked.Wait()
		read := session.ToolCall{ID: "1", Name: "read_file", Args: []byte(`{"path":"crowd.star"}`)}
		return session.Reply{ToolCalls: []session.ToolCall{read}}, nil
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
	source := fmt.Sprintf(`meta = {"name": "crowd", "description": "Many agents at once"}
def run(ctx, args):
    ask = lambda i: ctx.agent("a" + str(i)).run("Read it").value.count("word")
    return ctx.stage("all", lambda: set(ctx.parallel(range(%d), ask)), result = {})
`, benchAgents)
	var asked sync.WaitGroup
	r := newRig(b, unattended, func(c *Config) { c.Runner = crowdModel{&asked} })
	r.file("crowd.star", source)
	c, request := r.open(ChatOptions{}), workflow.Request{Script: must(workflow.Find(r.dir, "crowd.star")), Dir: r.dir}

	b.ReportAllocs()
	for b.Loop() {
		asked.Add(benchAgents)
		host := c.WorkflowHost("crowd", func() {})
		run := must(c.Project.Engine().Start(b.Context(), request, workflow.Options{Host: host}))
		ended := run.Wait()
		if string(ended.Value) != fmt.Sprintf("[%d]", benchDeltas) || len(ended.Agents) != benchAgents {
			b.Fatalf("%s with %s and %d agents: %s %s",
				ended.Status, ended.Value, len(ended.Agents), ended.Reason, ended.Hint)
		}
		host.Close()
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.Sys)/(1<<20), "peak-MB") // all that the runtime has ever mapped
}
