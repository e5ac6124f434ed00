package changes

import (
	"os"
	"strings"
	"testing"
	"time"
)

// wantClash checks that an undo names a clash, and that applying it does nothing.
func (f *fixture) wantClash(u *Undo, reason string) Step {
	f.t.Helper()
	if len(u.Clashes) == 0 {
		f.t.Fatalf("no clash in %+v", u.Steps)
	}
	contains(f.t, u.Clashes[0].Text, reason)
	before := f.tree()
	if u.Apply() == nil {
		f.t.Fatal("an undo with a clash went through")
	}
	f.wantTree(before)
	return u.Clashes[0]
}

func TestUndoingATurnRevertsOnlyTheAgentsChanges(t *testing.T) {
	f := setUp(t, map[string]string{"a": numbered(12), "other": "x\n", ".git/index": "git"})
	f.retype("a", "line 1.", "before")
	f.edit("a", "line 2.", "agent 1")
	f.retype("a", "line 3.", "between")
	f.edit("a", "line 9.\n", "")
	f.retype("a", "line 10.", "after\nand more")
	f.put("other", "mine\n")
	f.Refresh()
	lacks(t, f.file("a").Patch(-1), "+before", "+between", "+after", "-line 3.")

	u := f.UndoTurn(f.Listing().LastTurn)
	contains(t, u.Steps[0].Diff.Unified("a", "a"), "-agent 1\n+line 2.\n", "+line 9.\n")
	contains(t, f.get("a"), "agent 1")
	f.check(u.Apply())
	f.want("a", strings.NewReplacer("line 1.", "before", "line 3.", "between", "line 10.", "after\nand more").Replace(numbered(12)))
	f.want("other", "mine\n")
	f.want(".git/index", "git")
	contains(t, strings.Join(f.notices, ""), "The user undid", "a: lines 2-9 put back")
	if len(f.Listing().Files)+len(f.records) > 0 || f.observe() != nil {
		t.Errorf("something is left: %v, %v", f.Listing().Files, f.records)
	}
}

func TestAClashIsShownAndNothingIsHalfDone(t *testing.T) {
	for name, mine := range map[string][2]string{
		"a changed line":         {"new 1", "mine"},
		"a line inside a block":  {"new 2", "mine\nnew 2"},
		"a line where one went":  {"line 16.", "mine\nline 16."},
		"a rewrite over the gap": {"line 14.\nline 16.", "mine"},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, map[string]string{"a": "a\n", "b": numbered(30)})
			f.edit("a", "a", "A")
			f.edit("b", "line 2.", "new 1\nnew 2")
			f.edit("b", "line 15.\n", "")
			f.edit("b", "line 29.", "far away")
			f.retype("b", mine[0], mine[1])
			clash := f.wantClash(f.UndoTurn(f.Listing().LastTurn), "changed the same lines")
			contains(t, clash.Diff.Unified("b", "b"), "+mine")

			f.Refresh()
			b := f.file("b")
			if lacks(t, b.Patch(-1), "mine"); b.Hunks[0].Reworked == b.Hunks[1].Reworked {
				t.Errorf("the wrong hunks are marked: %+v", b.Hunks)
			}
			f.check(f.UndoHunk(b, 2).Apply())
			contains(t, f.get("b"), "mine", "line 29.")
		})
	}
}

func TestUndoingOneHunkLeavesTheRestToUndoLater(t *testing.T) {
	f := setUp(t, map[string]string{"a": numbered(40)})
	f.edit("a", "line 2.", "one")
	f.edit("a", "line 20.", "two")
	f.nextTurn()
	f.edit("a", "two", "two again")
	f.edit("a", "line 38.", "three")
	listed := f.file("a")
	f.put("a", "mine\n"+f.get("a"))
	f.check(f.UndoHunk(listed, 1).Apply())
	f.check(f.restart())
	if a := f.file("a"); len(a.Hunks) != 2 || a.Hunks[1].Line != 39 {
		t.Fatalf("hunks %+v", a.Hunks)
	}
	f.undoLastTurn()
	f.want("a", "mine\n"+strings.Replace(numbered(40), "line 2.", "one", 1))
	f.undoLastTurn()
	f.want("a", "mine\n"+numbered(40))
}

