package config_test

import (
	"fmt"

	"github.com/copane/copane/config"
)

// A definition is read from its text. The error names every fault, and the
// agent holds what could be read.
func Example() {
	agent, err := config.ParseAgent("reviewer.md", []byte(`---
name: Reviewer
tools: [read_file, search_files]
skils: [go-style]
---
Find bugs, and change nothing.
`))
	fmt.Println(agent.Name, agent.Tools, agent.SystemPrompt)
	fmt.Println(err)
	// Output:
	// Reviewer [read_file search_files] Find bugs, and change nothing.
	// reviewer.md:4: unknown key "skils"; did you mean "skills"?
}
