package clipboard

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/copane/copane/internal/sys/proc"
	"github.com/copane/copane/internal/text/termtext"
)

const (
	maxPasteBytes = 32 << 20
	pasteTimeout  = 10 * time.Second // PowerShell can take seconds to start
)

var (
	errNothing  = errors.New("the clipboard holds no image or text")
	errTooLarge = fmt.Errorf("the clipboard holds more than the limit of %d MiB", maxPasteBytes>>20)
)

// A paster reads the clipboard through one tool.
type paster func(context.Context) ([]byte, error)

// Paste returns the clipboard's image if it holds one, else its text. Copied
// files come as text: their paths or file URLs.
func Paste(ctx context.Context) ([]byte, error) { return paste(ctx, runtime.GOOS) }

func paste(ctx context.Context, system string) ([]byte, error) {
	limited, cancel := context.WithTimeout(ctx, pasteTimeout)
	defer cancel()
	tools, advice := pasters(system)
	var failure error
	for _, tool := range tools {
		data, err := tool(limited)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case limited.Err() != nil:
			return nil, fmt.Errorf("the clipboard did not answer in %v; copy it again", pasteTimeout)
		case errors.Is(err, errTooLarge), len(data) > maxPasteBytes:
			return nil, errTooLarge
		case err == nil && len(data) == 0:
			return nil, errNothing
		case err == nil:
			return data, nil
		case failure == nil && !errors.Is(err, exec.ErrNotFound):
			failure = err
		}
	}
	if failure == nil {
		failure = errors.New("cannot read the clipboard: " + advice)
	}
	return nil, failure
}

// pasters returns the tools to try in order, and what to do if none is installed.
func pasters(system string) (tools []paster, advice string) {
	switch {
	case system == "windows":
		return []paster{pasteWindows}, "put powershell.exe on the PATH"
	case system == "darwin" && os.Getenv("SSH_TTY") == "":
		return []paster{pasteMac}, "put /usr/bin on the PATH, for osascript and pbpaste"
	}
	advice = "there is no desktop here, as over SSH; paste text with the terminal, or use /attach FILE"
	if os.Getenv("WSL_DISTRO_NAME") != "" {
		tools, advice = append(tools, pasteWindows), "put powershell.exe on the PATH"
	}
	wayland := os.Getenv("WAYLAND_DISPLAY") != ""
	if wayland {
		tools, advice = append(tools, pasteWayland), "install wl-clipboard"
	}
	if os.Getenv("DISPLAY") != "" {
		tools = append(tools, pasteXclip, pasteXsel)
		if !wayland {
			advice = "install xclip"
		}
	}
	return tools, advice
}

// output allows twice the limit, as some tools write an image in hexadecimal.
func output(ctx context.Context, tool string, args ...string) ([]byte, error) {
	const most = 2*maxPasteBytes + 64
	var stderr bytes.Buffer
	cmd := proc.Command(ctx, tool, args...)
	cmd.Stderr = &stderr
	if tool == "pbpaste" { // it writes in the locale's encoding
		cmd.Env = append(cmd.Env, "LC_ALL=en_US.UTF-8")
	}
	data, err := proc.Output(cmd, most)
	reason, _, _ := strings.Cut(stderr.String(), "\n")
	switch {
	case len(data) > most:
		return nil, errTooLarge
	case err == nil, cmd.Process == nil:
		return data, err
	case saysEmpty(reason):
		return nil, errNothing
	}
	return nil, fmt.Errorf("cannot read the clipboard: %s: %s (%w)", tool, termtext.Line(reason), err)
}

// saysEmpty knows the words with which xclip and wl-paste fail on an empty clipboard.
func saysEmpty(reason string) bool {
	return strings.Contains(reason, "not available") || reason == "Nothing is copied" || reason == "No selection"
}
