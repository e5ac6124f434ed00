package changes

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/copane/copane/internal/text/diff"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
)

func TestAnEditKeepsTheFormOfTheFileAndUndoGivesBackItsBytes(t *testing.T) {
	for _, c := range []struct{ name, before, old, text, after string }{
		{"CRLF", "a\r\nb\r\n", "a\nb", "a\nx\nb", "a\r\nx\r\nb\r\n"},
		{"CRLF from the model", "a\nb\n", "a\r\nb", "a\r\nx\r\nb", "a\nx\nb\n"},
		{"mixed endings", "a\r\nb\nc\r\nd\n", "b\nc", "B\nC\nx", "a\r\nB\nC\r\nx\r\nd\n"},
		{"the only CRLF line goes", "a\nb\r\nc\n", "b\n", "", "a\nc\n"},
		{"a stray CR", "a\r\r\nb\r\n", "b", "B", "a\r\r\nB\r\n"},
		{"no final newline", "a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		{"BOM", "\xef\xbb\xbfa\nb\n", "a", "A", "\xef\xbb\xbfA\nb\n"},
		{"BOM from the model", "\xef\xbb\xbfa\n", "\uFEFFa", "\uFEFFA", "\xef\xbb\xbfA\n"},
		{"BOM and nothing left", "\xef\xbb\xbfa\n", "a\n", "", "\xef\xbb\xbf"},
		{"Latin-1", numbered(8) + "caf\xe9\n", "line 1.", "one", "one" + numbered(8)[7:] + "caf\xe9\n"},
		{"Latin-1 loses its last accent", "a\ncaf\xe9\n", "café", "cafe", "a\ncafe\n"},
		{"UTF-16", "\xff\xfea\x00\r\x00\n\x00", "a", "é\nb", "\xff\xfe\xe9\x00\r\x00\n\x00b\x00\r\x00\n\x00"},
		{"an empty file", "", "", "a\n", "a\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := setUp(t, map[string]string{"my file.txt": c.before})
			f.edit("my file.txt", c.old, c.text)
			f.want("my file.txt", c.after)
			f.check(f.restart())
			f.undoLastTurn()
			f.want("my file.txt", c.before)
		})
	}
}

func TestWriteKeepsAnOldFilesFormAndGivesANewFileItsOwn(t *testing.T) {
	f := setUp(t, map[string]string{"old": "\xef\xbb\xbfa\r\n"})
	f.do("write_file", params{"path": "old", "content": "x\ny\n"})
	f.want("old", "\xef\xbb\xbfx\r\ny\r\n")
	f.answer = revising(func(after string) string { return after + "c\n" })
	contains(t, f.do("write_file", params{"path": "deep/er/new.bat", "content": "a\r\nb\r\n"}), "Created deep/er/new.bat (3 lines)")
	f.want("deep/er/new.bat", "a\r\nb\r\nc\r\n")
}

func TestWhatCannotBeEditedIsRefusedWithTheReason(t *testing.T) {
	f := setUp(t, map[string]string{
		"binary": "a\x00", "broken": "\xff\xfea\x00\x00\xd8", "latin": "a\xe9", "locked": "a", "huge": "a", "dir/x": "", "plain": "a",
	})
	f.check(os.Chmod(f.abs("locked"), 0o444))
	f.check(os.Truncate(f.abs("huge"), maxSize+1))
	before := f.tree()
	for name, reason := range map[string]string{
		"binary": "binary", "broken": "not valid UTF-16LE", "latin": "Windows-1252 cannot store", "locked": "read-only",
		"huge": "limit of 16 MiB", "dir": "folder", "absent": "write_file", "new/": "folder", "plain/x": "not a directory",
	} {
		contains(t, f.refused("edit_file", edit(name, "a", "日本")), strings.TrimSuffix(name, "/"), reason)
	}
	contains(t, f.refused("edit_file", edit("plain", "", "b")), "old is empty")
	contains(t, f.refused("edit_file", edit("plain", "a", "a")), "the same")
	contains(t, f.refused("delete_file", params{"path": "locked"}), "read-only")
	contains(t, f.refused("delete_file", params{"path": "."}), "whole workspace")
	f.wantTree(before)
}

