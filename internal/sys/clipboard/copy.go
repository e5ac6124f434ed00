// Package clipboard reaches the desktop's clipboard through the platform's own tools.
package clipboard

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/copane/copane/internal/sys/proc"
)

const timeout = 3 * time.Second

// Copy hands text to the first tool that takes it. It is a second way beside
// the terminal's own (OSC 52), which some terminals ignore, so having no tool is no error.
func Copy(text string) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	for _, tool := range copiers() {
		cmd := exec.CommandContext(ctx, tool[0], tool[1:]...)
		cmd.Env, cmd.Stdin = proc.Environ(), strings.NewReader(text)
		if cmd.Run() == nil {
			return
		}
	}
}

func copiers() (tools [][]string) {
	if runtime.GOOS == "darwin" && os.Getenv("SSH_TTY") == "" {
		tools = append(tools, []string{"pbcopy"})
	}
	if os.Getenv("WAYLAND_DISPLAY") != "" {
		tools = append(tools, []string{"wl-copy"})
	}
	if os.Getenv("DISPLAY") != "" {
		tools = append(tools, []string{"xclip", "-selection", "clipboard"}, []string{"xsel", "--clipboard", "--input"})
	}
	if os.Getenv("TMUX") != "" {
		tools = append(tools, []string{"tmux", "load-buffer", "-w", "-"})
	}
	return tools
}
