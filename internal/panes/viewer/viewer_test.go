package viewer

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOpeningALargeFileReadsOnlyItsStart(t *testing.T) {
	f := newFixture(t)
	f.write("log", numberedLines(1, largeLines))
	must(t, f.Open("log", 0))
	s := f.State()
	if blocks, _ := s.Doc.text.counted(); blocks > 1 || s.Window.Lines[0].Text != "line 1" {
		t.Errorf("%d blocks were counted to show %q", blocks, s.Window.Lines[0].Text)
	}
	f.GoTo(150_000)
	if s = f.untilCursorOn("line 150000"); len(s.Window.Lines) > 3*margin {
		t.Errorf("%d lines are in memory", len(s.Window.Lines))
	}
	f.GoTo(End)
	f.untilCursorOn("line 200000")
}

func TestAFileOfOneHugeLineShowsItsStartAtOnce(t *testing.T) {
	f := newFixture(t)
	f.write("dump", strings.Repeat("é", 2*maxInMemory)+"\nsecond")
	must(t, f.Open("dump", 0))
	if line, _ := f.State().Window.Line(1); !line.Cut || len(line.Text) > maxLineBytes || strings.Trim(line.Text, "é") != "" {
		t.Errorf("line 1 has %d bytes, cut: %v", len(line.Text), line.Cut)
	}
	f.GoTo(End)
	f.untilCursorOn("second")
}

func TestThePlaceSurvivesEveryWayOfSaving(t *testing.T) {
	f := newFixture(t)
	path := f.write("src/a.txt", numberedLines(1, 100))
	must(t, f.Open("src/a.txt", 50))
	cursorAt := func(line int) {
		t.Helper()
		f.until("a reload", func(s State) bool {
			text, _ := s.Window.Line(line)
			return s.Place.Cursor == line && text.Text == "line 50"
		})
	}
	must(t, os.Rename(f.write("src/a.tmp", "new\n"+numberedLines(1, 99)+"changed\n"), path))
	cursorAt(51)

	must(t, os.RemoveAll(filepath.Dir(path)))
	f.until("the deletion", func(s State) bool { return strings.Contains(s.Doc.Note, "deleted") })
	f.write("src/a.txt", "again\n"+numberedLines(1, 100))
	cursorAt(51)

	f.write("src/a.txt", numberedLines(41, 100))
	f.until("a rewrite", func(s State) bool { return s.LastLine() == 60 })
}

func TestAGrowingLogIsFollowedOnlyFromItsEnd(t *testing.T) {
	for _, lines := range []int{100, largeLines} {
		f := newFixture(t)
		f.write("log", numberedLines(1, lines)+"end\n")
		must(t, f.Open("log", End))
		f.untilCursorOn("end")
		f.add("log", "more\nand more\n")
		f.untilCursorOn("and more")

		f.GoTo(lines + 1)
		f.untilCursorOn("end")
		f.add("log", "unseen\n")
		if s := f.until("growth", func(s State) bool { return s.Window.Last() == lines+4 }); s.Place.Cursor != lines+1 {
			t.Errorf("the cursor moved to %d", s.Place.Cursor)
		}
	}
}

func TestTheIndexIsKeptOnlyWhileAFileGrows(t *testing.T) {
	f := newFixture(t)
	before := f.openLog(numberedLines(1, largeLines))
	must(t, before.countTo(t.Context(), End))
	f.add("log", "more\n")
	grown, err := openFile(before.Path, before)
	must(t, err)
	if blocks, _ := grown.text.counted(); blocks != before.text.blocks()-1 {
		t.Errorf("%d of %d blocks were kept", blocks, before.text.blocks())
	}
	f.write("log", numberedLines(2, largeLines+9))
	rewritten, err := openFile(before.Path, grown)
	must(t, err)
	if blocks, _ := rewritten.text.counted(); blocks != 0 {
		t.Errorf("%d blocks were kept of another content", blocks)
	}
}

func TestAnUnchangedLargeFileIsNotReadAgain(t *testing.T) {
	f := newFixture(t)
	must(t, f.Open(f.write("log", numberedLines(1, largeLines)), 0))
	before := f.State().Doc
	if f.Reload(); f.State().Doc != before {
		t.Error("its index was thrown away")
	}
}

func TestATruncatedLogShowsWhatIsLeft(t *testing.T) {
	f := newFixture(t)
	f.write("log", numberedLines(1, largeLines))
	must(t, f.Open("log", 150_000))
	f.untilCursorOn("line 150000")
	f.write("log", "rotated\n")
	f.untilCursorOn("rotated")
}

func TestBackAndReopeningReturnToThePlace(t *testing.T) {
	f := newFixture(t)
	f.write("a", numberedLines(1, 100))
	f.write("b", numberedLines(101, 200))
	must(t, f.Open("a", 70))
	must(t, f.Open("b", 5))
	must(t, f.Open("a", 0))
	f.untilCursorOn("line 70")
	must(t, f.Back())
	if s := f.untilCursorOn("line 105"); s.CanGoBack {
		t.Error("the history holds a file twice")
	}
}

func TestAFailedOpenLeavesTheViewerAsItWas(t *testing.T) {
	f := newFixture(t)
	f.write("dir/a", "text")
	must(t, f.Open("dir/a", 0))
	for name, want := range map[string]string{"dir": "is a folder", "gone": "cannot open gone"} {
		if err := f.Open(name, 0); err == nil || !strings.Contains(err.Error(), want) || f.State().Doc.Name != "dir/a" {
			t.Errorf("opening %s: %v", name, err)
		}
	}
}

func TestSaveAndLoadRestoreTheFileAndPlace(t *testing.T) {
	f := newFixture(t)
	path := f.write("my docs/文档.txt", numberedLines(1, 100))
	must(t, f.Open(path, 60))
	saved, place := f.Save(), f.State().Place
	f.renew()
	if f.State().Doc != nil || f.Save() != nil || f.observe() != nil {
		t.Error("a new viewer has state")
	}
	must(t, f.Load(saved))
	if s := f.untilCursorOn("line 60"); s.Place.Top != place.Top {
		t.Errorf("the top line is %d, want %d", s.Place.Top, place.Top)
	}
	f.renew()
	must(t, os.Remove(path))
	must(t, f.Load(saved))
	f.expect(f.State().Doc.Note, "deleted")
	f.renew()
	if f.Load([]byte(`{"path":`)) == nil {
		t.Error("a damaged record loaded")
	}
}

func TestAMoveFromAnOldSnapshotIsDropped(t *testing.T) {
	f := newFixture(t)
	f.write("a", numberedLines(1, 100))
	must(t, f.Open("a", 0))
	old := f.State()
	f.GoTo(80)
	old.Place.Cursor = 2
	if f.Move(old); f.State().Place.Cursor != 80 {
		t.Errorf("the cursor is on %d", f.State().Place.Cursor)
	}
}
