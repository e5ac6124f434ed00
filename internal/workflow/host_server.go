package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/copane/copane/internal/workflow/pipe"
	"github.com/copane/copane/session"
)

// A hostServer passes the calls of a script's process to the [Host], and keeps what they have opened.
type hostServer struct {
	host Host
	conn *pipe.Conn

	mu          sync.Mutex
	agents      map[string]Agent
	passed      map[string]int // the bytes of instructions and prompts that each open agent holds
	allPassed   int
	sandboxes   map[int]Sandbox
	lastSandbox int
}

func serveHost(conn *pipe.Conn, host Host) *hostServer {
	s := &hostServer{
		host: host, conn: conn, agents: map[string]Agent{}, passed: map[string]int{}, sandboxes: map[int]Sandbox{},
	}
	callOpenAgent.Handle(conn, s.openAgent)
	callTurn.Handle(conn, s.turn)
	handleNotice(conn, callCloseAgent, s.closeAgent)
	callOpenSandbox.Handle(conn, s.openSandbox)
	handleNotice(conn, callCloseSandbox, s.closeSandbox)
	callExec.Handle(conn, s.exec)
	callDecide.Handle(conn, host.Decide)
	return s
}

// pass counts text against maxPassedBytes, until the agent is closed.
func (s *hostServer) pass(key, text string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.allPassed+len(text) > maxPassedBytes {
		return fmt.Errorf("the open agents were given over %d MB: stop those that are done", maxPassedBytes>>20)
	}
	s.passed[key] += len(text)
	s.allPassed += len(text)
	return nil
}

func (s *hostServer) openAgent(ctx context.Context, opening openAgentRequest) (conversation string, err error) {
	spec := opening.Spec
	if spec.Sandbox, err = s.sandbox(opening.Sandbox); err != nil {
		return "", err
	}
	if err := s.pass(spec.Key, spec.Instructions); err != nil {
		return "", err
	}
	agent, err := s.host.OpenAgent(ctx, spec)
	if err != nil {
		return "", err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.agents[spec.Key] = agent
	return agent.Conversation(), nil
}

func (s *hostServer) agent(key string) Agent {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.agents[key]
}

func (s *hostServer) turn(ctx context.Context, request turnRequest) (reply turnReply, err error) {
	agent := s.agent(request.Agent)
	if agent == nil {
		return reply, errEnded
	}
	if err := s.pass(request.Agent, request.Turn.Prompt); err != nil {
		return reply, err
	}
	var ended atomic.Bool
	defer ended.Store(true)
	for i, tool := range request.Turn.Tools {
		request.Turn.Tools[i].Run = func(params json.RawMessage) (string, error) {
			if ended.Load() {
				return "", errNoTask()
			}
			return callTool.Call(context.WithoutCancel(ctx), s.conn, toolUse{request.Agent, tool.Name, params})
		}
	}
	reply.Text, err = agent.Turn(ctx, request.Turn)
	reply.Usage = agent.Usage()
	reply.Failure, _ = errors.AsType[*TurnError](err)
	return reply, err
}

func (s *hostServer) closeAgent(key string) {
	s.mu.Lock()
	agent := s.agents[key]
	s.allPassed -= s.passed[key]
	delete(s.agents, key)
	delete(s.passed, key)
	s.mu.Unlock()
	if agent != nil {
		agent.Close()
	}
}

// addUsage adds to a snapshot what the turns under way have used, which the script's process does not know yet.
func (s *hostServer) addUsage(snapshot *Snapshot) {
	for i, state := range snapshot.Agents {
		agent := s.agent(state.Key)
		if agent == nil {
			continue
		}
		now := agent.Usage()
		more := add(now, state.Usage, -1)
		if more == (session.Usage{}) {
			continue
		}
		snapshot.Agents[i].Usage, snapshot.Usage = now, add(snapshot.Usage, more, 1)
		if last := len(snapshot.Stages) - 1; last >= 0 && snapshot.Stages[last].Ended.IsZero() {
			snapshot.Stages[last].Usage = add(snapshot.Stages[last].Usage, more, 1)
		}
	}
}

func (s *hostServer) openSandbox(ctx context.Context, opening openSandboxRequest) (openedSandbox, error) {
	opening.Spec.Key = opening.Key
	box, err := s.host.OpenSandbox(ctx, opening.Spec)
	if err != nil {
		return openedSandbox{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastSandbox++
	s.sandboxes[s.lastSandbox] = box
	return openedSandbox{s.lastSandbox, box.Provider()}, nil
}

// sandbox is nil only for the number 0, so that nothing runs unconfined because its sandbox was closed.
func (s *hostServer) sandbox(number int) (Sandbox, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	box, open := s.sandboxes[number]
	if !open && number != 0 {
		return nil, errEnded
	}
	return box, nil
}

func (s *hostServer) closeSandbox(number int) {
	s.mu.Lock()
	box := s.sandboxes[number]
	delete(s.sandboxes, number)
	s.mu.Unlock()
	if box != nil {
		box.Close()
	}
}

func (s *hostServer) exec(ctx context.Context, request execRequest) (CommandResult, error) {
	box, err := s.sandbox(request.Sandbox)
	if err != nil {
		return CommandResult{}, err
	}
	return s.host.Exec(ctx, Command{request.Line, box})
}

// closeAll closes what is still open: the agents, and then their sandboxes.
func (s *hostServer) closeAll() {
	s.mu.Lock()
	keys, numbers := slices.Sorted(maps.Keys(s.agents)), slices.Sorted(maps.Keys(s.sandboxes))
	s.mu.Unlock()
	for _, key := range keys {
		s.closeAgent(key)
	}
	for _, number := range numbers {
		s.closeSandbox(number)
	}
}
