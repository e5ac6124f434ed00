//go:build unix

package e2e

import (
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
)

// greeting is "// Привет" in Windows-1251.
const greeting = "// \xcf\xf0\xe8\xe2\xe5\xf2\n"

func TestUTF8WithAStrayByteStaysUTF8(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile("a.txt", "café thé\n\xff\n")
	last := s.edits(prompt("go"), readPoem(), call("edit_file", "path", "a.txt", "old", "thé", "new", "thé crème"))
	s.has(last.Result("read_file"), "café thé\n2\t\uFFFD\n", "some bytes are not valid")
	s.fileIs("a.txt", "café thé crème\n\xff\n")

	s.edits(prompt("go", "-c"), writePoem("menu\ncafé thé crème\n\uFFFD\n"))
	s.fileIs("a.txt", "menu\ncafé thé crème\n\xff\n")
}

func TestEveryReaderSaysThatAnEncodingIsAGuess(t *testing.T) {
	s := newScene(t)
	for _, name := range []string{"a.txt", "AGENTS.md"} {
		s.user.WriteFile(name, greeting)
	}
	s.user.WriteFile("b.yaml", "# "+greeting+"key: value\n")
	s.user.WriteFile(".claude/skills/greet/SKILL.md", "---\ndescription: Greet\n---\n"+greeting)
	const note = "read as Windows-1251. That is a guess"

	s.model.Reply(readPoem(), call("search_files", "pattern", "Привет", "glob", "*.txt"),
		call("load_skill", "name", "greet"))
	s.model.Reply(testkit.Text("Done."))
	stderr := s.ask(0, "", "-p", "go").Stderr
	request := s.model.Request(2)
	s.has(stderr, "AGENTS.md: Not UTF-8", note)
	s.has(request.System(), "Привет", note)
	s.has(request.Result("read_file"), "Привет", note)
	s.has(request.Result("load_skill"), "Привет", note)
	s.has(request.Result("search_files"), "a.txt:1:// Привет", "guess", "a.txt as Windows-1251")

	s.user.WriteFile("AGENTS.md", "")
	for i, c := range []struct {
		stdin string
		args  []string
	}{
		{"", prompt("see @a.txt")},
		{"", prompt("see @a.txt:1")},
		{"", prompt("see @b.yaml#key")},
		{"", prompt("see", "--attach", "a.txt")},
		{greeting, prompt("see")},
	} {
		s.model.Reply(testkit.Text("Seen."))
		s.has(s.ask(0, c.stdin, c.args...).Stderr, note)
		s.has(s.model.Request(3+i).LastUser(), note)
	}

	s.open()
	s.model.Reply(call("show_file", "path", "a.txt"))
	s.answer("show it", "Shown.")
	s.waitAll("// Привет", "Windows-1251 (a guess)")
}
