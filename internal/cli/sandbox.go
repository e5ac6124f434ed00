package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/app/backend"
	"github.com/copane/copane/internal/cli/doctor"
	"github.com/copane/copane/internal/connect/mcp/server"
	"github.com/copane/copane/internal/safety/sandbox"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/sys/proc"
	"github.com/copane/copane/internal/text/suggest"
	"github.com/copane/copane/internal/workspace"
)

func (f *flags) declareSandbox(set *pflag.FlagSet) {
	set.StringVar(&f.sandbox, "sandbox", "", "confine the agent's commands and file tools; `HOW` is auto (commands run unasked), bubblewrap, srt, docker or off")
	set.Lookup("sandbox").NoOptDefVal = "on"
}

// sandbox lays the words of --sandbox, or else of its variable, over the setting.
func (o *overrides) sandbox(flag string, setting *config.Sandbox) *config.Sandbox {
	words := o.get("sandbox", flag)
	switch words {
	case "":
		return setting
	case "off", "false", "0":
		return nil
	}
	spec := *cmp.Or(setting, config.PlainSandbox())
	for word := range strings.SplitSeq(words, ",") {
		switch provider := config.SandboxProvider(word); word {
		case "on", "true", "1":
		case "auto":
			spec.AutoApprove = true
		case string(config.Bubblewrap), string(config.SRT), string(config.Docker):
			spec.Provider = provider
		default:

			if hint := suggest.Hint(word, sandboxWords()); word == "off" {
				o.faults = append(o.faults, errors.New("sandbox: off goes with no other word"))
			} else {
				o.faults = append(o.faults, fmt.Errorf("%q is not a value of sandbox; %s", word, hint))
			}
		}
	}
	return &spec
}

func (h home) sandboxHost(ws *workspace.Workspace, denied func(abs string) bool) sandbox.Host {
	return sandbox.Host{Dir: ws.Dir, Private: []string{h.config, h.data, server.UserPlace().Dir}, Denied: denied}
}

func (a *app) newSandboxes(ws *workspace.Workspace) *sandbox.Stack {
	return sandbox.NewStack(a.home.sandboxHost(ws, func(abs string) bool { return a.policy.Hidden(abs) }), func(box *sandbox.Sandbox) {
		a.desk.OfferFetch(box.Fetches())
		ws.Changed()
	})
}

// beginSandbox puts the user's own sandbox in force, for as long as the program runs.
func (a *app) beginSandbox() error {
	if _, err := a.confine(a.sandbox); err != nil {
		return usage(err)
	}
	servers := maps.Clone(a.settings.MCPServers)
	maps.DeleteFunc(servers, func(_ string, entry config.MCPServer) bool { return entry.Disabled })
	if a.sandbox != nil && len(servers) > 0 {
		a.conversation.remarks = append(a.conversation.remarks,
			"The sandbox does not confine your MCP servers: "+strings.Join(slices.Sorted(maps.Keys(servers)), ", ")+".")
	}
	return nil
}

// confine narrows what commands and file tools may reach, until release is
// called. It never widens a sandbox that is in force, and nil changes nothing.
// It tries a command, so it may take a second. An error means that the work must not go on.
func (a *app) confine(s *config.Sandbox) (release func(), err error) {
	if s == nil {
		return func() {}, nil
	}
	if choice := a.models.Current(); choice.ACP != "" {
		return nil, unconfinable(choice)
	}
	return a.sandboxes.Confine(*s)
}

// admitAgent refuses an external agent while a sandbox is in force.
func (a *app) admitAgent(choice backend.Server) error {
	if choice.ACP != "" && a.sandboxes.Current() != nil {
		return unconfinable(choice)
	}
	return nil
}

func unconfinable(choice backend.Server) error {
	return fmt.Errorf("%s runs commands by itself, which the sandbox cannot confine; choose a model, or go without the sandbox (--sandbox=off)", choice.Name)
}

// command is proc.Command in the workspace, under the sandbox in force. End ctx
// once the command has finished: what the sandbox set up for it is cleared then.
func (a *app) command(ctx context.Context, argv []string) (*exec.Cmd, error) {
	return a.commandIn(ctx, a.sandboxes.Current(), argv)
}

func (a *app) commandIn(ctx context.Context, box *sandbox.Sandbox, argv []string) (*exec.Cmd, error) {
	cmd, done, err := box.Command(ctx, argv)
	if err != nil {
		return nil, fmt.Errorf("cannot run it in the sandbox: %w", err)
	}
	cmd.Dir = a.desk.Workspace.Dir
	// By then a command that is still running has been killed.
	context.AfterFunc(ctx, func() { crash.After(2*proc.Grace, done) })
	return cmd, nil
}

// examineSandbox tries the user's sandbox, or else the one that --sandbox would give.
func examineSandbox(s setup) doctor.Finding {
	ws, err := workspace.Open(".")
	if err != nil {
		return doctor.Sandbox("", s.sandbox != nil, err)
	}
	spec, host := s.sandbox, s.home.sandboxHost(ws, nil)
	if spec == nil { // in a folder of its own, as nothing is being asked of this one
		spec = config.PlainSandbox()
		if host.Dir, err = os.MkdirTemp("", "copane-"); err != nil {
			return doctor.Sandbox("", false, err)
		}
		defer func() { _ = os.RemoveAll(host.Dir) }() // the system clears what stays
		if ws, err = workspace.Open(host.Dir); err == nil {
			host.Dir = ws.Dir
		}
	}
	stack := sandbox.NewStack(host, nil)
	defer stack.Close()
	_, err = stack.Confine(*spec)
	return doctor.Sandbox(stack.Current().String(), s.sandbox != nil, err)
}
