package input

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/ui/internal/keymap"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/pane/panetest"
)

// silent is a model that works until it is stopped.
type silent struct{}

func (silent) Run(ctx context.Context, _ session.Request, _ func(session.Delta)) (session.Reply, error) {
	<-ctx.Done()
	return session.Reply{}, ctx.Err()
}

// shelf is a source that offers the names which hold the query.
type shelf []string

func (shelf) Kind() string  { return "file" }
func (shelf) Title() string { return "Files" }

func (s shelf) Search(_ context.Context, query string, found func([]reference.Candidate)) error {
	var rows []reference.Candidate
	for _, name := range s {
		if at := strings.Index(name, query); at >= 0 {
			rows = append(rows, reference.Candidate{Pointer: reference.File(name), Text: name, Matched: []int{at}})
		}
	}
	found(rows)
	return nil
}

func (shelf) Resolve(_ context.Context, p reference.Pointer) (reference.Content, error) {
	return reference.Content{Text: "package " + p.Label}, nil
}

type rig struct {
	*Input
	tb     testing.TB
	host   *panetest.Host
	posted chan func()
}

func newRig(tb testing.TB) *rig {
	r := &rig{tb: tb, host: panetest.NewHost(nil), posted: make(chan func(), 1024)}
	s := session.New(session.Options{Gate: surfaces.NewGate(surfaces.Options{}), Runner: silent{}})
	r.Input = New(r.host, composer.New(composer.Options{
		Session: s,
		Sources: []reference.Source{shelf{"src/loop.go", "src/queue.go", "evil\x1b[2J.go"}},
		Commands: func() []composer.Command {
			return []composer.Command{{Name: "new", Summary: "Start afresh"}, {Name: "model", Args: "[name]", Summary: "Choose"}}
		},
		Expand:   func(text string) string { return text },
		Attacher: noMedia{},
		OnPoint:  func(reference.Pointer) {},
		OnChange: func() {},
		Shell:    func(string) {},
		Post:     func(fn func()) { r.posted <- fn },
	}))
	r.host.Keys = map[string]string{}
	for _, command := range r.Commands() {
		r.host.Keys[command.ID] = command.Keys[0]
	}
	tb.Cleanup(func() { r.composer.Close(); s.Stop() })
	return r
}

func use(t *testing.T, play func(*rig)) {
	synctest.Test(t, func(t *testing.T) { play(newRig(t)) })
}

// screen lets the background finish, then draws 48 columns.
func (r *rig) screen(height int) string {
	r.tb.Helper()
	for synctest.Wait(); len(r.posted) > 0; synctest.Wait() {
		(<-r.posted)()
	}
	r.composer.Tick()
	return panetest.Screen(r.tb, r, 48, height)
}

// shows compares the screen with rows whose rules are cut short.
func (r *rig) shows(rows ...string) {
	r.tb.Helper()
	got := r.screen(20)
	for strings.Contains(got, "──") {
		got = strings.ReplaceAll(got, "──", "─")
	}
	if want := strings.Join(rows, "\n"); got != want {
		r.tb.Fatalf("the screen is\n%s\nwant\n%s", got, want)
	}
}

func (r *rig) hints(want string) {
	r.tb.Helper()
	if got := termtext.Plain(strings.Join(keymap.Map{}.Hints(r.Commands()), ", ")); !strings.HasPrefix(got, want) {
		r.tb.Errorf("the hints are %q, want %q first", got, want)
	}
}

func (r *rig) click(kind pane.MouseKind, x, y int) {
	r.Mouse(pane.Mouse{Point: pane.Point{X: x, Y: y}, Kind: kind})
}

func TestAnEmptyDraftTeachesAndTakesTwoRows(t *testing.T) {
	use(t, func(r *rig) {
		r.shows("─", "› Ask, @ to mention, / for commands")
		if !r.Empty() || r.Clear() || r.Escape() || r.Capturing() {
			t.Error("an empty draft must leave ctrl+c, esc and tab to the root")
		}
	})
}

func TestALineOf52CharactersFitsIn56Columns(t *testing.T) {
	use(t, func(r *rig) {
		panetest.Type(r, strings.Repeat("abc ", 12)+"abcd")
		if rows := r.Draw(56, 20, true).Rows; len(rows) != 2 {
			t.Errorf("rows = %q", rows)
		}
	})
}

