package run

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/copane/copane/internal/panes/panekit"
	"github.com/copane/copane/internal/safety/sandbox"
	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
)

const (
	defaultTimeout = 120 * time.Second
	// maxCommand is below what systems allow for one argument.
	maxCommand   = 100_000
	summaryWidth = 80
)

// Surface declares the pane's actions and what an agent sees of it.
func (r *Run) Surface() surfaces.Surface {
	return surfaces.Surface{
		ID: string(workspace.Run), Name: "Run", Description: "Shell commands and their output.",
		Actions: []surfaces.Action{{
			ID: "run_command", Title: "Run a command",
			Description: "Run " + shellLine(runtime.GOOS) + " in the workspace folder; returns exit status and output. " +
				"No stdin or terminal; cd does not carry over. " +
				"Use background for servers and watchers.",
			Input: json.RawMessage(`{"type":"object","properties":{"command":{"type":"string"},` +
				`"timeout_s":{"type":"number","minimum":0,"maximum":86400,"description":"default 120"},` +
				`"background":{"type":"boolean"}},"required":["command"]}`),
			Effect: surfaces.EffectJob, Confirm: true, Async: true, Tool: true, Plan: panekit.Typed(r.planRun),
		}, {
			ID: "stop_command", Title: "Stop a command",
			Description: "Stop a job, such as j1, and all it started.",
			Input:       json.RawMessage(`{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}`),
			Effect:      surfaces.EffectJob, Tool: true, Plan: panekit.Typed(r.planStop),
		}, {
			ID: "read_output", Title: "Show a command's output",
			Description: "Read a job's output: limit lines from line offset, or without offset the last ones.",
			Input: json.RawMessage(`{"type":"object","properties":{"id":{"type":"string"},` +
				`"offset":{"type":"integer","minimum":0},"limit":{"type":"integer","minimum":0}},"required":["id"]}`),
			Effect: surfaces.EffectView, Plan: panekit.Typed(r.planRead),
		}},
		Observations: []surfaces.Observation{{
			ID: "jobs", Description: "Recent commands, their status and last lines.", Value: r.observe,
		}, {
			ID: "sandbox", Description: "What confines commands and file tools.", Value: r.observeSandbox,
		}},
	}
}

// shellLine names the shell where it is not the one that a model assumes.
func shellLine(system string) string {
	if system == "windows" {
		return "a line of cmd.exe on Windows (not bash or PowerShell syntax)"
	}
	return "a shell line"
}

type runParams struct {
	Command    string  `json:"command"`
	Timeout    float64 `json:"timeout_s,omitempty"`
	Background bool    `json:"background,omitempty"`
}

func (p runParams) timeout(byUser bool) time.Duration {
	if p.Timeout == 0 && !p.Background && !byUser {
		return defaultTimeout
	}
	return time.Duration(p.Timeout * float64(time.Second))
}

func (r *Run) planRun(_ context.Context, call *surfaces.Call, params runParams) (surfaces.Plan, error) {
	switch {
	case strings.TrimSpace(params.Command) == "":
		return surfaces.Plan{}, errors.New("the command is empty; give a shell line")
	case strings.Contains(params.Command, "\x00"):
		return surfaces.Plan{}, errors.New("the command holds a NUL character, which no shell takes; remove it")
	case len(params.Command) > maxCommand:
		return surfaces.Plan{}, fmt.Errorf("the command is longer than the limit of %d bytes; write it to a file and run that", maxCommand)
	}
	box, err := r.boxFor(call)
	if err != nil {
		return surfaces.Plan{}, err
	}
	return surfaces.Plan{
		Proposal: surfaces.Proposal{
			Summary: oneLine(params.Command, summaryWidth),
			Needs:   []surfaces.Need{{Access: surfaces.AccessRun, Target: params.Command}},
			Text:    params.Command, Dir: r.dirFor(box), Sandbox: box.String(),
		},
		Run: func(ctx context.Context, call *surfaces.Call) (any, error) {
			return r.runCommand(ctx, call, params, box)
		},
		Revise: func(text string) (json.RawMessage, error) {
			return json.Marshal(runParams{strings.TrimRight(text, "\r\n"), params.Timeout, params.Background})
		},
	}, nil
}

