package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/cli/doctor"
	"github.com/copane/copane/internal/safety/sandbox"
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
		case "off":
			o.faults = append(o.faults, errors.New("sandbox: off goes with no other word"))
		default:
			hint := suggest.Hint(word, sandboxWords())
			o.faults = append(o.faults, fmt.Errorf("%q is not a value of sandbox; %s", word, hint))
		}
	}
	return &spec
}

// examineSandbox tries the user's sandbox, or else the one that --sandbox would give.
func examineSandbox(s setup) doctor.Finding {
	ws, err := workspace.Open(".")
	if err != nil {
		return doctor.Sandbox("", s.Sandbox != nil, err)
	}
	spec, host := s.Sandbox, s.Home.SandboxHost(ws.Dir, nil)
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
	stack := sandbox.NewStack(host)
	defer stack.Close()
	_, err = stack.Confine(*spec)
	return doctor.Sandbox(stack.Current().String(), s.Sandbox != nil, err)
}
