package surfaces

import (
	"encoding/json"
	"fmt"
)

// A Request asks for one action.
type Request struct {
	ID      string // a repeated id runs once; empty means that it never repeats
	Surface string
	Action  string
	Params  json.RawMessage
	TurnID  string // from [Gate.BeginTurn]; empty for a caller that has no turn of ours
	Caller  string // the label of who asks, when it is not the conversation's own agent
	// Identity selects the caller's rights. Never take it from what a peer sent.
	Identity Identity

	// Approval is a grant that the caller claims to hold; see [Gate.Grant].
	Approval *Approval
	// Sees, if set, says which surfaces the caller may know of. To this request,
	// and to the "describe" and "read" that it may be, the others are not mounted.
	Sees func(surfaceID string) bool
	// OnProgress hears what the handler reports until the request is answered.
	OnProgress func(Progress)
}

// An Approval names a grant and the params that it was given for.
type Approval struct {
	ID       string `json:"approvalId"`
	ArgsHash string `json:"argsHash"`
}

// Progress is how far a running action has come. It is no part of the result.
type Progress struct {
	Message string `json:"message,omitempty"`
	Done    int    `json:"done,omitempty"`
	Total   int    `json:"total,omitempty"`
}

// A Result is the answer to a request.
type Result struct {
	Data    json.RawMessage // what the handler returned, which it may have beside an error
	Error   *Error          // nil on success
	Changes []Observed      // observations that differ from before the call
	Summary string          // one line for the user
	Note    string          // what the user changed or said when approving

	// Masked says that secrets were taken out of Data or Error.
	Masked bool
	// Revealed names the files whose secrets were left in; see [Verdict].
	Revealed []string

	// Started is false only if the handler was not and will not be called, so
	// that asking again cannot do the work twice.
	Started bool
	// Final is set when the work goes on. It delivers one more result.
	Final <-chan Result
	// Progress is set with Final. It holds the latest report of that work, and need not be read.
	Progress <-chan Progress
}

// Observed is the value of one observation. A nil value means that it is gone.
type Observed struct {
	Surface     string          `json:"surface"`
	Observation string          `json:"observation"`
	Value       json.RawMessage `json:"value,omitempty"`
	// Cut says that the value was shortened to fit, and "read" has the rest.
	Cut bool `json:"cut,omitempty"`
	// Masked says that secrets were taken out of the value.
	Masked bool `json:"masked,omitempty"`
}

// An Error is a failure with a code that programs can act on. A handler may
// return one, with any code.
type Error struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Error returns the message, without the code.
func (e *Error) Error() string { return e.Message }

func failure(code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// The codes of the errors that the gate itself gives.
const (
	CodeActionNotFound             = "ACTION_NOT_FOUND"
	CodeSurfaceNotMounted          = "SURFACE_NOT_MOUNTED"
	CodeInvalidParams              = "INVALID_PARAMS"
	CodeNotFound                   = "NOT_FOUND"
	CodeApprovalRequired           = "APPROVAL_REQUIRED"
	CodeDenied                     = "ACTION_DENIED"
	CodeExecution                  = "ACTION_EXECUTION_ERROR"
	CodeJobFailed                  = "JOB_FAILED"
	CodeTimeout                    = "TIMEOUT"
	CodeStopped                    = "copane:stopped"
	CodeAttachmentUnavailable      = "ATTACHMENT_UNAVAILABLE"
	CodeAttachmentsUnsupported     = "ATTACHMENTS_UNSUPPORTED"
	CodeAttachmentInputUnsupported = "ATTACHMENT_INPUT_UNSUPPORTED"
)

// A Tool is an action as a model is offered it.
type Tool struct {
	Name         string          `json:"name"`
	Description  string          `json:"description,omitempty"`
	Parameters   json.RawMessage `json:"parameters,omitempty"`
	NeedsConfirm bool            `json:"needsConfirm"` // by [Intent.NeedsApproval]
}

// An Intent is a valid call with its effect worked out: what a policy judges.
// Its fields come from the [Request], the [Action] and its [Plan].
type Intent struct {
	RequestID string
	Caller    string
	Identity  Identity
	Surface   string
	Action    string
	Title     string
	Effect    Effect
	Confirm   bool
	Params    json.RawMessage
	// DryRun says that nothing will run or ask on this verdict; see [Gate.DryRun].
	DryRun bool
	Proposal
}

// An Outcome is what a policy says of an intent. The zero value asks.
type Outcome int

// The outcomes, of which the user can overrule only Ask.
const (
	Ask Outcome = iota
	Allow
	Deny
)

// A Verdict is an outcome and its cause.
type Verdict struct {
	Outcome Outcome
	Reason  string // why it asks or denies
	// Rules would allow calls of this kind from now on. Empty if none can.
	Rules []string
	// Reveals names the files whose secrets the result may show, if the call runs.
	Reveals []string
	// Unchecked says that the verdict ignores the needs, which were only guessed.
	Unchecked bool
}

// A Card is an intent that waits for the user.
type Card struct {
	ID string // unique to this asking
	Intent
	Reason   string   // from the [Verdict]
	Rules    []string // from the [Verdict]
	Editable bool     // a decision may carry a revision
}

// A Decision is the user's answer to a card. The zero value declines.
type Decision struct {
	Approve bool
	// Revision is the text to use in place of the proposed one; see [Plan.Revise].
	Revision *string
	// Note tells the model why it was declined, or what was left out.
	Note string
}

// An Identity selects a caller's rights, such as its sandbox. The program gives it, and no caller
// can choose its own. A caller's name is only a label, which decides nothing.
//
// A request with neither is from [OwnAgent]. One with a label alone keeps the empty identity, so
// that a judge can refuse a caller whose identity was forgotten.
type Identity string

// A program may make up more identities.
const (
	// OwnAgent is the conversation's own agent, and its sub-agents.
	OwnAgent Identity = "own"
	// Peer is any other program, whatever it calls itself.
	Peer Identity = "peer"
)

func identify(identity Identity, label string) Identity {
	if identity == "" && label == "" {
		return OwnAgent
	}
	return identity
}