func (r *Run) runCommand(ctx context.Context, call *surfaces.Call, params runParams, box *sandbox.Sandbox) (any, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if now, err := r.boxFor(call); err != nil {
		return nil, err
	} else if now != box {
		return nil, errSandboxChanged
	}
	j, err := r.start(params.Command, call.ByUser, params.timeout(call.ByUser), box)
	if err != nil {
		return nil, err
	}
	r.present(j, call.ByUser)
	preface := ""
	if call.Revised {
		preface = "The user changed the command. What ran:\n" + params.Command + "\n\n"
	}
	wait := func(ctx context.Context, call *surfaces.Call) (any, error) {
		state := r.wait(ctx, j)
		capture(ctx, state, j.log.snapshot(), call.Mask)
		call.Summarize(oneLine(j.Command, summaryWidth) + " · " + state.Status() + " · " + state.Duration())
		return preface + report(state, j.log.snapshot(), call.Mask) + sandboxNote(box, state), failure(state)
	}
	if !params.Background && !call.ByUser {
		return wait(ctx, call)
	}
	call.Summarize(oneLine(j.Command, summaryWidth) + " · " + j.ID)
	return &surfaces.Pending{
		Data: fmt.Sprintf("%sStarted as job %s. You are told when it ends. For its output so far: %s", preface, j.ID, readCall(j.ID, 0)),
		Wait: wait,
	}, nil
}

// wait returns how a job ended. If ctx ends first, the job counts as stopped
// at once, while the killing goes on.
func (r *Run) wait(ctx context.Context, j *job) Job {
	if !channel.Wait(ctx, j.done) {
		j.stop()
	}
	state := j.state()
	if state.State == Running {
		state.State, state.Took = Stopped, time.Since(state.Started)
	}
	return state
}

func failure(j Job) error {
	switch {
	case j.Succeeded():
		return nil
	case j.State == TimedOut:
		return &surfaces.Error{Code: surfaces.CodeTimeout, Message: "the command timed out and was killed; if it needs longer, raise timeout_s or set background"}
	case j.State == Stopped:
		return &surfaces.Error{Code: surfaces.CodeStopped, Message: "the command was stopped before it finished"}
	}
	return &surfaces.Error{Code: surfaces.CodeJobFailed, Message: fmt.Sprintf("the command exited with status %d", j.Exit)}
}

type jobParams struct {
	ID     string `json:"id"`
	Offset int    `json:"offset"`
	Limit  int    `json:"limit"`
}

func (r *Run) planStop(_ context.Context, _ *surfaces.Call, params jobParams) (surfaces.Plan, error) {
	j, err := r.find(params.ID)
	if err != nil {
		return surfaces.Plan{}, err
	}
	proposal := surfaces.Proposal{Summary: j.ID + " " + oneLine(j.Command, summaryWidth)}
	alive := j.state().Alive()
	if j.ByUser && alive {
		// To the policy this is a kill like any other that the agent might run.
		proposal.Needs = []surfaces.Need{{Access: surfaces.AccessRun, Target: "kill %" + j.ID}}
		proposal.Text = "Stop the command that you started:\n" + j.Command
	}
	return surfaces.Plan{Proposal: proposal, Run: func(ctx context.Context, call *surfaces.Call) (any, error) {
		if !alive {
			return fmt.Sprintf("Job %s had already ended: %s.", j.ID, j.state().Status()), nil
		}
		j.stop()
		if !call.ByUser {
			r.present(j, false)
		}
		if !channel.Wait(ctx, j.gone) {
			return nil, ctx.Err()
		}
		return fmt.Sprintf("Stopped job %s.", j.ID), nil
	}}, nil
}

func (r *Run) planRead(_ context.Context, _ *surfaces.Call, params jobParams) (surfaces.Plan, error) {
	j, err := r.find(params.ID)
	if err != nil {
		return surfaces.Plan{}, err
	}
	proposal := surfaces.Proposal{Summary: j.ID + " " + oneLine(j.Command, summaryWidth)}
	if proposal.Needs = j.needsToRead(); len(proposal.Needs) > 0 {
		proposal.Text = "Read the output of your command:\n" + j.Command
	}
	return surfaces.Plan{Proposal: proposal, Run: func(_ context.Context, call *surfaces.Call) (any, error) {
		r.present(j, call.ByUser)
		return page(j.state(), j.log.snapshot(), params.Offset, params.Limit, call.Mask)
	}}, nil
}

// needsToRead is what the agent would have needed to get the output of a
// user's command by itself, as far as that may hold secrets.
func (j *job) needsToRead() (needs []surfaces.Need) {
	if !j.ByUser {
		return nil
	}
	for _, file := range j.guarded {
		needs = append(needs, surfaces.Need{Access: surfaces.AccessRead, Target: file})
	}
	if environmentRead().MatchString(j.Command) {
		needs = append(needs, surfaces.Need{Access: surfaces.AccessRun, Target: "env"})
	}
	return needs
}