func TestTheRealCursorFollowsWideCharacters(t *testing.T) {
	use(t, func(r *rig) {
		panetest.Type(r, "你好")
		panetest.Press(r, "left")
		if got := *r.Draw(40, 10, true).Cursor; got != (pane.Point{X: promptWidth + 2, Y: 1}) {
			t.Errorf("cursor = %+v", got)
		}
		if r.Draw(40, 10, false).Cursor != nil {
			t.Error("a cursor shows without focus")
		}
	})
}

func TestThreeKeysBreakTheLine(t *testing.T) {
	use(t, func(r *rig) {
		panetest.Press(r, "a", "ctrl+j", "b", "alt+enter", "c", "shift+enter", "d")
		r.shows("─", "› a", "  b", "  c", "  d")
	})
}

func TestKeysAreWellSpelledAndLeaveTheRootItsOwn(t *testing.T) {
	roots := strings.Fields("ctrl+y ctrl+n ctrl+p ctrl+o ctrl+t ctrl+l ctrl+z ctrl+c pgup pgdown ctrl+home ctrl+end shift+tab alt+o alt+z")
	owners := map[string]string{}
	for _, command := range newRig(t).Commands() {
		for _, key := range command.Keys {
			parsed, err := keymap.Parse(key)
			if owner, taken := owners[key]; err != nil || parsed != key || slices.Contains(roots, key) || taken && owner != command.ID {
				t.Errorf("%s cannot have %q", command.ID, key)
			}
			owners[key] = command.ID
		}
	}
}

func TestAShortPasteShowsAndALongOneFolds(t *testing.T) {
	use(t, func(r *rig) {
		r.Paste("a\r\nb\rc")
		r.shows("─", "› a", "  b", "  c")
		r.Clear()
		r.Paste(strings.Repeat("line\n", 499) + "last")
		r.shows("─", "› [pasted 500 lines]")
		r.hints("enter send, alt+e open paste")
		panetest.Press(r, "backspace", "ctrl+_", "alt+e", "backspace")
		if got := r.screen(3); !strings.HasSuffix(got, "↑ more\n› line\n  las") {
			t.Errorf("the screen is\n%s", got)
		}
	})
}

func TestTheMenuHoldsStillAndARowCanBeClicked(t *testing.T) {
	use(t, func(r *rig) {
		panetest.Type(r, "see @")
		r.shows("Files", "▸ src/loop.go", "  src/queue.go", "  evil␛[2J.go", "  │ package loop.go", "  │", "  │", "─", "› see @")
		r.hints("enter pick, tab complete, esc cancel")
		panetest.Type(r, "s")
		r.shows("Files", "▸ src/loop.go", "  src/queue.go", "", "  │ package loop.go", "  │", "  │", "─", "› see @s")
		r.click(pane.Click, 5, 2)
		r.shows("@queue.go 4 tok ×", "─", "› see @queue.go")
		r.click(pane.Click, 16, 0)
		r.shows("─", "› see")
	})
}

func TestCommandsAndShellLinesLookTheirPart(t *testing.T) {
	use(t, func(r *rig) {
		panetest.Type(r, "/")
		r.shows("▸ /new           Start afresh", "  /model [name]  Choose", "─", "› /")
		panetest.Type(r, "nwe\n")
		r.shows("There is no /nwe. Did you mean /new? To send", "this as text, start with a space.", "─", "› /nwe")
		r.Clear()
		panetest.Type(r, "!ls")
		r.shows("─ shell command ─", "› !ls")
		r.hints("enter run")
	})
}

func TestTheQueueSaysWhatWillHappen(t *testing.T) {
	use(t, func(r *rig) {
		panetest.Type(r, "go\na\nb")
		r.shows("queued 1  a", "─ enter after this turn · ctrl+s next step ─", "› b")
		r.hints("enter queue, ctrl+s steer, alt+up edit queue")
		panetest.Press(r, "ctrl+s", "alt+up")
		r.shows(
			"steering  b                            next step",
			"queued 2  a                              editing",
			"─ editing queued 2 of 2 · held till saved ─", "› a")
		r.hints("enter save, esc cancel, ctrl+s steer, ctrl+x drop")
		panetest.Press(r, "enter")
		r.composer.Stop()
		r.shows("paused 1  b", "paused 2  a", "Paused. enter on an empty draft resumes.", "─", "› Ask, @ to mention, / for commands")
		r.hints("enter resume")
	})
}

func TestALongQueueIsBoundedAndFollowsTheEditedEntry(t *testing.T) {
	use(t, func(r *rig) {
		for n := range 10 {
			panetest.Type(r, fmt.Sprintf("m%d\n", n))
		}
		r.shows("queued 1  m1", "queued 2  m2", "queued 3  m3", "and 6 more", "─", "› Ask, @ to mention, / for commands")
		panetest.Press(r, "alt+up")
		if got := r.screen(20); !strings.Contains(got, "queued 9  m9") {
			t.Errorf("the screen is\n%s", got)
		}
	})
}