func TestAMissTellsTheNearestMatch(t *testing.T) {
	f := setUp(t, map[string]string{"a.go": "package a\n\nfunc Sum(xs []int) int {\n\ttotal := 0\n\treturn total\n}\n"})
	for old, want := range map[string][]string{
		"    total := 0\n    return total":           {"lines 4-5 only in whitespace (the file has tabs)", "4\t\ttotal := 0"},
		"func Sum(xs []int) int {\n\tsum := 0\n":     {"nearest match is at lines 3-4", "first difference is at line 4"},
		"func Sum(values []int) int {":               {"nearest match is at line 3"},
		"4\t\ttotal := 0\n5\t\treturn total":         {"nearest match is at lines 4-5"},
		"nothing whatsoever like it, by a long way!": {"Nothing in it is close"},
	} {
		contains(t, f.refused("edit_file", edit("a.go", old, "x")), want...)
	}
	contains(t, f.refused("edit_file", edit("a.go", "func Add() int {", "func Sum(xs []int) int {")), "made already")
}

func TestSeveralMatchesAreLocatedOrAllReplaced(t *testing.T) {
	f := setUp(t, map[string]string{"a": "x\ny\nx\nx\n"})
	contains(t, f.refused("edit_file", edit("a", "x", "z")), "3 times, at line 1, line 3, line 4", "all")
	f.do("edit_file", params{"path": "a", "old": "x", "new": "z", "all": true})
	f.want("a", "z\ny\nz\nz\n")
	f.put("a", "ababa")
	contains(t, f.refused("edit_file", edit("a", "aba", "z")), "2 times")
}

func TestTwoEditsToOneFileBothLandInOrder(t *testing.T) {
	f := setUp(t, map[string]string{"a": "one\ntwo\n"})
	f.edit("a", "one", "1")
	contains(t, f.edit("a", "1\ntwo", "1\n2"), "Edited a at line 2 (+1 −1).")
	f.want("a", "1\n2\n")
	contains(t, f.file("a").Patch(-1), "-one\n-two\n+1\n+2\n")
}

func TestAChangeSavedWhileTheCardWaitsIsKeptAndTheModelIsTold(t *testing.T) {
	for action, p := range map[string]params{
		"edit_file":  edit("a", "line 2.", "agent"),
		"write_file": {"path": "a", "content": strings.Replace(numbered(9), "line 2.", "agent", 1)},
	} {
		f := setUp(t, map[string]string{"a": numbered(9)})
		f.meanwhile(func() { f.retype("a", "line 2.", "mine") })
		contains(t, f.refused(action, p), "the user changed line 2", "nothing was written")
		lacks(t, f.get("a"), "agent")

		f.put("a", numbered(9))
		f.meanwhile(func() { f.retype("a", "line 8.", "mine") })
		contains(t, f.do(action, p), "Those changes were kept")
		contains(t, f.get("a"), "agent", "mine")
		lacks(t, f.file("a").Patch(-1), "mine")
	}
}

func TestAFileThatComesGoesOrChangesWhileTheCardWaitsIsLeftAlone(t *testing.T) {
	f := setUp(t, map[string]string{"a": "a\n", "b": "b\n", "dir/c": "c\n"})
	f.meanwhile(func() { f.check(os.Remove(f.abs("a"))) })
	contains(t, f.refused("edit_file", edit("a", "a", "x")), "deleted while")
	f.meanwhile(func() { f.put("a", "mine") })
	contains(t, f.refused("write_file", params{"path": "a", "content": "x"}), "created while")
	f.meanwhile(func() { f.put("b", "mine") })
	contains(t, f.refused("delete_file", params{"path": "b"}), "was kept")
	f.meanwhile(func() { f.put("dir/new", "mine") })
	contains(t, f.refused("delete_file", params{"path": "dir"}), "was kept")
	f.meanwhile(func() { f.put("to", "mine") })
	contains(t, f.refused("rename_file", params{"path": "dir/c", "to": "to"}), "already there")
	for _, name := range []string{"a", "b", "dir/new", "to"} {
		f.want(name, "mine")
	}
}

