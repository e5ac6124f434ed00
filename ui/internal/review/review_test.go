package review

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/pane/panetest"
)

type fixture struct {
	*Review
	t         *testing.T
	host      *panetest.Host
	decisions []surfaces.Decision
	allowed   []string
	allowErr  error
}

func setUp(t *testing.T, card *surfaces.Card) *fixture {
	f := &fixture{t: t, host: panetest.NewHost(nil)}
	f.Review = New(f.host, Options{
		Mask:   strings.NewReplacer("hunter2", "[masked]").Replace,
		Decide: func(_ string, d surfaces.Decision) { f.decisions = append(f.decisions, d) },
		Allow: func(rules []string, project bool) error {
			f.allowed = append(f.allowed, fmt.Sprint(rules, project))
			return f.allowErr
		},
	})
	f.Show(card)
	f.screen()
	return f
}

func (f *fixture) screen() string { return panetest.Screen(f.t, f, 60, 40) }

func (f *fixture) decided() surfaces.Decision {
	f.t.Helper()
	if len(f.decisions) != 1 {
		f.t.Fatalf("decisions: %+v", f.decisions)
	}
	return f.decisions[0]
}

func (f *fixture) undecided() {
	f.t.Helper()
	if len(f.decisions) > 0 {
		f.t.Fatalf("decided %+v", f.decisions)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

func threeParts(a, b, c string) string {
	const gap = "\n1\n2\n3\n4\n5\n6\n7\n"
	return a + gap + b + gap + c + "\n"
}

func editCard() *surfaces.Card {
	card := &surfaces.Card{ID: "edit", Editable: true, Rules: []string{"write(src/**)"}}
	card.Change = &surfaces.Change{Path: "src/a.txt", Before: threeParts("a", "b", "c"), After: threeParts("A", "B", "C")}
	card.Needs = []surfaces.Need{{Access: surfaces.AccessWrite, Target: "/project/src/a.txt"}}
	return card
}

func commandCard(command string) *surfaces.Card {
	card := &surfaces.Card{ID: "run", Editable: true}
	card.Title, card.Text, card.Dir = "Run a command", command, "/project"
	card.Needs = []surfaces.Need{{Access: surfaces.AccessRun, Target: command}}
	return card
}

func TestAnUntouchedProposalIsApprovedAsItIsAndOnlyOnce(t *testing.T) {
	f := setUp(t, editCard())
	panetest.Press(f, "y", "space", "space", "enter", "enter")
	if d := f.decided(); d != (surfaces.Decision{Approve: true}) {
		t.Errorf("got %+v", d)
	}
}

func TestTheModelLearnsWhichHunkWasRejectedAndWhy(t *testing.T) {
	f := setUp(t, editCard())
	panetest.Press(f, "y", "w")
	f.host.Answer("keep it lower case")
	f.Show(editCard())
	contains(t, f.screen(), "+2 −2", "hunk 1/3 ✓ accepted", "hunk 2/3 ✗ rejected: keep it lower case", "▸ hunk 3/3", "2 of 3 accepted")
	if *f.Decision().Revision != threeParts("A", "b", "C") {
		t.Errorf("approving from outside would send %q", *f.Decision().Revision)
	}
	panetest.Press(f, "enter")
	d := f.decided()
	if contains(t, d.Note, "hunk 2 of 3, at line 9", "(+ B)", "keep it lower case"); !d.Approve || *d.Revision != threeParts("A", "b", "C") {
		t.Errorf("got %+v", d)
	}
}

func TestRejectingEveryHunkDeclines(t *testing.T) {
	f := setUp(t, editCard())
	panetest.Press(f, "n", "n", "n", "enter")
	if d := f.decided(); d != (surfaces.Decision{}) {
		t.Errorf("got %+v", d)
	}
}

func TestDecliningCarriesTheReason(t *testing.T) {
	f := setUp(t, editCard())
	panetest.Press(f, "d")
	f.host.Answer("wrong file")
	if d := f.decided(); d != (surfaces.Decision{Note: "wrong file"}) {
		t.Errorf("got %+v", d)
	}
}

func TestAnEditedProposalIsShownBeforeItIsApplied(t *testing.T) {
	f := setUp(t, editCard())
	panetest.Press(f, "n", "e")
	if f.host.Dialog.Text != threeParts("a", "B", "C") {
		t.Fatalf("the editor got %q", f.host.Dialog.Text)
	}
	f.host.Answer(strings.ReplaceAll(threeParts("a", "mine", "C"), "\n", "\r\n"))
	f.undecided()
	contains(t, f.screen(), "+ mine", "hunk 1/2", "edited by you")
	d := f.Decision()
	if contains(t, d.Note, "hunk 1 of 3", "by hand"); *d.Revision != threeParts("a", "mine", "C") {
		t.Errorf("got %q", *d.Revision)
	}
	if panetest.Press(f, "u"); f.Decision().Revision == nil {
		t.Error("a letter dropped the edit without a question")
	}
	if f.host.Answer(""); f.Decision() != (surfaces.Decision{Approve: true}) {
		t.Errorf("after starting over: %+v", f.Decision())
	}
}

func TestAnEditedCommandMustBeSeenAgain(t *testing.T) {
	f := setUp(t, commandCard("rm -r build"))
	panetest.Press(f, "e")
	f.host.Answer("rm -r build/tmp")
	panetest.Press(f, "enter")
	f.undecided()
	contains(t, f.screen(), "│ rm -r build/tmp")
	panetest.Press(f, "enter")
	if d := f.decided(); *d.Revision != "rm -r build/tmp" {
		t.Errorf("got %q", *d.Revision)
	}
}

func TestRulesAreShownBeforeTheyAreSavedAndAFailureApprovesNothing(t *testing.T) {
	f := setUp(t, editCard())
	f.allowErr = errors.New("disk full")
	panetest.Press(f, "A")
	if contains(t, strings.Join(f.host.Dialog.Body(40), ""), "write(src/**)"); f.allowed != nil {
		t.Fatal("saved before it was shown")
	}
	f.host.Answer("")
	f.undecided()
	f.allowErr = nil
	panetest.Press(f, "P")
	f.host.Answer("")
	if got := fmt.Sprint(f.allowed, f.host.Failures); !f.decided().Approve || got != "[[write(src/**)] false [write(src/**)] true] [disk full]" {
		t.Errorf("got %s", got)
	}
}

func TestWhatACardDoesNotOfferCannotBeDone(t *testing.T) {
	card := editCard()
	card.Editable, card.Rules = false, nil
	f := setUp(t, card)
	if panetest.Press(f, "n", "w", "e", "A", "P"); f.host.Dialog != nil || f.Decision() != (surfaces.Decision{Approve: true}) {
		t.Errorf("dialog %+v, decision %+v", f.host.Dialog, f.Decision())
	}
	f.Show(nil)
	panetest.Press(f, "enter", "d", "j", "pgdown")
	f.undecided()
}

func TestADialogThatOutlivesItsCardDecidesNothing(t *testing.T) {
	next := editCard()
	next.ID = "next"
	for _, key := range []string{"d", "w", "e", "A", "P"} {
		for _, card := range []*surfaces.Card{nil, next} {
			f := setUp(t, editCard())
			panetest.Press(f, key)
			f.Show(card)
			f.host.Answer("late")
			if f.undecided(); f.allowed != nil || f.Decision().Revision != nil {
				t.Errorf("after %s: allowed %v, decision %+v", key, f.allowed, f.Decision())
			}
		}
	}
}

func TestApprovingACommandWhoseEndWasNeverShownScrollsOn(t *testing.T) {
	var command string
	for i := range 150 {
		command += fmt.Sprintf("step %d.\n", i)
	}
	f := setUp(t, commandCard(command+"rm -r data"))
	shown := f.screen()
	contains(t, shown, "more below")
	if panetest.Press(f, "end"); f.screen() != "" && f.Seen() {
		t.Fatal("a jump to the end counted as seeing the middle")
	}
	for range 10 {
		panetest.Press(f, "enter")
		shown += panetest.Screen(t, f, 40, 30)
	}
	f.decided()
	contains(t, shown, strings.Split(command+"rm -r data", "\n")...)
}

func TestACardHidesNothing(t *testing.T) {
	card := commandCard("echo " + strings.Repeat("x", 60) + " \u200b\x1b[8m\nls > out")
	card.Caller, card.Reason = "reviewer", "It writes outside the workspace."
	card.Needs = append(card.Needs, surfaces.Need{Access: surfaces.AccessWrite, Target: "/elsewhere/out"})
	f := setUp(t, card)
	inline, more := Inline(*card, 60, 20)
	for _, shown := range []string{f.screen(), termtext.Plain(strings.Join(inline, "\n"))} {
		contains(t, shown, "asked by reviewer", card.Reason, "in /project", "↳ xxxxxxx <U+200B>␛[8m\n│ ls > out", "write /elsewhere/out")
	}
	if _, hidden := Inline(*card, 60, 2); more != 0 || hidden != len(inline)-2 || !f.Seen() {
		t.Errorf("%d and %d more rows; seen: %v", more, hidden, f.Seen())
	}
}

func TestACardWithoutWordsShowsItsParams(t *testing.T) {
	card := &surfaces.Card{ID: "x"}
	card.Action, card.Params = "send_mail", []byte(`{"to":"bob"}`)
	contains(t, setUp(t, card).screen(), "send_mail", `"to": "bob"`)
}

func TestThePreviewOnlyScrollsAndTheReviewTakesClicks(t *testing.T) {
	f := setUp(t, editCard())
	doubleClick := pane.Mouse{Point: pane.Point{Y: 2}, Kind: pane.DoubleClick}
	f.Draw(60, 40, false)
	if f.Mouse(doubleClick); f.Decision().Revision != nil {
		t.Error("a click in the preview rejected a hunk")
	}
	f.screen()
	f.Mouse(doubleClick)
	contains(t, f.screen(), "hunk 1/3 ✗ rejected")
}

func TestAnySizeIsDrawnSafely(t *testing.T) {
	empty := editCard()
	empty.Change = &surfaces.Change{Path: "你好\x1b[2J"}
	for _, card := range []*surfaces.Card{editCard(), commandCard("echo 你好👩‍💻\n\n"), empty} {
		f := setUp(t, card)
		for size := range 64 {
			width, height := 1+size%8*2, 1+size/8
			panetest.Screen(t, f, width, height)
			f.Mouse(pane.Mouse{Kind: pane.WheelDown})
			if rows, more := Inline(*card, width, height); len(rows) > height || more < 0 {
				t.Fatalf("%d rows and %d more at %dx%d", len(rows), more, width, height)
			}
		}
	}
}

func TestEveryChoiceIsNamedOnASmallScreen(t *testing.T) {
	f := setUp(t, editCard())
	for _, c := range f.Commands() {
		f.host.Keys[c.ID] = c.Keys[0]
	}
	contains(t, panetest.Screen(t, f, 55, 22), "y accept", "n reject", "enter approve", "e edit", "d decline", "w reject", "A allow", "P allow")
}

// The root asks for the decision on each frame, to name the key that approves.
func BenchmarkTenfoldReviewFrame(b *testing.B) {
	panetest.Tenfold(b, 500, func(b *testing.B, hunks int) {
		card := editCard()
		var before, after strings.Builder
		for i := range hunks {
			fmt.Fprintf(&before, "old %[1]d\n1 %[1]d\n2\n3\n4\n5\n6\n7\n8\n", i)
			fmt.Fprintf(&after, "new %[1]d\n1 %[1]d\n2\n3\n4\n5\n6\n7\n8\n", i)
		}
		card.Change.Before, card.Change.After = before.String(), after.String()
		r := New(panetest.NewHost(nil), Options{})
		r.Show(card)
		panetest.Press(r, "n")
		for b.Loop() {
			if r.Draw(100, 50, true); r.Decision().Revision == nil {
				b.Fatal("no hunk was left out")
			}
		}
	})
}