func TestAnOfferIsMarkedAndTakenByOneKey(t *testing.T) {
	use(t, func(r *rig) {
		panetest.Type(r, "mine")
		r.composer.Offer("run \x1b[2Jit")
		r.shows("┃ Agent's draft  alt+a take · alt+x dismiss", "┃ run ␛[2Jit", "─", "› mine")
		panetest.Press(r, "alt+a")
		r.shows("─", "› mine", "  run ␛[2Jit")
	})
}

func TestClearingIsUndoneWithTheAttachments(t *testing.T) {
	use(t, func(r *rig) {
		r.composer.Attach(session.Attachment{ID: "a1", Name: "logo.png", Data: make([]byte, 2048)})
		panetest.Type(r, "save")
		if !r.Clear() || !r.Empty() {
			t.Error("the draft was not cleared")
		}
		panetest.Press(r, "ctrl+_")
		r.shows("+logo.png 2.0 kB ×", "─", "› save")
		panetest.Press(r, "alt+r")
		r.shows("─", "› save")
	})
}

func TestAClickSetsTheCaretAndTheEditorReplacesTheText(t *testing.T) {
	use(t, func(r *rig) {
		r.Paste("one\n你好")
		r.screen(20)
		r.click(pane.Click, promptWidth+2, 2)
		panetest.Press(r, "x", "ctrl+g")
		r.host.Answer(r.host.Dialog.Text + "!\n")
		r.shows("─", "› one", "  你x好!")
	})
}

func TestAnySizeIsDrawnWithinBoundsAndKeepsTheDraft(t *testing.T) {
	use(t, func(r *rig) {
		panetest.Type(r, "go\na\nb\nc\nd\ne\n")
		r.composer.Offer("an offer 你好")
		for n := range 8 {
			r.composer.Point(reference.File(fmt.Sprintf("文档%d.md", n)))
		}
		panetest.Type(r, "你好👩‍💻\t @")
		before := r.screen(30)
		for width := 1; width <= 32; width++ {
			for height := 1; height <= 22; height++ {
				frame := r.Draw(width, height, true)
				tooWide := slices.ContainsFunc(frame.Rows, func(row string) bool { return termtext.Width(row) > width })
				if tooWide || len(frame.Rows) > height || frame.Cursor.X >= width || frame.Cursor.Y >= len(frame.Rows) {
					t.Fatalf("at %dx%d: %q, cursor %+v", width, height, frame.Rows, frame.Cursor)
				}
			}
		}
		if after := r.screen(30); after != before {
			t.Errorf("the screen was\n%s\nand is\n%s", before, after)
		}
	})
}

// BenchmarkKey is one key and its frame, after a paste of 1 MB.
func BenchmarkKey(b *testing.B) {
	lines, oneLine := strings.Repeat("a line of a log, of 32 bytes ..\n", 1<<15), strings.Repeat(`{"k":"é"}`, 1<<20/10)
	for _, test := range []struct{ name, paste, key string }{
		{"short", "a short draft", "end"},
		{"folded", lines, "end"},
		{"opened", lines, "alt+e"},
		{"opened_one_line", oneLine, "alt+e"},
		{"opened_tokens", strings.Repeat(strings.Repeat("x", 1000)+reference.File("a.go").Token()+"\n", 1<<10), "alt+e"},
	} {
		b.Run(test.name, func(b *testing.B) {
			r := newRig(b)
			r.Paste(test.paste)
			panetest.Press(r, test.key)
			b.ReportAllocs()
			for n := 0; b.Loop(); n++ {
				if n%2 == 0 {
					r.composer.Insert("x")
				} else {
					r.composer.Do(composer.DeleteLeft)
				}
				r.Draw(56, 20, true)
			}
		})
	}
}

func BenchmarkPasteOneMegabyte(b *testing.B) {
	text := strings.Repeat("a line of a log, of 32 bytes .\r\n", 1<<15)
	r := newRig(b)
	for b.Loop() {
		r.Paste(text)
		r.Draw(56, 20, true)
		r.Clear()
	}
}

// noMedia admits any file, and finds none behind a reference.
type noMedia struct{}

func (noMedia) Admit([]session.Attachment, session.Attachment) error { return nil }

func (noMedia) Media(context.Context, reference.Pointer) (*session.Attachment, error) {
	return nil, nil
}
