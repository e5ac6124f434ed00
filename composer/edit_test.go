package composer_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

func TestEditing(t *testing.T) {
	type do = []composer.Action
	for _, test := range []struct {
		text    string
		actions do
		want    string // with | at the caret
	}{
		{"a👩‍💻", do{composer.DeleteLeft}, "a|"},
		{"🇩🇪🇫🇷e\u0301", do{composer.Left, composer.Left}, "🇩🇪|🇫🇷e\u0301"},
		{"go src/main.go", do{composer.KillWordLeft}, "go src/main.|"},
		{"go src/main.go ", do{composer.KillToSpace}, "go |"},
		{"one two three", do{composer.KillToSpace, composer.KillToSpace, composer.LineStart, composer.Yank}, "two three|one "},
		{"one two", do{composer.TextStart, composer.KillWordRight, composer.DeleteRight}, "|two"},
		{"a\nbc", do{composer.KillToLineStart, composer.KillToLineStart}, "a|"},
		{"ab\nc", do{composer.TextStart, composer.KillToLineEnd, composer.KillToLineEnd}, "|c"},
		{"abcd\nx\nabcd", do{composer.Left, composer.Up, composer.Up}, "abc|d\nx\nabcd"},
		{"你好\nabc", do{composer.Left, composer.Up}, "你|好\nabc"},
		{"one two", do{composer.Undo}, "one |"},
		{"one two", do{composer.Undo, composer.Undo, composer.Redo, composer.Redo}, "one two|"},
		{"one", do{composer.Clear, composer.Undo}, "one|"},
		{"one", do{composer.SearchHistory, composer.Clear, composer.Undo}, "one|"},
		{"a " + note("n").Token() + " b", do{composer.WordLeft, composer.WordLeft}, "a |@n b"},
		{"a " + note("n").Token(), do{composer.Left, composer.DeleteRight}, "a |"},
	} {
		story(t, nil, func(d *desk) {
			for _, r := range test.text {
				d.Insert(string(r))
			}
			d.do(test.actions...)
			d.Insert("|")
			d.wantText(test.want)
		})
	}
}

func TestAPasteIsOneDraftWhateverItsLineEnds(t *testing.T) {
	story(t, nil, func(d *desk) {
		d.Paste("a\r\nb\rc")
		d.settle()
		d.wantText("a\nb\nc")
		d.wantSent()
	})
}

func TestAPastedBlockIsNoCommand(t *testing.T) {
	for _, text := range []string{"!important\nrule", "/new\nrule", "![logo](a.png)"} {
		story(t, nil, func(d *desk) {
			d.Paste(text)
			d.keys("\n")
			d.wantSent(text)
		})
	}
}

func TestSendingKeepsTheIndentOfABlock(t *testing.T) {
	story(t, nil, func(d *desk) {
		d.Paste("\n  if x {\n  }\n\n")
		d.keys("\n")
		d.wantSent("  if x {\n  }")
	})
}

func TestTheEditorKeepsChipsAndFolds(t *testing.T) {
	story(t, project, func(d *desk) {
		d.Point(note("n"))
		d.Insert("\n")
		d.Paste(strings.Repeat("@main.go\n", 50))
		before := d.Text()
		d.Rewrite(before, "@src/ledger.txt "+strings.ReplaceAll(before, "\n", "\r\n"))
		if !d.Can(composer.OpenPaste) {
			t.Error("the paste was opened")
		}
		d.keys("\n")
		d.wantValues("credit", "about n")
	})
}

func TestTheEditorOverwritesNothingThatCameMeanwhile(t *testing.T) {
	story(t, nil, func(d *desk) {
		d.keys("first\n")
		d.reply(errRefused)
		d.Rewrite("", "second\n")
		d.wantText("first\nsecond")
	})
}

func TestRecallComesBackToTheUnsentDraft(t *testing.T) {
	story(t, nil, func(d *desk) {
		d.Point(note("n"))
		for _, text := range []string{"one\n", "two\n", "two\n"} {
			d.keys(text)
			d.reply(nil)
		}
		d.restart()
		d.keys("unsent")
		d.do(composer.Up, composer.Up, composer.Up)
		d.wantText("@n one")
		d.do(composer.Down, composer.Down)
		d.wantText("unsent")
		d.do(composer.Up, composer.Up, composer.Enter)
		d.wantValues("about n")
		d.restart()
		d.do(composer.Up)
		d.wantText("unsent")
	})
}

func TestSearchingHistory(t *testing.T) {
	story(t, nil, func(d *desk) {
		d.keys("Fix the İndex\nrun tests\nfix the build\ndraft")
		d.do(composer.SearchHistory)
		d.keys("fix")
		d.wantRows("fix the build", "Fix the İndex")
		d.do(composer.Escape)
		d.wantText("draft")
		d.do(composer.SearchHistory)
		d.keys("fix")
		d.do(composer.SearchHistory, composer.Enter)
		d.wantText("Fix the İndex")
	})
}

