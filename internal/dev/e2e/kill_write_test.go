//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/copane/copane/internal/dev/testkit"
)

// TestKillDuringAWrite runs COPANE_TEST_KILLS rounds of each kind. It watches the
// disk, and kills copane as soon as a temporary file or the first new byte shows.
func TestKillDuringAWrite(t *testing.T) {
	rounds, err := strconv.Atoi(os.Getenv("COPANE_TEST_KILLS"))
	if err != nil {
		rounds = 1
	}
	var body strings.Builder
	for n := range 4000 {
		fmt.Fprintln(&body, n, strings.Repeat("abcdefg", 150))
	}
	before, after := "first\n"+body.String(), "Second\n"+body.String()
	for round := range rounds {
		for _, aim := range []string{"hard link", "temporary file", "just written"} {
			t.Run(fmt.Sprint(aim, " ", round), func(t *testing.T) {
				s := newScene(t)
				s.user.WriteFile("big/a.txt", before)
				files := 1
				if aim == "hard link" {
					files++
					if err := os.Link(s.user.Path("big/a.txt"), s.user.Path("big/link.txt")); err != nil {
						t.Fatal(err)
					}
				}
				s.model.Reply(call("edit_file", "path", "big/a.txt", "old", "first", "new", "Second"))
				s.model.Reply(s.model.Hold())
				job := s.user.Spawn("", s.model.Flags("-p", "go", "--approve", "edits")...)
				s.spinUntil(func() bool {
					return aim == "temporary file" && len(s.inBig()) > files || s.firstByte("big/a.txt") == 'S'
				})
				job.Signal(syscall.SIGKILL)
				job.Wait()
				left := s.user.ReadFile("big/a.txt")
				torn := left != before && left != after
				t.Logf("the kill left it torn: %t, and a temporary file: %t", torn, len(s.inBig()) > files)

				s.model = testkit.NewModel(t)
				s.open("-c")
				if names := s.inBig(); len(names) != files {
					t.Errorf("the folder holds %v", names)
				}
				s.Press("alt+3")
				switch s.user.ReadFile("big/a.txt") {
				case after:
					s.WaitFor("Second")
					s.Press("t")
					s.WaitFor("enter undo")
					s.Press("enter")
					s.eventually("the undo", func() bool { return s.user.ReadFile("big/a.txt") == before })
				case before:
					s.WaitFor("No changes yet")
				default:
					t.Error("the file is neither old nor new")
				}
			})
		}
	}
}

// spinUntil does not pause, as a write is over within milliseconds.
func (s *scene) spinUntil(done func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); {
		if time.Now().After(deadline) {
			s.t.Fatal("the write never began")
		}
	}
}

func (s *scene) inBig() []string {
	names, _ := filepath.Glob(s.user.Path("big/*")) // the pattern is valid
	return names
}

func (s *scene) firstByte(name string) byte {
	var first [1]byte
	if file, err := os.Open(s.user.Path(name)); err == nil {
		_, _ = file.Read(first[:])
		file.Close()
	}
	return first[0]
}
