package changes

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/copane/copane/internal/text/diff"
)

// A scribe makes random changes, in lines that say who wrote them.
type scribe struct {
	*rand.Rand
	written int
}

func (s *scribe) change(text, author string) string {
	lines := diff.Lines(text)
	for range 1 + s.IntN(2) {
		var add []string
		for range s.IntN(3) {
			s.written++
			add = append(add, fmt.Sprintf("%s %d.\n", author, s.written))
		}
		at := s.IntN(len(lines) + 1)
		lines = slices.Replace(lines, at, min(at+s.IntN(3), len(lines)), add...)
	}
	return strings.Join(lines, "")
}

func linesBy(text, author string) []string {
	return slices.DeleteFunc(diff.Lines(text), func(l string) bool { return !strings.HasPrefix(l, author) })
}

func (f *fixture) patches() (text string) {
	f.Refresh()
	for _, file := range f.Listing().Files {
		text += file.Patch(-1)
	}
	return text
}

func TestUndoingTurnsFromTheNewestPassesThroughEveryEarlierVersion(t *testing.T) {
	for seed := range uint64(25) {
		r := rand.New(rand.NewPCG(seed, 1))
		random := func() (text string) {
			for range r.IntN(12) {
				text += []string{"a\n", "b\r\n", "\n", "}\r\n", "c"}[r.IntN(5)]
			}
			return text
		}
		f := setUp(t, map[string]string{"a": random()})
		var versions []string
		for range 5 {
			before := f.get("a")
			if f.nextTurn(); f.try("write_file", params{"path": "a", "content": random()}).Error == nil {
				versions = append(versions, before)
			}
		}
		f.check(f.restart())
		for _, version := range slices.Backward(versions) {
			f.undoLastTurn()
			f.want("a", version)
		}
	}
}

func TestNoUndoEverLosesOrRevivesWhatTheUserWroteOrDeleted(t *testing.T) {
	undone, clashed := 0, 0
	for seed := range uint64(60) {
		s := &scribe{Rand: rand.New(rand.NewPCG(seed, 2))}
		f := setUp(t, map[string]string{"a": numbered(30)})
		var deleted []string
		for range 14 {
			before := f.get("a")
			switch roll := s.IntN(3); {
			case roll == 0:
				after := s.change(before, "user")
				f.put("a", after)
				deleted = append(deleted, slices.DeleteFunc(diff.Lines(before), func(l string) bool { return strings.Contains(after, l) })...)
			case roll == 1 || f.patches() == "":
				f.nextTurn()
				f.try("write_file", params{"path": "a", "content": s.change(before, "agent")})
			default:
				file := f.file("a")
				hunk := s.IntN(len(file.Hunks))
				u := []*Undo{f.UndoHunk(file, hunk), f.UndoTurn(file.Hunks[hunk].Turn), f.UndoFile(file)}[s.IntN(3)]
				if len(u.Clashes) > 0 {
					f.wantClash(u, "same lines")
					clashed++
					continue
				}
				f.check(u.Apply())
				undone++
				contains(t, f.get("a"), append(linesBy(before, "user"), linesBy(before, "line")...)...)
				lacks(t, f.get("a"), deleted...)
				if strings.Contains(u.Title, "the changes to") {
					lacks(t, f.get("a"), "agent")
				}
			}
		}
		shown := f.patches()
		lacks(t, shown, "+user")
		if f.check(f.restart()); f.patches() != shown {
			t.Fatalf("seed %d: a restart changed the diff from\n%s\nto\n%s", seed, shown, f.patches())
		}
	}
	if undone < 50 || clashed < 10 {
		t.Errorf("only %d undos and %d clashes were tried", undone, clashed)
	}
}