func revising(revise func(after string) string) func(surfaces.Card) surfaces.Decision {
	return func(card surfaces.Card) surfaces.Decision {
		return surfaces.Decision{Approve: true, Revision: new(revise(card.Change.After))}
	}
}

func TestRejectingTheSecondOfThreeHunksWritesTwoAndKeepsWhatWasSavedMeanwhile(t *testing.T) {
	proposed := strings.NewReplacer("line 2.", "first", "line 15.", "second", "line 28.", "third").Replace(numbered(40))
	for action, p := range map[string]params{
		"edit_file":  edit("a", numbered(40), proposed),
		"write_file": {"path": "a", "content": proposed},
	} {
		f := setUp(t, map[string]string{"a": strings.ReplaceAll(numbered(40), "\n", "\r\n")})
		f.answer = revising(func(after string) string {
			f.retype("a", "line 20.", "mine")
			return diff.Compare(numbered(40), after).Apply(func(hunk int) bool { return hunk != 1 })
		})
		said := f.do(action, p)
		contains(t, said, "Those changes were kept", "Exactly this was applied:\n--- a/a", "+first", "+third")
		lacks(t, said, "second")
		want := strings.NewReplacer("line 2.", "first", "line 20.", "mine", "line 28.", "third", "\n", "\r\n").Replace(numbered(40))
		f.want("a", want)
	}
}

func TestARevisionOfRepeatedLinesLandsInTheRightPlace(t *testing.T) {
	same := strings.Repeat("x\n", 20)
	f := setUp(t, map[string]string{"a": "top\n" + same})
	f.answer = revising(func(string) string { return "top\n" + same[:20] + "y\n" + same[20:] })
	f.edit("a", "top", "TOP")
	f.want("a", "top\n"+same[:20]+"y\n"+same[20:])
}

func TestNothingOfAGuardedFileReachesTheModelBeforeApproval(t *testing.T) {
	f := setUp(t, map[string]string{".env": "KEY=hunter2\nOTHER=hunter2\n", "hidden": "KEY=hunter2\nOTHER=hunter2\n"})
	f.ws.Hide(func(abs string) bool { return abs == f.abs("hidden") })
	outside := filepath.Join(t.TempDir(), "notes")
	f.check(os.WriteFile(outside, []byte(f.get(".env")), 0o600))
	for _, name := range []string{".env", "hidden", outside} {
		var told []string
		for _, old := range []string{"KEY=h", "KEY=x", "hunter2"} {
			f.answer = func(surfaces.Card) surfaces.Decision { return surfaces.Decision{} }
			result := f.try("edit_file", edit(name, old, "y"))
			seen, err := json.Marshal([]any{result.Error, result.Data, result.Summary, result.Changes, f.card.Summary, f.card.Needs})
			f.check(err)
			told = append(told, string(seen))
		}
		if len(slices.Compact(told)) != 1 {
			t.Errorf("a match, a miss and two matches can be told apart: %q", told)
		}
		contains(t, told[0], "declined", `"read"`, `"write"`)
		lacks(t, f.refused("edit_file", edit(name, "KEY=hunter3", "y")), "hunter2")
	}
	f.edit(".env", "OTHER", "NEXT")
	seen, err := json.Marshal(f.observe())
	f.check(err)
	if string(seen) != `{"files":[{"path":".env"}]}` {
		t.Errorf("observed %s", seen)
	}
}

func TestARenameNeedsToReadItsSourceAndNeverOverwrites(t *testing.T) {
	f := setUp(t, map[string]string{"conf/.env": "secret", "b": "b"})
	contains(t, f.refused("rename_file", params{"path": "conf", "to": "b"}), "b exists")
	contains(t, f.refused("rename_file", params{"path": "conf", "to": "conf/x"}), "inside it")
	f.do("rename_file", params{"path": "conf", "to": "open"})
	for _, need := range []surfaces.Need{
		{Access: surfaces.AccessRead, Target: f.abs("conf/.env")},
		{Access: surfaces.AccessWrite, Target: f.abs("conf/.env")},
		{Access: surfaces.AccessWrite, Target: f.abs("open/.env")},
	} {
		if !slices.Contains(f.card.Needs, need) {
			t.Errorf("%v is not among %v", need, f.card.Needs)
		}
	}
	f.want("open/.env", "secret")
}