func TestAnEarlierTurnCanBeUndoneUnlessALaterOneBuiltOnIt(t *testing.T) {
	f := setUp(t, map[string]string{"a": "top\nend\n"})
	f.edit("a", "top\n", "top\nimport a\n")
	first := f.Listing().LastTurn
	f.nextTurn()
	f.edit("a", "end", "import b\nend")
	f.nextTurn()
	f.edit("a", "import a", "import A")
	f.wantClash(f.UndoTurn(first), "a later turn")
	f.undoLastTurn()
	f.check(f.UndoTurn(first).Apply())
	f.want("a", "top\nimport b\nend\n")
}

func TestWhatTheUserPutBackByHandIsNoLongerAChange(t *testing.T) {
	f := setUp(t, map[string]string{"a": numbered(30)})
	f.edit("a", "line 2.\n", "")
	f.edit("a", "line 20.", "agent")
	f.retype("a", "line 3.", "line 2.\nline 3.")
	f.Refresh()
	lacks(t, f.file("a").Patch(-1), "line 2.")
	f.undoLastTurn()
	f.want("a", numbered(30))
}

func TestAnUndoFollowsLineEndingsThatTheUserConverted(t *testing.T) {
	f := setUp(t, map[string]string{"a": "a\r\nb\r\n"})
	f.edit("a", "b", "B")
	f.put("a", "a\nB\n")
	f.undoLastTurn()
	f.want("a", "a\nb\n")
}

func TestALastLineThatComesBackDoesNotRunIntoTheUsersNext(t *testing.T) {
	f := setUp(t, map[string]string{"a": "a\nb"})
	f.edit("a", "b", "B\n")
	f.put("a", "a\nB\nmine\n")
	f.undoLastTurn()
	f.want("a", "a\nb\nmine\n")
}

func TestEveryKindOfChangeIsUndoneExactlyAfterARestart(t *testing.T) {
	f := setUp(t, map[string]string{
		"a": "a\n", "b": "b\n", "run.sh": "x\r\n", "logo.png": "\x00\x01", "text": "t\r\n", "dir/sub/x": "x", "dir/y.bin": "\x00\xff", "pkg/z": "z",
	})
	f.check(os.Chmod(f.abs("run.sh"), 0o755))
	f.check(os.Mkdir(f.abs("dir/empty"), 0o755))
	f.check(os.Chmod(f.abs("dir"), 0o700))
	f.check(os.Chmod(f.abs("pkg"), 0o750))
	before := f.tree()
	for _, move := range [][2]string{{"a", "t"}, {"b", "a"}, {"t", "b"}, {"pkg", "lib/pkg"}} {
		f.do("rename_file", params{"path": move[0], "to": move[1]})
	}
	f.edit("b", "a", "A")
	f.edit("run.sh", "x", "y")
	f.do("delete_file", params{"path": "run.sh"})
	f.do("write_file", params{"path": "run.sh", "content": "again"})
	f.do("delete_file", params{"path": "dir"})
	f.do("write_file", params{"path": "new/deep/empty", "content": ""})
	f.do("write_file", params{"path": "brief", "content": "x"})
	f.do("delete_file", params{"path": "brief"})
	f.attachment = []byte("\x89PNG\x00")
	for _, name := range []string{"logo.png", "text", "new/shot.png"} {
		f.do("save_attachment", params{"file": "attachment-1", "path": name})
		f.want(name, "\x89PNG\x00")
	}
	f.check(f.restart())
	contains(t, f.file("logo.png").Note, "It is binary, 5 B. It was binary, 2 B.")
	if b := f.file("b"); b.Status != Renamed || b.From != "a" || b.Diff.Added != 1 {
		t.Errorf("b is %+v", b)
	}
	f.undoLastTurn()
	f.wantTree(before)
}

