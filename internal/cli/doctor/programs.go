package doctor

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/input/voice"
	"github.com/copane/copane/internal/sys/editor"
	"github.com/copane/copane/internal/sys/proc"
)

// Programs looks for those that copane can do without. It runs none of them.
func Programs(ctx context.Context) []Finding {
	return []Finding{
		program("git", "the Files pane shows no status, and @ offers no diffs or commits", "install git", "git"),
		program("shell", "commands cannot run", "install bash", proc.Shell(ctx, "").Path),
		textEditor(),
		clipboard(),
		program("pdftotext", "PDFs are read by a simpler reader that is built in", "install poppler-utils (poppler on macOS)", "pdftotext"),
	}
}

func program(check, loss, fix string, names ...string) Finding {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return ok(check, path)
		}
	}
	return warning(check, "no "+strings.Join(names, " or ")+", so "+loss, fix)
}

func textEditor() Finding {
	const loss, fix = "files and drafts cannot be opened in one", "set EDITOR to a program that is installed"
	cmd, err := editor.Command("", 0)
	if err != nil {
		return warning("editor", err.Error(), "")
	}
	return program("editor", loss, fix, cmd.Path)
}

func clipboard() Finding {
	const loss = "copying depends on the terminal (OSC 52), and images cannot be pasted"
	switch {
	case runtime.GOOS == "darwin":
		return program("clipboard", loss, "put /usr/bin on PATH", "pbpaste")
	case runtime.GOOS == "windows", os.Getenv("WSL_DISTRO_NAME") != "":
		return program("clipboard", loss, "put Windows PowerShell on PATH", "powershell.exe")
	case os.Getenv("WAYLAND_DISPLAY") != "":
		return program("clipboard", loss, "install wl-clipboard", "wl-paste")
	case os.Getenv("DISPLAY") != "":
		return program("clipboard", loss, "install xclip", "xclip", "xsel")
	}
	return ok("clipboard", "no desktop here, so "+loss)
}

// Voice looks for what records, transcribes and speaks. It runs and contacts none of them.
func Voice(settings config.Voice) (findings []Finding) {
	for _, part := range voice.Parts(settings) {
		switch {
		case part.Missing == nil:
			findings = append(findings, ok(part.Name, part.Uses))
		case part.Name == "speech":
			findings = append(findings, warning(part.Name, "none, so replies are not read aloud", part.Missing.Error()))
		default:
			findings = append(findings, warning(part.Name, "none, so you cannot dictate", part.Missing.Error()))
		}
	}
	return findings
}

// Sandbox reports on a trial of the sandbox. Unless the user has asked for one, a failure breaks nothing.
func Sandbox(description string, wanted bool, err error) Finding {
	switch {
	case err != nil && wanted:
		return broken("sandbox", err)
	case err != nil:
		return warning("sandbox", "--sandbox would be refused: "+err.Error(), "")
	case wanted:
		return ok("sandbox", description)
	}
	return ok("sandbox", "off; --sandbox would give "+description)
}
