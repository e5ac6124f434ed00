package workflow

import (
	"encoding/json"
	"time"

	"github.com/copane/copane/session"
)

// A Status is the state of a run, a stage or an agent.
type Status string

// A run is Running, or has ended in one of the next six ways. A stage is
// Running, Succeeded, Failed, Stopped or Interrupted. An agent is Running,
// Idle, Waiting, or how its last turn ended.
const (
	Running     Status = "running"
	Completed   Status = "completed"
	Failed      Status = "failed"
	TimedOut    Status = "timed-out"
	Stopped     Status = "stopped"
	Cancelled   Status = "cancelled"
	Interrupted Status = "interrupted" // no ending, and no process
	Succeeded   Status = "succeeded"
	Idle        Status = "idle"
	Waiting     Status = "waiting" // for a reply
	Answered    Status = "answered"
	Unanswered  Status = "unanswered"
	Blocked     Status = "blocked"
)

// ExitCode is the exit code of a run that ended so. For Cancelled it is that
// of SIGINT; a caller that knows of another signal adds that to 128.
func (s Status) ExitCode() int {
	switch s {
	case Completed:
		return 0
	case Stopped:
		return 3
	case Cancelled:
		return 130
	default:
		return 1
	}
}

// A Snapshot is a run as of its latest attempt. Its text comes from scripts
// and models: clean it before it is drawn.
type Snapshot struct {
	ID       string          `json:"id"`
	Workflow string          `json:"workflow"`
	File     string          `json:"file"`
	Dir      string          `json:"cwd"`
	Args     json.RawMessage `json:"args"`
	Attempt  int             `json:"attempt"`
	Status   Status          `json:"status,omitempty"`
	Started  time.Time       `json:"started"`
	Deadline time.Time       `json:"deadline"`
	Ended    time.Time       `json:"ended,omitzero"`

	Value     json.RawMessage `json:"value,omitempty"`     // if Completed
	Stage     string          `json:"stage,omitempty"`     // where it ended unfinished
	Reason    string          `json:"reason,omitempty"`    // why, with file and line for a script error
	Backtrace string          `json:"backtrace,omitempty"` // several lines
	Hint      string          `json:"hint,omitempty"`
	Redo      string          `json:"redo,omitempty"` // the stage that a continue has to start from

	Stages   []StageState  `json:"stages,omitempty"`
	Agents   []AgentState  `json:"agents,omitempty"`
	Usage    session.Usage `json:"usage"` // of this attempt
	Progress []Progress    `json:"progress,omitempty"`
	Awaited  []Awaited     `json:"awaited,omitempty"`
	Messages []Message     `json:"messages,omitempty"` // the latest to the user
	Log      []string      `json:"log,omitempty"`      // the latest lines
}

// A StageState is a stage that the attempt has entered.
type StageState struct {
	Name    string          `json:"name"`
	Status  Status          `json:"status"`
	Reused  bool            `json:"reused,omitempty"`
	Attempt int             `json:"attempt"` // the one that ran it
	Started time.Time       `json:"started"`
	Ended   time.Time       `json:"ended,omitzero"`
	Summary string          `json:"summary,omitempty"`
	Reason  string          `json:"reason,omitempty"`
	Value   json.RawMessage `json:"value,omitempty"`
	Usage   session.Usage   `json:"usage"` // zero if reused
}

// An AgentState is an agent that the attempt has opened.
type AgentState struct {
	Key          string        `json:"key"`
	Model        string        `json:"model,omitempty"` // as the script named it
	Conversation string        `json:"conversation"`
	Stage        string        `json:"stage,omitempty"` // of its latest turn
	Label        string        `json:"label,omitempty"`
	Status       Status        `json:"status"`
	Reason       string        `json:"reason,omitempty"`
	Started      time.Time     `json:"started"`        // its latest turn
	Ended        time.Time     `json:"ended,omitzero"` // zero during it
	Usage        session.Usage `json:"usage"`
}

// Progress is labelled work that is under way. Only a ctx.parallel has a Total.
type Progress struct {
	Label string `json:"label"`
	Done  int    `json:"done"`
	Total int    `json:"total"`
}

// Awaited is a signal that the run takes now: one that the script waits for,
// the reply to an agent's question, or a message that the user may send.
type Awaited struct {
	Name     string          `json:"name"`
	Prompt   string          `json:"prompt,omitempty"`
	Schema   json.RawMessage `json:"schema,omitempty"`   // nil for plain text
	Optional bool            `json:"optional,omitempty"` // nothing waits for it
}

// A Message is from an agent to the user.
type Message struct {
	From    string `json:"from"`
	To      string `json:"to"`
	Purpose string `json:"purpose"`
	Text    string `json:"text"`
	Reply   string `json:"reply,omitempty"` // for a question, the signal that answers it
}

// ContinueCommand is the command that continues the run, or empty if it is running or completed.
func (s Snapshot) ContinueCommand() string {
	if s.Status == Running || s.Status == Completed {
		return ""
	}
	command := "copane workflow continue " + s.ID
	if s.Redo != "" {
		command += " --from-stage " + s.Redo
	}
	return command
}

// SignalCommand is the command that sends the run a signal, less the value.
func (s Snapshot) SignalCommand(name string) string {
	return "copane workflow signal " + s.ID + " " + name
}