func TestThePaneComesForwardForTheAgentUnlessAnotherIsInUse(t *testing.T) {
	f := setUp(t, map[string]string{"a": "1\n"})
	f.ws.Focus(workspace.Viewer)
	f.edit("a", "1", "2")
	if got := f.ws.Arrangement().Front; got != workspace.Viewer {
		t.Errorf("%s covered the pane in use", got)
	}
	f.ws.Focus(workspace.Agent)
	f.edit("a", "2", "3")
	if f.ws.Arrangement().Front != workspace.Changes || f.ws.Touched("a") != workspace.Written {
		t.Errorf("the edit does not show: %+v", f.ws.Arrangement())
	}
}

func TestCallsThatOverlapAllLand(t *testing.T) {
	f := setUp(t, map[string]string{"a": numbered(40)})
	gate := surfaces.NewGate(surfaces.Options{Judge: func(surfaces.Intent) surfaces.Verdict { return surfaces.Verdict{Outcome: surfaces.Allow} }})
	_, err := gate.Mount(f.Surface())
	f.check(err)
	var calls sync.WaitGroup
	for _, old := range []string{"line 1.", "line 2.", "line 20.", "line 40."} {
		request := f.request("edit_file", edit("a", old, "agent"))
		calls.Go(func() {
			gate.Do(t.Context(), request)
			f.Refresh()
		})
	}
	calls.Wait()
	if got := strings.Count(f.get("a"), "agent"); got != 4 {
		t.Errorf("%d of 4 edits landed", got)
	}
}

func TestTheToolsAreTerse(t *testing.T) {
	for _, tool := range setUp(t, nil).gate.Tools() {
		if text, _ := json.Marshal(tool); strings.HasSuffix(tool.Name, "_file") && len(text) > 500 {
			t.Errorf("%s takes %d bytes", tool.Name, len(text))
		}
	}
}

func FuzzReplace(f *testing.F) {
	f.Add([]byte("a\r\nb\n\xe9"), "a\nb", "x")
	f.Add([]byte("\xff\xfea\x00"), " a\n\nzz", "")
	f.Fuzz(func(t *testing.T, data []byte, old, text string) {
		b := &baseFile{entry: &entry{Data: data}, doc: decode(data)}
		if again, err := b.doc.encode(); err != nil || string(again) != string(data) {
			t.Fatalf("%q comes back as %q, %v", data, again, err)
		}
		if after, err := b.replace(editParams{Old: old, New: text}); err == nil {
			if next := b.doc.withText(after); next.text() != after || len(next.crlf) != len(next.lines) {
				t.Fatalf("%q became %+v", after, next)
			}
		}
	})
}

func TestAMissOnAccentsThatLookTheSameNamesTheCause(t *testing.T) {
	f := setUp(t, map[string]string{"a": "cafe\u0301 au lait\n"})
	contains(t, f.refused("edit_file", edit("a", "caf\u00e9 au lait", "tea")), "two characters")
}

func TestAFileOfVeryManyLinesIsNotEditedButCanBeDeletedAndRestored(t *testing.T) {
	long := "first" + strings.Repeat("\n", maxLines+1)
	f := setUp(t, map[string]string{"long": long, "short": "a\n"})
	contains(t, f.refused("edit_file", edit("long", "first", "x")), "it has more than the limit of 200,000 lines")
	contains(t, f.refused("edit_file", edit("short", "a", long)), "it would have more than the limit of 200,000 lines")
	f.do("delete_file", params{"path": "long"})
	contains(t, f.file("long").Note, "It was text, 195 KiB.")
	f.undoLastTurn()
	if f.get("long") != long || f.get("short") != "a\n" {
		t.Error("the files are not as they were")
	}
}
