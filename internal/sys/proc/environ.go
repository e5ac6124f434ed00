package proc

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
)

var withheld = struct {
	sync.Mutex
	names []string
}{names: []string{
	"COPANE_TOKEN", "COPANE_API_KEY",
	"ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "OPENROUTER_API_KEY",
}}

// Withhold names more environment variables that no child gets.
func Withhold(names ...string) {
	withheld.Lock()
	defer withheld.Unlock()
	withheld.names = append(withheld.names, names...)
}

// Withheld returns the names of the variables that no child gets.
func Withheld() []string {
	withheld.Lock()
	defer withheld.Unlock()
	return slices.Clone(withheld.names)
}

// Environ is os.Environ without the withheld variables. It is never nil, which
// exec.Cmd would take to mean all of them.
func Environ() []string {
	withheld.Lock()
	defer withheld.Unlock()
	return slices.DeleteFunc(append([]string{}, os.Environ()...), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.ContainsFunc(withheld.names, func(hidden string) bool {
			return name == hidden || runtime.GOOS == "windows" && strings.EqualFold(name, hidden)
		})
	})
}
