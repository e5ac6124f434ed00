//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
)

const (
	poem      = "one\ntwo\nthree\nfour\nfive\n"
	poemAnew  = "ONE\ntwo\nthree\nfour\nfive\n"
	readFirst = "read it first"
)

func writePoem(content string) testkit.Step {
	return call("write_file", "path", "a.txt", "content", content)
}

func readPoem() testkit.Step { return call("read_file", "path", "a.txt") }

// edits runs one turn in which each call has a reply of its own, and returns the last request.
func (s *scene) edits(flags []string, calls ...testkit.Step) testkit.Request {
	s.t.Helper()
	for _, c := range calls {
		s.model.Reply(c)
	}
	s.model.Reply(testkit.Text("Done."))
	s.ask(0, "", append([]string{"--approve", "edits"}, flags...)...)
	requests := s.model.Requests()
	return requests[len(requests)-1]
}

func prompt(text string, flags ...string) []string { return append([]string{"-p", text}, flags...) }

func TestAWriteOverAFileThatWasNotReadWholeIsRefused(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile("a.txt", poem)
	firstLines := testkit.Call("read_file", `{"path":"a.txt","limit":2}`)
	for _, before := range [][]testkit.Step{nil, {firstLines}, {call("search_files", "pattern", ".")}} {
		s.has(s.edits(prompt("go"), append(before, writePoem("x\n"))...).Result("write_file"), readFirst)
	}
	s.has(s.edits(prompt("see @a.txt:1-2"), writePoem("x\n")).Result("write_file"), readFirst)

	s.model.Reply(readPoem(), writePoem("x\n")) // written before the read was answered
	s.has(s.edits(prompt("go")).Result("write_file"), readFirst)
	s.fileIs("a.txt", poem)

	s.edits(prompt("go"), firstLines, testkit.Call("read_file", `{"path":"a.txt","offset":3}`), writePoem("x\n"))
	s.fileIs("a.txt", "x\n")
}

func TestAWriteFromAnOldCopyKeepsWhatWasSavedSince(t *testing.T) {
	s := newScene(t)
	for _, flags := range [][]string{{"-c"}, {"-c", "--fork"}} {
		s.user.WriteFile("a.txt", poem)
		s.edits(prompt("go"), readPoem())
		s.user.WriteFile("a.txt", poem+"mine\n")
		s.has(s.edits(prompt("go", flags...), writePoem(poemAnew)).Result("write_file"), "Those changes were kept")
		s.fileIs("a.txt", poemAnew+"mine\n")
	}

	s.edits(prompt("go", "-c"), writePoem(poem)) // it has still not seen the line
	s.fileIs("a.txt", poem+"mine\n")

	s.user.WriteFile("a.txt", strings.Replace(poem, "one", "uno", 1))
	s.has(s.edits(prompt("go", "-c"), writePoem(poemAnew)).Result("write_file"), "nothing was written", "-one\n+uno\n")
	s.fileIs("a.txt", strings.Replace(poem, "one", "uno", 1))
}

func TestTheModelMayReplaceWhatItWasShownOrWroteItself(t *testing.T) {
	s := newScene(t)
	for _, saved := range []string{poem, strings.TrimSpace(poem), "\uFEFF" + strings.ReplaceAll(poem, "\n", "\r\n")} {
		s.user.WriteFile("a.txt", saved)
		s.has(s.edits(prompt("go"), readPoem(), writePoem("x")).Result("write_file"), "Edited a.txt")
		s.user.WriteFile("a.txt", saved)
		s.has(s.edits(prompt("redo @a.txt"), writePoem("x")).Result("write_file"), "Edited a.txt")
	}
	s.edits(prompt("go"),
		call("write_file", "path", "b.txt", "content", poem),
		call("edit_file", "path", "b.txt", "old", "one", "new", "1"),
		call("rename_file", "path", "b.txt", "to", "c.txt"),
		call("write_file", "path", "./c.txt", "content", "y\n"))
	s.fileIs("c.txt", "y\n")
}

func TestALongFileCountsAsReadOnlyOnceAllItsPagesAre(t *testing.T) {
	s := newScene(t)
	var long strings.Builder
	for n := range 2100 {
		fmt.Fprintln(&long, n)
	}
	s.user.WriteFile("a.txt", long.String())
	s.has(s.edits(prompt("go"), readPoem(), writePoem("x\n")).Result("write_file"), "only part")
	s.edits(prompt("go", "-c"), testkit.Call("read_file", `{"path":"a.txt","offset":1000}`), writePoem("x\n"))
	s.fileIs("a.txt", "x\n")
}

func TestASubagentAndItsParentEachGoByTheirOwnReads(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile("a.txt", poem)
	s.user.WriteFile("~/.config/copane/agents/boss.yaml", "name: Boss\nsystemPrompt: Delegate.\nsubagents: [helper]\n")
	s.user.WriteFile("~/.config/copane/agents/helper.yaml", "name: Helper\nsystemPrompt: Help.\n")
	delegate, back := call("run_subagent", "agent", "helper", "task", "mend"), testkit.Text("Back.")

	s.edits(prompt("go", "--agent", "boss"), readPoem(), delegate, writePoem("x\n"), back)
	s.has(s.model.Request(4).Result("write_file"), readFirst)
	last := s.edits(prompt("go", "--agent", "boss"), delegate, readPoem(), back, writePoem("x\n"))
	s.has(last.Result("write_file"), readFirst)
	s.fileIs("a.txt", poem)

	s.edits(prompt("go", "--agent", "boss"), delegate, readPoem(), writePoem("x\n"), back)
	s.fileIs("a.txt", "x\n")
}

func TestWhatCompactionDroppedMustBeReadAgain(t *testing.T) {
	s := newScene(t)
	text := strings.Repeat(poem, 300)
	s.user.WriteFile("a.txt", text)
	s.open("--approve", "edits")
	s.model.Reply(readPoem())
	s.answer("read it", "Read.")
	s.answer("and now", "Waiting.")
	s.model.Reply(testkit.Text("It is a poem."))
	s.send("/compact")
	s.model.Request(4)
	s.WaitFor("ready")
	s.model.Reply(writePoem("x\n"))
	s.answer("write it", "Tried.")
	s.has(s.model.Request(6).Result("write_file"), readFirst)
	s.fileIs("a.txt", text)
}

func TestWorkflowAgentsEachGoByTheirOwnReads(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile("a.txt", poem)
	s.script("two", `
    reader, other = ctx.agent("reader"), ctx.agent("other")
    reader.run("Read")
    other.run("Write", schema = {"type": "string"})
    return reader.run("Write").value`)
	for _, step := range []testkit.Step{
		readPoem(), testkit.Text("Read."),
		writePoem("other\n"), call("submit_answer", "answer", "a", "mood", "b"),
		call("submit_answer", "answer", "a"), testkit.Text("No."),
		writePoem("reader\n"), testkit.Text("Written."),
	} {
		s.model.Reply(step)
	}
	s.flow(0, "run", "two", "--approve", "edits")
	s.has(s.model.Request(4).Result("write_file"), readFirst)
	s.has(s.model.Request(5).Result("submit_answer"), `unknown field "mood"`)
	s.fileIs("a.txt", "reader\n")
}
