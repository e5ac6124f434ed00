package composer_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/copane/copane/composer"
)

var project = map[string]string{
	"src/ledger.txt":  "credit",
	"my docs/a b.txt": "spaced",
	"my docs/a c.txt": "other",
	"文档/产品.md":        "产品",
	".gitignore":      "notes/\n",
	"notes/todo.md":   "ignored",
	"main.go":         "one\ntwo\nthree\nfour\n",
	"app.yaml":        "server:\n  port: 8080\n",
	".env":            "TOKEN=hunter2\n",
}

func TestPickingFromTheMenuDeliversTheFile(t *testing.T) {
	story(t, project, func(d *desk) {
		d.keys("look at @ldgr")
		d.wantRows("src/ledger.txt")
		d.want("preview", d.View().Menu.Preview, "credit")
		d.keys("\nnow")
		d.wantText("look at @ledger.txt now")
		d.wantSent()
		d.keys("\n")
		d.wantValues("credit")
	})
}

func TestMenuOpensAtTheCaret(t *testing.T) {
	story(t, project, func(d *desk) {
		d.keys("is right?")
		d.do(composer.WordLeft)
		d.keys("@zeb\n")
		d.wantText("is @zebra right?")
	})
}

func TestCompletionContinuesPastASpace(t *testing.T) {
	for name, typing := range map[string]func(*desk, string){"slowly": (*desk).keys, "in a burst": (*desk).burst} {
		t.Run(name, func(t *testing.T) {
			story(t, project, func(d *desk) {
				d.keys("@my")
				d.do(composer.Complete)
				d.wantText("@my docs/")
				typing(d, "a b\n\n")
				d.settle()
				d.wantSent("@a b.txt")
				d.wantValues("spaced")
			})
		})
	}
}

func TestASentenceAfterAMentionClosesTheMenu(t *testing.T) {
	story(t, project, func(d *desk) {
		d.keys("@src")
		d.do(composer.Complete)
		d.keys(" l")
		d.wantRows()
		d.keys(" @main.go ")
		d.wantRows()
		d.keys("\n")
		d.wantSent("@src/ l @main.go")
	})
}

func TestCompleteDescendsIntoKeys(t *testing.T) {
	story(t, project, func(d *desk) {
		d.keys("@app.yaml#ser")
		d.do(composer.Complete)
		d.keys("po\n\n")
		d.wantSent("@app.yaml#server.port")
		d.wantIn(*d.sent()[0].References[0].Value, "8080")
	})
}

func TestNamesInAnyScriptAreOffered(t *testing.T) {
	story(t, project, func(d *desk) {
		d.keys("@文档/")
		d.wantRows("文档/", "文档/产品.md")
	})
}

func TestAnAddressOpensNothing(t *testing.T) {
	story(t, project, func(d *desk) {
		text := "write to bob@example.com" + strings.Repeat("x", 300)
		for _, r := range text {
			d.Insert(string(r))
			d.wantRows()
		}
		d.keys("\n")
		d.wantSent(text)
		d.wantValues()
	})
}

func TestAPastedPackageNameIsPlainText(t *testing.T) {
	story(t, map[string]string{"lib/scope/pkg.js": "near miss"}, func(d *desk) {
		d.Paste("npm i @scope/pkg")
		d.settle()
		d.wantRows()
		d.keys("\n")
		d.wantSent("npm i @scope/pkg")
		d.wantValues()
	})
}

func TestAnIgnoredPathAttachesOnlyWhenTypedInFull(t *testing.T) {
	story(t, project, func(d *desk) {
		d.keys("@todo")
		d.want("notes", d.View().Menu.Notes, "No match. The text goes as typed.")
		d.do(composer.Clear)
		d.keys("@notes/todo.md\n")
		d.wantSent() // Enter in a menu picks, even what is typed in full
		d.keys("\n")
		d.wantValues("ignored")
	})
}

func TestLineRangesSendOnlyThoseLines(t *testing.T) {
	for _, typed := range []string{"@main.go:2-3 ?\n", "@main.go#L2-L3 ?\n", "@main.go:2-3\n\n"} {
		story(t, project, func(d *desk) {
			d.keys(typed)
			ref := d.sent()[0].References[0]
			if v := *ref.Value; ref.Path != "L2-L3" || !strings.Contains(v, "two") || strings.Contains(v, "one") || strings.Contains(v, "four") {
				t.Errorf("%q sent %s: %q", typed, ref.Key(), v)
			}
		})
	}
}

func TestASlowSourceHoldsUpNeitherKeysNorOtherSources(t *testing.T) {
	story(t, project, func(d *desk) {
		d.notes.searching = make(gate)
		d.keys("@ldgr")
		d.wantText("@ldgr")
		d.wantRows("src/ledger.txt")
		d.want("notes at first", d.View().Menu.Notes)
		d.elapse()
		d.want("notes", d.View().Menu.Notes, "Notes: searching…")
		d.keys("\n")
		d.wantText("@ledger.txt ")
	})
}

func TestMatchesArriveWhileAScanRuns(t *testing.T) {
	story(t, nil, func(d *desk) {
		d.notes.scanning = make(gate)
		d.keys("@zi")
		d.wantRows("zinc")
		d.keys("\nnext")
		d.elapse()
		d.wantText("@zinc next")
	})
}

func TestAFailingSourceSaysSo(t *testing.T) {
	story(t, project, func(d *desk) {
		d.notes.searchErr = errors.New("offline")
		d.keys("@ldgr")
		d.wantRows("src/ledger.txt")
		d.want("notes", d.View().Menu.Notes, "Notes failed: offline")
	})
}

func TestEnterAheadOfTheAnswerPicksNoStaleRow(t *testing.T) {
	story(t, nil, func(d *desk) {
		d.keys("@z")
		d.burst("i")
		d.wantRows("zebra", "zinc") // kept until the answer, so nothing flickers
		d.burst("\nnext")
		d.settle()
		d.wantText("@zinc next")
		d.wantSent()
	})
}

func TestEnterWithNoMatchSendsAsTyped(t *testing.T) {
	story(t, project, func(d *desk) {
		d.burst("thanks @qqq\nmore")
		d.settle()
		d.wantSent("thanks @qqq")
		d.wantText("more")
	})
}

func TestEnterNeverSendsLate(t *testing.T) {
	story(t, nil, func(d *desk) {
		d.notes.searching = make(gate)
		d.keys("hi @qqq\n")
		d.elapse()
		d.wantIn(d.View().Notice, "Still searching")
		close(d.notes.searching)
		d.settle()
		d.wantSent()
		d.wantText("hi @qqq")
	})
}

func TestASecondEnterSendsPastASourceThatHangs(t *testing.T) {
	story(t, nil, func(d *desk) {
		d.notes.searching = make(gate)
		d.keys("hi @qqq\n")
		d.elapse()
		d.keys("\n")
		d.wantSent("hi @qqq")
	})
}

func TestEscapeHidesTheMenuUntilTheNextEdit(t *testing.T) {
	story(t, nil, func(d *desk) {
		d.keys("@z")
		d.do(composer.Escape)
		d.wantRows()
		d.keys("i")
		d.wantRows("zinc")
	})
}
