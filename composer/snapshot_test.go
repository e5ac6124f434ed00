package composer_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/reference"
)

func TestTheTextDecidesWhatTravels(t *testing.T) {
	story(t, nil, func(d *desk) {
		d.keys("a")
		for _, id := range []string{"one", "two", "one", "three"} {
			d.Point(note(id))
		}
		d.wantText("a @one @two @three ")
		d.do(composer.DeleteLeft, composer.DeleteLeft)
		d.RemoveChip(0)
		d.keys("\n")
		d.wantSent("a @two")
		d.wantValues("about two")
	})
}

func TestChipsSayWhatTheyHold(t *testing.T) {
	story(t, map[string]string{".env": "TOKEN=hunter2\n", "big.txt": strings.Repeat("word ", 9000), "d/x": ""}, func(d *desk) {
		d.notes.reading = make(gate)
		for _, p := range []reference.Pointer{reference.File(".env"), reference.File("big.txt"), reference.File("d/"), note("n"), reference.File("gone")} {
			d.Point(p)
		}
		d.settle()
		chips := d.View().Chips
		if !chips[0].Masked || !chips[1].Clipped || chips[1].Size < 5000 || chips[2].Clipped ||
			chips[3].State != composer.ChipLoading || chips[4].State != composer.ChipFailed {
			t.Errorf("chips = %+v", chips)
		}
		d.wantIn(d.View().Notice, "@gone could not be read")
		if strings.Contains(string(d.Save().State), "hunter2") {
			t.Error("a secret was saved")
		}
	})
}

func TestASnapshotIsRetakenWhenItsTurnGoes(t *testing.T) {
	story(t, map[string]string{"a.txt": "old"}, func(d *desk) {
		d.keys("first\n")
		d.Point(reference.File("a.txt"))
		d.keys("\n")
		d.write("a.txt", "new")
		d.reply(nil)
		d.wantValues("new")
	})
}

func TestAFailedReadIsSaidAndThePointerStays(t *testing.T) {
	story(t, map[string]string{"a.txt": "as pointed"}, func(d *desk) {
		d.Point(reference.File("a.txt"))
		d.Point(reference.File("gone.txt"))
		d.settle()
		if err := os.Remove(filepath.Join(d.root, "a.txt")); err != nil {
			t.Fatal(err)
		}
		d.keys("\n")
		d.wantValues("as pointed", "-")
		d.wantIn(d.transcript(), "@a.txt could not be read again")
		d.wantIn(d.transcript(), "@gone.txt could not be read")
	})
}

func TestAPastedTokenIsNeverRead(t *testing.T) {
	story(t, nil, func(d *desk) {
		d.Paste("see " + note("diary").Token())
		d.restart()
		d.keys("\n")
		d.wantValues("-")
		d.want("reads", d.notes.reads)
	})
}

func TestOnlyTypedPathsExpand(t *testing.T) {
	story(t, project, func(d *desk) {
		d.Paste(strings.Repeat("log @main.go\n", 50))
		d.do(composer.OpenPaste)
		d.keys("and @src/ledger.txt, please\n")
		d.wantValues("credit")
	})
}

func TestAnOfferAttachesAndRunsNothing(t *testing.T) {
	paths := map[string]func(*desk){
		"as taken":        func(*desk) {},
		"after a restart": (*desk).restart,
		"cut and put back": func(d *desk) {
			d.do(composer.KillToLineStart, composer.Yank)
		},
		"after the editor": func(d *desk) { d.Rewrite(d.Text(), d.Text()+" too\n") },
		"recalled": func(d *desk) {
			d.keys("\n")
			d.reply(nil)
			d.restart()
			d.do(composer.Up)
		},
	}
	for name, path := range paths {
		for _, start := range []string{"!touch x", "/new", "read"} {
			t.Run(name+" "+start, func(t *testing.T) {
				story(t, project, func(d *desk) {
					d.Offer(start + " @main.go " + note("diary").Token())
					d.do(composer.TakeOffer)
					path(d)
					d.keys("\n")
					d.wantValues("-")
					d.want("ran and read", append(d.ran, d.notes.reads...))
				})
			})
		}
	}
}

func TestAnOfferLeavesTheDraftAlone(t *testing.T) {
	story(t, nil, func(d *desk) {
		d.keys("mine")
		if !d.Offer("theirs") || d.Offer(" ") || d.Offer(strings.Repeat("x", 20_001)) {
			t.Error("Offer must answer by the offer alone")
		}
		d.wantText("mine")
		d.do(composer.DismissOffer, composer.TakeOffer)
		d.wantText("mine")
		d.Offer("theirs")
		d.do(composer.TakeOffer)
		d.wantText("mine\ntheirs")
	})
}

func TestComposeReportsWhatItCouldNotRead(t *testing.T) {
	story(t, project, func(d *desk) {
		text := "@src/ledger.txt, " + reference.File("gone").Token()
		message, err := composer.Compose(d.t.Context(), text, nil, d.options)
		refs := message.References
		if len(refs) != 2 || *refs[0].Value != "credit" || refs[1].Value != nil || err == nil {
			t.Fatalf("got %+v, %v", refs, err)
		}
		d.wantIn(err.Error(), "@gone")
	})
}
