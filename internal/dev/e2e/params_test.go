//go:build unix

package e2e

import (
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
)

func TestAnUnknownParamIsRefusedByName(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile("notes.txt", "keep\n")
	const text = `{"name":"Text","props":{"body":"a"}}`
	cases := []struct{ tool, args, named string }{
		{"run_command", `{"command":"rm notes.txt","cwd":"scratch"}`, `"cwd"`},
		{"search_files", `{"pattern":"KEEP","case_insensitive":true}`, `"case_insensitive"`},
		{"list_files", `{"glob":"*.md","depth":1}`, `"glob", "depth"`},
		{"write_file", `{"path":"new.txt","content":"x","append":true}`, `"append"`},
		{"delete_file", `{"path":"notes.txt","dry_run":true}`, `"dry_run"`},
		{"call", `{"surface":"changes","action":"delete_file","params":{"path":"notes.txt","dry":1}}`, `"dry"`},
		{"call", `{"action":"delete_file","params":"{\"path\":\"notes.txt\",\"trash\":1}"}`, `"trash"`},
		{"call", `{"surface":"run","action":"run_command","params":{"command":"rm notes.txt"},"dir":"a"}`, `"dir"`},
		{"describe", `{"actions":[{"surface":"run","action":"read_output","full":true}]}`, `"actions[0].full"`},
		{"read", `{"surface":"files","observation":"tree","filter":"a"}`, `"filter"`},
		{"show_widget", `{"widget":{"name":"Card","props":{"title":"a"},"children":[` + text + `],"tint":1}}`, `"tint"`},
		{"update_widget", `{"id":"w1","deltas":[{"op":"append_child","path":[],"child":` + text + `,"index":0}]}`, `"index"`},
	}
	var calls []testkit.Step
	for _, c := range cases {
		calls = append(calls, testkit.Call(c.tool, c.args))
	}
	s.model.Reply(calls...)
	s.model.Reply(testkit.Text("Done."))
	s.ask(0, "", "-p", "go", "--approve", "all")
	results := s.model.Request(2).Texts("tool")
	for i, c := range cases {
		s.has(results[i], "INVALID_PARAMS", c.named)
	}
	s.fileIs("notes.txt", "keep\n")
	s.absent("new.txt")
}
