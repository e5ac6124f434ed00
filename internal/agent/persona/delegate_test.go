package persona

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/agent/definition"
	"github.com/copane/copane/session"
)

func TestASubAgentReportsItsLastReplyAndItsUsageCounts(t *testing.T) {
	r := newRig(t)
	r.define("helper", "model: {name: small}")
	r.Runner = func(model config.AgentModel) (session.Runner, error) {
		equal(t, model.Name, "small")
		return r, nil
	}
	r.script = []step{calls("read_file", `{"path":"a.txt"}`), says("The report.")}
	equal(t, r.call(r.persona("subagents: [helper]"), "run_subagent", task("helper")), "The report.")
	first := r.requests[0]
	has(t, first.Instructions, "Another agent gave you a task", "Be helper.")
	lacks(t, first.Instructions, "Be top.")
	equal(t, fmt.Sprint(len(first.Messages), " ", first.Messages[0].Text), "1 Do it.")
	equal(t, r.judged[1].Caller+" "+r.judged[1].Action, "helper read_file")
	r.mu.Lock()
	defer r.mu.Unlock()
	has(t, r.progress, "helper (calls: 0) thinking", "helper (calls: 1) read_file a.txt")
	if total := r.parent.Status().Total; total.Input != 200 || total.Output != 20 || r.parent.Len() > 0 {
		t.Errorf("the caller has %+v, and %d messages", total, r.parent.Len())
	}
}

func TestASubAgentHasNoMoreRightsThanAnyCallerAboveIt(t *testing.T) {
	r := newRig(t)
	r.function("shared", "command: [cat]")
	r.function("withheld", "command: [cat]")
	const everything = "managedFunctions: [shared, withheld]\nmcpServers: [git, mail]\n"
	r.define("middle", everything+"subagents: [bottom]")
	r.define("bottom", everything+"tools: [viewer, run, mcp-mail]")
	r.script = []step{calls("run_subagent", task("bottom"))}
	for _, a := range everyAction {
		r.script = append(r.script, calls("call", fmt.Sprintf(`{"surface":%q,"action":%q,"params":{}}`, a[0], a[1])))
	}
	r.script = append(r.script, says("Bottom is done."), says("Middle is done."))
	p := r.persona("tools: [read_file, mcp-git.log]\nmcpServers: [git]\n" +
		"managedFunctions: [shared]\nsubagents: [middle]")
	equal(t, r.call(p, "run_subagent", task("middle")), "Middle is done.")
	equal(t, r.ran, "[read_file log]")
	equal(t, toolNames(r.requests[1].Tools), "call_function_shared read_file")
	has(t, r.requests[1].Instructions, "withheld is unavailable (not_held_by_caller)", "mail is unavailable (not_held")
	has(t, r.call(p, "run_subagent", task("bottom")), "error: ", "middle")
}

func TestASubAgentsCallsAreJudgedUnderItsCallersIdentity(t *testing.T) {
	r := newRig(t)
	r.define("helper", "")
	r.Session.Caller, r.denied = "flow", "run_command"
	r.script = []step{calls("run_command", `{}`), says("It was refused.")}
	gate := r.persona("subagents: [helper]").Gate
	request, err := gate.RequestFor("run_subagent", []byte(task("helper")))
	must(t, err)
	request.Caller, request.Identity = "flow", "the flow's"
	gate.Do(t.Context(), request)
	equal(t, fmt.Sprint(r.judged[1].Caller, ", ", r.judged[1].Identity, ", ", r.ran), "flow › helper, the flow's, []")
}

func TestASubAgentRunsCommandsUnaskedOnlyIfEveryCallerDoes(t *testing.T) {
	free, asks := &config.Sandbox{AutoApprove: true}, &config.Sandbox{}
	for _, c := range []struct {
		chain []*config.Sandbox
		want  bool
	}{
		{[]*config.Sandbox{free, free, free}, true}, {[]*config.Sandbox{asks, free, free}, false},
		{[]*config.Sandbox{free, nil, free}, false}, {[]*config.Sandbox{free, asks}, false},
	} {
		var a *agent
		for _, box := range c.chain {
			a = &agent{Definition: &definition.Definition{Agent: &config.Agent{Sandbox: box}}, caller: a}
		}
		if a.autoApproves() != c.want {
			t.Errorf("%v: want %v", c.chain, c.want)
		}
	}
}

func TestAChainHoldsThreeSubAgents(t *testing.T) {
	r := newRig(t)
	deeper := calls("run_subagent", task("top"))
	r.script = []step{deeper, deeper, says("3"), says("2"), says("1")}
	equal(t, r.call(r.persona("tools: []\nsubagents: [top]"), "run_subagent", task("top")), "1")
	equal(t, toolNames(r.requests[1].Tools), "run_subagent")
	equal(t, toolNames(r.requests[2].Tools), "")
	has(t, r.requests[2].Instructions, "The subagent top is unavailable (too_deep).")
	equal(t, r.parent.Status().Total.Input, "500")
}

func TestASubAgentThatDoesNotFinishIsAnError(t *testing.T) {
	r := newRig(t)
	r.define("helper", "")
	r.Session.MaxSteps = 2
	p, read := r.persona("subagents: [helper]"), calls("read_file", `{}`)
	r.script = []step{read}
	equal(t, r.call(p, "run_subagent", task("helper")), "error: the sub-agent failed: the script has run out")
	r.script = []step{read, read, read}
	has(t, r.call(p, "run_subagent", task("helper")), "error: the sub-agent ran out of steps")
	equal(t, r.parent.Status().Total.Input, "300")
	r.Runner = func(config.AgentModel) (session.Runner, error) { return nil, errors.New("no such model") }
	equal(t, r.call(p, "run_subagent", task("helper")), "error: no such model")
}

func TestStoppingTheCallerStopsTheSubAgent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.define("helper", "")
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		stopping := func(own context.Context, emit func(session.Delta)) (session.Reply, error) {
			stop()
			<-own.Done()
			return calls("run_command", `{}`)(own, emit)
		}
		r.script = []step{calls("read_file", `{}`), stopping}
		has(t, r.callIn(ctx, r.persona("subagents: [helper]"), "run_subagent", task("helper")), "error: Stopped")
		synctest.Wait()
		equal(t, strings.Join(r.ran, " "), "read_file")
	})
}