func TestAFileIsNotRemovedOrReplacedOverTheUsersWork(t *testing.T) {
	f := setUp(t, map[string]string{"gone": "x\n", "moved": "x\n", "edited": "x\n"})
	f.do("write_file", params{"path": "new", "content": "x\n"})
	f.do("delete_file", params{"path": "gone"})
	f.do("rename_file", params{"path": "moved", "to": "there"})
	f.edit("edited", "x", "y")
	for _, name := range []string{"new", "gone", "moved"} {
		f.put(name, "x\nmine\n")
	}
	f.check(os.Remove(f.abs("edited")))
	contains(t, f.wantClash(f.UndoHunk(f.file("new"), 0), "added to it").Diff.Unified("a", "a"), "+mine")
	f.wantClash(f.UndoFile(f.file("gone")), "taken the name gone")
	f.wantClash(f.UndoFile(f.file("there")), "taken the name moved")
	f.wantClash(f.UndoFile(f.file("edited")), "no longer there")
}

func TestAnUndoIsOnlyWhatItsPreviewShowed(t *testing.T) {
	f := setUp(t, map[string]string{"a": numbered(20)})
	f.edit("a", "line 2.", "agent")
	u := f.UndoFile(f.file("a"))
	f.edit("a", "line 19.", "more")
	if err := u.Apply(); err == nil || !strings.Contains(err.Error(), "since the preview") {
		t.Fatalf("got %v", err)
	}
	contains(t, f.get("a"), "agent", "more")
}

func TestAnUndoThatFailsPartWayIsTakenBack(t *testing.T) {
	f := setUp(t, map[string]string{"a": "a\n", "b": "b\n", "c": "c\n", "z": "z\n"})
	f.edit("a", "a", "A")
	f.do("rename_file", params{"path": "b", "to": "B2"})
	f.do("delete_file", params{"path": "c"})
	f.do("write_file", params{"path": "d", "content": "d"})
	f.do("delete_file", params{"path": "z"})
	u := f.UndoTurn(f.Listing().LastTurn)
	f.put("z", "in the way")
	before := f.tree()
	if err := transact(&journal{}, u.fileUndos); err == nil || !strings.Contains(err.Error(), "nothing was undone") {
		t.Fatalf("got %v", err)
	}
	f.wantTree(before)
}

func TestTheUsersDeletionsAndRenamesAreToldAndUndoneApartFromTheAgents(t *testing.T) {
	f := setUp(t, map[string]string{"a": "a\n", "b": "b\n"})
	start := time.Now()
	f.edit("a", "a", "A")
	if f.asUser("rename_file", params{"path": "a", "to": "c"}) != nil || f.asUser("delete_file", params{"path": "b"}) != nil {
		t.Fatal("refused")
	}
	contains(t, strings.Join(f.notices, ""), "The user renamed a to c.", "The user deleted b.")
	if f.asUser("write_file", params{"path": "c", "content": ""}) == nil {
		t.Error("creating a file emptied one of that name")
	}
	f.check(f.UndoSince(start).Apply())
	f.want("c", "a\n")
	f.check(f.UndoFile(f.file("c")).Apply())
	f.check(f.UndoFile(f.file("b")).Apply())
	f.want("a", "a\n")
	f.want("b", "b\n")
}

func TestUndoSinceSparesEarlierChanges(t *testing.T) {
	f := setUp(t, map[string]string{"a": "1\n"})
	f.edit("a", "1", "2")
	moment := f.histories[0].changes[0].Time.Add(time.Nanosecond)
	for _, step := range []string{"23", "34"} {
		f.nextTurn()
		f.edit("a", step[:1], step[1:])
	}
	f.check(f.UndoSince(moment).Apply())
	f.want("a", "2\n")
}
