package client

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/sys/proc"
)

// shortestSecret keeps values such as "true" or a port from being masked everywhere.
const shortestSecret = 8

// An expander fills in ${NAME}, and remembers what must not be shown.
type expander struct {
	project string
	hidden  map[string]string // what stands in for each secret
	faults  []error
}

// expand returns the settings with their variables filled in, and what masks the values again.
func expand(s config.MCPServer, project string) (config.MCPServer, *strings.Replacer, error) {
	e := expander{project: project, hidden: map[string]string{}}
	s.Command, s.Cwd, s.URL = e.text(s.Command), e.text(s.Cwd), e.text(s.URL)
	s.Args, s.Env, s.Headers = slices.Clone(s.Args), e.table(s.Env), e.table(s.Headers)
	for i, arg := range s.Args {
		s.Args[i] = e.text(arg)
	}
	if u, ok := webAddress(s.URL); ok {
		e.hideKeysIn(u)
		delete(e.hidden, u.Host) // a variable may have given it, and the server's links start with it
		delete(e.hidden, u.Hostname())
	}
	var pairs []string
	for _, secret := range slices.SortedFunc(maps.Keys(e.hidden), func(a, b string) int { return len(b) - len(a) }) {
		pairs = append(pairs, secret, e.hidden[secret])
	}
	return s, strings.NewReplacer(pairs...), errors.Join(e.faults...)
}

// withheldIn fails if the settings ask for a variable that child processes do not get.
func withheldIn(s config.MCPServer) error {
	passed := proc.Environ()
	env, headers := slices.Collect(maps.Values(s.Env)), slices.Collect(maps.Values(s.Headers))
	for _, text := range slices.Concat([]string{s.Command, s.Cwd, s.URL}, s.Args, env, headers) {
		for _, rest := range strings.Split(text, "${")[1:] {
			inside, _, _ := strings.Cut(rest, "}")
			name, _, _ := strings.Cut(strings.TrimPrefix(inside, "env:"), ":-")
			isPassed := func(entry string) bool { return strings.EqualFold(entry, name+"="+os.Getenv(name)) }
			if os.Getenv(name) != "" && !slices.ContainsFunc(passed, isPassed) {
				return fmt.Errorf("the variable %s holds a key of copane's, which a project's server may not have; use another variable", name)
			}
		}
	}
	return nil
}

func (e *expander) table(table map[string]string) map[string]string {
	expanded := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		expanded[name] = e.text(table[name])
		if words := strings.Fields(table[name]); len(words) > 0 && expanded[name] == table[name] && isSecretName(name) {
			e.hide(words[len(words)-1], name) // after any "Bearer"
		}
	}
	return expanded
}

func isSecretName(name string) bool {
	return slices.ContainsFunc([]string{"auth", "key", "token", "secret", "password"}, func(word string) bool {
		return strings.Contains(strings.ToLower(name), word)
	})
}

func (e *expander) text(text string) string {
	var b strings.Builder
	for {
		before, rest, _ := strings.Cut(text, "${")
		inside, after, closed := strings.Cut(rest, "}")
		if !closed {
			return b.String() + text
		}
		b.WriteString(before + e.value(inside))
		text = after
	}
}

func (e *expander) value(inside string) string {
	if inside == "workspaceFolder" {
		return e.project
	}
	name, fallback, optional := strings.Cut(strings.TrimPrefix(inside, "env:"), ":-")
	value, set := os.LookupEnv(name)
	switch {
	case value == "" && optional:
		return fallback
	case !set:
		e.faults = append(e.faults, fmt.Errorf("the variable %s is not set; export it before you start copane", name))
	}
	e.hide(value, name)
	return value
}

// hide masks a value, unless it is a path such as HOME's or a service's address, which results must be able to name.
func (e *expander) hide(value, name string) {
	if u, ok := webAddress(value); ok && !isSecretName(name) {
		e.hideKeysIn(u)
	} else if _, err := os.Stat(value); err != nil && len(value) >= shortestSecret {
		e.hidden[value] = "${" + name + "}"
	}
}