func TestCommandsAndShellLines(t *testing.T) {
	for _, test := range []struct{ typed, ran, sent, left, notice string }{
		{typed: "/ne\n", ran: "new"},
		{typed: "/clear\n", ran: "new"},
		{typed: "/model\n", ran: "model"},
		{typed: "/model  big one \n", ran: "model big one"},
		{typed: "/ex\n", left: "/export "},
		{typed: "/model bad\n", left: "/model bad", notice: "no such thing"},
		{typed: "/mdoel x\n", left: "/mdoel x", notice: "Did you mean /model?"},
		{typed: "/zzz\n", left: "/zzz", notice: "Type / for the list"},
		{typed: "/etc/hosts is odd\n", sent: "/etc/hosts is odd"},
		{typed: " /tmp is full\n", sent: "/tmp is full"},
		{typed: "!ls @z\n", ran: "sh ls @z"},
		{typed: "!\n", left: "!", notice: "shell command"},
		{typed: "  \n", left: "  "},
	} {
		t.Run(test.typed, func(t *testing.T) {
			story(t, nil, func(d *desk) {
				d.keys(test.typed)
				sent := each(d.sent(), func(m session.Message) string { return m.Text })
				d.want("ran, sent, left", []string{strings.Join(d.ran, ";"), strings.Join(sent, ";"), d.Text()}, test.ran, test.sent, test.left)
				d.wantIn(d.View().Notice, test.notice)
			})
		})
	}
}

func TestACommandRunsDuringATurnAndLeavesAttachments(t *testing.T) {
	story(t, nil, func(d *desk) {
		d.keys("go\n")
		d.Attach(logo)
		d.keys("/mod")
		d.wantRows("/models", "/model [name]")
		d.do(composer.Down, composer.Enter)
		d.want("ran", d.ran, "model")
		d.want("chips", each(d.View().Chips, func(c composer.Chip) string { return c.Label }), "logo.png")
	})
}

func TestRandomUseKeepsTheStateSound(t *testing.T) {
	texts := []string{"a", " ", "\n", "@", "z", "/", "!", "你", "👩‍💻", "\u0301", "\t", "@[", "](mention:note/x)", "\x1b[31m"}
	story(t, nil, func(d *desk) {
		random := rand.New(rand.NewPCG(1, 2))
		for range 6000 {
			switch n := random.IntN(40); {
			case n < 16:
				d.Insert(texts[random.IntN(len(texts))])
			case n < 33:
				d.Do(composer.Action(1 + random.IntN(int(composer.TakeBack))))
			default:
				[]func(){
					func() { d.Paste(strings.Repeat("p\n", 12)); d.Offer("o") },
					func() { d.Point(note("n")); d.Attach(logo) },
					func() { d.Place(random.IntN(20)-2, random.IntN(9)-3); d.RemoveChip(0) },
					func() { d.Stop(); d.EditEntry(1) },
					d.settle, d.settle,
					func() {
						d.settle()
						text, queued := d.Text(), d.Queued()
						if d.restart(); d.Text() != text || d.Queued() > queued {
							t.Fatalf("%q came back as %q", text, d.Text())
						}
					},
				}[n-33]()
			}
			d.View()
			if layout := d.Layout(12, 3); layout.Y >= len(layout.Rows) || layout.X >= 12 || !utf8.ValidString(d.Text()) {
				t.Fatalf("%q is laid out as %+v", d.Text(), layout)
			}
		}
	})
}

func FuzzLoad(f *testing.F) {
	f.Add(`{"version":1,"draft":{"text":"é\nb","caret":1,"marks":[{"start":0,"end":9,"kind":"folded"}]}}`)
	f.Add(`{"version":1,"queue":[{"text":"a","before":{}},{"before":{}}],"aside":[{"text":"b"}]}`)
	f.Fuzz(func(t *testing.T, data string) {
		s := session.New(session.Options{Gate: surfaces.NewGate(surfaces.Options{})})
		c := composer.New(composer.Options{
			Session: s, OnChange: func() {}, Commands: func() []composer.Command { return nil },
			Post: func(func()) {},
		})
		defer c.Close()
		if c.Load(composer.Saved{State: []byte(data)}) != nil {
			return
		}
		c.Layout(10, 3)
		c.Do(composer.DeleteLeft)
		text := c.Text()
		next := composer.New(composer.Options{Session: s, Post: func(func()) {}})
		defer next.Close()
		if err := next.Load(c.Save()); err != nil || next.Text() != text {
			t.Errorf("%q came back as %q, %v", text, next.Text(), err)
		}
	})
}
