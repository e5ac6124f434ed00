package run

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/copane/copane/internal/safety/shell"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/workspace"
)

// environmentRead matches a listing of the environment, or a variable named like a credential.
var environmentRead = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)(^|[\s;|&(/'"])(printenv\b|(set|(env|export|declare|typeset)(\s+-\w+)*)\s*($|[;|&)>'"]))` +
		`|/environ\b|\$\{?\w*(?i:key|token|secret|pass|credential|auth|_url|dsn)`)
})

// environment keeps a command from waiting for a person, and asks for colour
// where that is safe.
func environment(command string) []string {
	env := []string{"PAGER=cat", "GIT_PAGER=cat", "GIT_EDITOR=true", "GIT_TERMINAL_PROMPT=0", "PYTHONUNBUFFERED=1"}
	// Forced colour would corrupt a pipe or a file, also inside a script. So it
	// is asked only of a known program that has the line to itself.
	words := strings.Fields(command)
	if os.Getenv("NO_COLOR") != "" || len(words) < 2 || strings.ContainsAny(command, "|&;<>$`\n") || strings.Contains(command, "--output") {
		return env
	}
	switch words[0] + " " + words[1] {
	case "git diff", "git log", "git show", "git status", "git grep":
		if os.Getenv("GIT_CONFIG_COUNT") == "" {
			env = append(env, "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=color.ui", "GIT_CONFIG_VALUE_0=always")
		}
	case "cargo build", "cargo check", "cargo clippy":
		env = append(env, "CARGO_TERM_COLOR=always")
	}
	return env
}

// guardedFiles lists the guarded files that a command names, whose content its
// output may well be. It cannot know what else the command reads.
func guardedFiles(ws *workspace.Workspace, command string) []string {
	var found []string
	for _, name := range slices.Compact(shell.Names(command, ws.Dir)) {
		if p, err := ws.Resolve(name); err == nil && holdsGuardedText(ws, p) && !slices.Contains(found, p.Abs) {
			found = append(found, p.Abs)
		}
	}
	return found
}

// holdsGuardedText leaves out programs, which mostly lie outside the workspace.
func holdsGuardedText(ws *workspace.Workspace, p workspace.Path) bool {
	if !ws.Guarded(p) {
		return false
	}
	info, err := os.Stat(p.Abs)
	return err == nil && (p.Inside || p.Secret || info.Mode().IsRegular() && info.Mode()&0o111 == 0)
}

// oneLine shortens a command to a row of at most width cells.
func oneLine(command string, width int) string {
	first, rest, _ := strings.Cut(strings.TrimSpace(command), "\n")
	if rest != "" {
		first += " …"
	}
	return termtext.Truncate(termtext.Line(first), width)
}
