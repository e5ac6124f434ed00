package doctor

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/term"

	"github.com/copane/copane/internal/sys/proc"
)

// Terminal finds nothing broken, as copane -p needs no terminal.
func Terminal(ctx context.Context) []Finding {
	findings := []Finding{kind(), colours(), locale(), size()}
	if os.Getenv("TMUX") != "" {
		findings = append(findings, tmux(ctx)...)
	}
	return findings
}

func kind() Finding {
	const fix = "set TERM to your terminal's type, such as: export TERM=xterm-256color"
	switch name := os.Getenv("TERM"); {
	case name == "dumb":
		return warning("TERM", "dumb: the interface will not start, though copane -p works", fix)
	case name == "" && runtime.GOOS != "windows":
		return warning("TERM", "not set", fix)
	default:
		return ok("TERM", cmp.Or(name, "the Windows console"))
	}
}

func colours() Finding {
	if os.Getenv("NO_COLOR") != "" {
		return ok("colours", "off, as NO_COLOR is set")
	}
	counts := map[colorprofile.Profile]string{colorprofile.TrueColor: "24-bit", colorprofile.ANSI256: "256", colorprofile.ANSI: "16"}
	count := counts[colorprofile.Env(os.Environ())]
	if count == "" {
		return warning("colours", "none, going by TERM", "if the terminal has them: export TERM=xterm-256color")
	}
	return ok("colours", count)
}

func locale() Finding {
	if runtime.GOOS == "windows" {
		return ok("locale", "the console takes Unicode")
	}
	for _, variable := range []string{"LC_ALL", "LC_CTYPE", "LANG"} {
		value := os.Getenv(variable)
		switch {
		case strings.Contains(strings.ToLower(strings.ReplaceAll(value, "-", "")), "utf8"):
			return ok("locale", variable+"="+value)
		case value != "":
			return warning("locale", variable+"="+value+" is not UTF-8, so borders and marks may be garbled", "export "+variable+"=C.UTF-8")
		}
	}
	return warning("locale", "not set, so borders and marks may be garbled", "export LANG=C.UTF-8")
}

func size() Finding {
	const leastCols, leastRows = 80, 24
	for _, file := range []*os.File{os.Stdout, os.Stderr, os.Stdin} {
		cols, rows, err := term.GetSize(file.Fd())
		switch text := fmt.Sprintf("%dx%d", cols, rows); {
		case err != nil:
		case cols < leastCols || rows < leastRows:
			return warning("size", text+" is cramped", fmt.Sprintf("make the window at least %dx%d", leastCols, leastRows))
		default:
			return ok("size", text)
		}
	}
	return warning("size", "there is no terminal here", "run copane doctor in the one that you use; copane -p needs none")
}

func tmux(ctx context.Context) (findings []Finding) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	for _, option := range []struct{ name, loss string }{
		{"extended-keys", "Shift+Enter sends instead of breaking the line (Ctrl+J still does)"},
		{"focus-events", "copane cannot tell when you look away, to notify you"},
		{"set-clipboard", "tmux drops what copane copies through the terminal"},
	} {
		output, err := proc.Command(ctx, "tmux", "show-options", "-sv", option.name).Output()
		value, fix := strings.TrimSpace(string(output)), "add to ~/.tmux.conf, and restart tmux: set -s "+option.name+" on"
		switch {
		case err != nil:
			findings = append(findings, warning(option.name, "tmux could not be asked; without it, "+option.loss, fix))
		case slices.Contains([]string{"on", "always"}, value):
			findings = append(findings, ok(option.name, value+" in tmux"))
		default:
			findings = append(findings, warning(option.name, value+" in tmux, so "+option.loss, fix))
		}
	}
	return findings
}
