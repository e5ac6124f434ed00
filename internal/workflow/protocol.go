package workflow

import (
	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/internal/workflow/pipe"
	"github.com/copane/copane/session"
)

// What copane asks of a script's process.
const (
	callCheck pipe.Method[scriptText, Meta]       = "check"
	callRun   pipe.Method[startRequest, Snapshot] = "run"
	callTool  pipe.Method[toolUse, string]        = "tool"
)

// What that process asks of the run's record.
const (
	callAdmit      pipe.Method[scriptText, none]        = "admit"
	callAnnounce   pipe.Method[string, none]            = "announce"
	callShow       pipe.Method[Snapshot, none]          = "show"
	callSave       pipe.Method[Snapshot, none]          = "save"
	callRecord     pipe.Method[recordRequest, none]     = "record"
	callForget     pipe.Method[[]string, none]          = "forget"
	callSignals    pipe.Method[none, []store.RunSignal] = "signals"
	callDropSignal pipe.Method[store.RunSignal, none]   = "drop signal"
	callSignalFile pipe.Method[none, []byte]            = "signal file"
)

// What it asks of the [Host]. An agent goes by its key, and a sandbox by a number from 1.
const (
	callOpenAgent    pipe.Method[openAgentRequest, string]          = "open agent"
	callTurn         pipe.Method[turnRequest, turnReply]            = "turn"
	callCloseAgent   pipe.Method[string, none]                      = "close agent"
	callOpenSandbox  pipe.Method[openSandboxRequest, openedSandbox] = "open sandbox"
	callCloseSandbox pipe.Method[int, none]                         = "close sandbox"
	callExec         pipe.Method[execRequest, CommandResult]        = "exec"
	callDecide       pipe.Method[Decision, Verdict]                 = "decide"
)

type none struct{}

// A scriptText holds bytes, as a string in JSON cannot hold every file name.
type scriptText struct{ Path, Source []byte }

func (s *Script) text() scriptText { return scriptText{[]byte(s.Path), []byte(s.Source)} }

// startRequest starts an attempt with the script that was checked.
type startRequest struct {
	State, Previous Snapshot
	Dir             []byte
	Results         map[string]result
	Cancelled       bool
}

type recordRequest struct {
	Key    string
	Result result
	From   *store.RunSignal
}

type openAgentRequest struct {
	Spec    AgentSpec // without its sandbox
	Sandbox int
}

type turnRequest struct {
	Agent string
	Turn  Turn
}

type turnReply struct {
	Text    string
	Usage   session.Usage // the agent's total
	Failure *TurnError
}

type toolUse struct {
	Agent, Name string
	Params      []byte
}

type openSandboxRequest struct {
	Key  string
	Spec SandboxSpec
}

type openedSandbox struct {
	Number   int
	Provider string
}

type execRequest struct {
	Line    string
	Sandbox int
}
