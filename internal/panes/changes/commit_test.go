package changes

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"strings"
	"testing"
)

// eachChange runs a test for each kind of change, in a folder of its own.
func eachChange(t *testing.T, test func(f *fixture, action string, p params)) {
	for name, p := range map[string]params{
		"edit_file":   edit("dir/a", "one", "two"),
		"write_file":  {"path": "new/b", "content": "x\n"},
		"delete_file": {"path": "dir"},
		"rename_file": {"path": "dir", "to": "other"},
	} {
		t.Run(name, func(t *testing.T) {
			test(setUp(t, map[string]string{"dir/a": "one\n", "dir/b": ""}), name, p)
		})
	}
}

// storedFirst returns what had been stored at the moment before do changed the disk.
func (f *fixture) storedFirst(do func()) (stored map[string]json.RawMessage) {
	before := f.tree()
	f.options.Flush = func() error {
		if !maps.Equal(f.tree(), before) {
			f.t.Error("the disk was changed before the record was stored")
		}
		stored = maps.Clone(f.records)
		return nil
	}
	do()
	f.options.Flush = func() error { return nil }
	return stored
}

func TestAChangeCanBeUndoneAfterAKillThatFollowsItAtOnce(t *testing.T) {
	eachChange(t, func(f *fixture, action string, p params) {
		before := f.tree()
		f.records = f.storedFirst(func() { f.do(action, p) })
		f.check(f.restart())
		f.undoLastTurn()
		f.wantTree(before)
	})
}

func TestARecordWhoseChangeWasNeverMadeIsDropped(t *testing.T) {
	eachChange(t, func(f *fixture, action string, p params) {
		stored := f.storedFirst(func() { f.do(action, p) })
		f.undoLastTurn()
		f.records = stored
		f.check(f.restart())
		if len(f.Listing().Files) > 0 || len(f.records) > 0 {
			f.t.Errorf("still listed: %v, and stored: %s", f.Listing().Files, f.records)
		}
	})
}

func TestAnUndoIsKnownAfterAKillThatFollowsItAtOnce(t *testing.T) {
	eachChange(t, func(f *fixture, action string, p params) {
		f.do(action, p)
		f.records = f.storedFirst(f.undoLastTurn)
		f.check(f.restart())
		if turn := f.Listing().LastTurn; turn != 0 {
			f.t.Errorf("turn %d is still there to undo", turn)
		}
	})
}

func TestNothingChangesWhileItsRecordCannotBeSaved(t *testing.T) {
	eachChange(t, func(f *fixture, action string, p params) {
		before := f.tree()
		full := func() error { return errors.New("the disk is full") }
		f.options.Flush = full
		contains(f.t, f.refused(action, p), "undo record", "the disk is full")
		f.wantTree(before)
		if len(f.records) > 0 {
			f.t.Errorf("still stored: %s", f.records)
		}

		f.options.Flush = func() error { return nil }
		f.do(action, p)
		f.options.Flush = full
		f.undoLastTurn()
		f.wantTree(before)
	})
}

func TestWhatTheUserSavesWhileTheRecordIsStoredIsKept(t *testing.T) {
	for action, p := range map[string]params{"edit_file": edit("a", "one", "two"), "delete_file": {"path": "a"}} {
		f := setUp(t, map[string]string{"a": "one\n"})
		f.options.Flush = func() error { return os.WriteFile(f.abs("a"), []byte("my own\n"), 0o644) }
		f.refused(action, p)
		f.want("a", "my own\n")
	}
}

// killedAfter leaves the journal of a change that had noted these intents.
func (f *fixture) killedAfter(intents ...intent) (dir string) {
	j := journal{dir: f.t.TempDir(), keep: true}
	defer j.close()
	for _, i := range intents {
		f.check(j.note(i))
	}
	_, err := j.file.WriteString(`{"path":"cut`)
	f.check(err)
	return j.dir
}

func TestRecoveryLeavesAFileWhollyOldOrWhollyNew(t *testing.T) {
	const old = "0123456789"
	for _, c := range []struct{ new, found, want string }{
		{"abcdefghijklm", "abcd456789", old},
		{"abcdefghijklm", "abcdefghijk", old},
		{"abc", "abc3456789", old},
		{"abc", "abc", "abc"},
		{"abc", old, old},
		{"abc", "saved by me since", "saved by me since"},
		{"abc", "01", "01"},
	} {
		f := setUp(t, map[string]string{"a": c.found})
		dir := f.killedAfter(intent{Path: f.abs("a"), InPlace: &contents{Old: []byte(old), New: []byte(c.new)}})
		notes := Recover(dir)
		f.want("a", c.want)
		if left, _ := os.ReadDir(dir); len(left) > 0 || (len(notes) > 0) != (c.found != c.want) {
			t.Errorf("%q: said %q, and left %v", c.found, notes, left)
		}
	}
}

func TestRecoveryClearsTemporaryFilesAndEndsATradeOfNames(t *testing.T) {
	f := setUp(t, map[string]string{"a": "A", "b": "B", "c": "C"})
	want := f.tree()
	f.put("new/deep/.spare", "half")
	f.check(errors.Join(os.Rename(f.abs("b"), f.abs(".b")), os.Rename(f.abs("c"), f.abs(".c"))))
	dir := f.killedAfter(
		intent{Path: f.abs("new/deep/x"), Made: f.abs("new")},
		intent{Path: f.abs("new/deep/x"), Temp: f.abs("new/deep/.spare")},
		intent{Path: f.abs("b"), Aside: f.abs(".a"), To: f.abs("a")},
		intent{Path: f.abs("a"), Aside: f.abs(".b"), To: f.abs("b")},
		intent{Path: f.abs("c"), Aside: f.abs(".c")},
	)
	contains(t, strings.Join(Recover(dir), "\n"), f.abs("c"), "whole again")
	f.wantTree(want)
}

func TestRecoveryLeavesAloneAWriteThatIsUnderWay(t *testing.T) {
	f := setUp(t, map[string]string{".spare": "half"})
	j := journal{dir: t.TempDir()}
	defer j.close()
	f.check(j.note(intent{Path: f.abs("a"), Temp: f.abs(".spare")}))
	Recover(j.dir)
	f.want(".spare", "half")
}
