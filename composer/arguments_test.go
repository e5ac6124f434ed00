package composer_test

import (
	"context"
	"strings"
	"testing"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/reference"
)

var say = composer.Command{Name: "say", Aliases: []string{"s"}, Prompt: func(args string) (string, error) {
	return strings.TrimSpace("Say " + args), nil
}}

func TestAPromptIsSentByOneEnterAndRecalledAsTyped(t *testing.T) {
	for typed, sent := range map[string]string{"/say": "Say", "/s @a.txt ok": "Say @a.txt ok"} {
		story(t, map[string]string{"a.txt": "A"}, func(d *desk) {
			d.added = []composer.Command{say}
			d.Paste(typed[:len(typed)-1])
			d.keys(typed[len(typed)-1:] + "\n")
			d.wantSent(sent)
			d.do(composer.Up)
			d.wantText(typed)
		})
	}
}

func TestTabCompletesAFileOnlyForCommandsThatTakeOne(t *testing.T) {
	story(t, map[string]string{"my notes.txt": "A"}, func(d *desk) {
		d.added = []composer.Command{say}
		d.keys("/export not")
		d.do(composer.Complete)
		d.wantText("/export not")
		d.do(composer.Clear)
		d.keys("/say myno")
		d.do(composer.Complete, composer.Complete, composer.Enter)
		d.wantSent("Say @my notes.txt")
		d.wantValues("A")
	})
}

func TestAnOpenMenuTakesInNewCommands(t *testing.T) {
	story(t, nil, func(d *desk) {
		d.keys("/m")
		d.do(composer.Down)
		d.added = []composer.Command{{Name: "mine"}}
		d.settle()
		d.wantRows("/models", "/model [name]", "/mine")
		if got := d.View().Menu.Selected; got != 1 {
			t.Errorf("the selection moved to %d", got)
		}
	})
}

type partial struct{ *notes }

func (partial) Caveat() string { return "only some." }

type many struct{ *notes }

func (many) Search(_ context.Context, _ string, found func([]reference.Candidate)) error {
	var rows []reference.Candidate
	for _, id := range strings.Fields("1 2 3 4 5") {
		rows = append(rows, reference.Candidate{Pointer: note(id), Text: id})
	}
	found(rows)
	return nil
}

func TestAFileThatHappensToMatchHidesNoRowsOfAnotherSource(t *testing.T) {
	story(t, map[string]string{"notes.txt": ""}, func(d *desk) {
		d.options.Sources = []reference.Source{d.options.Sources[0], many{d.notes}, many{d.notes}}
		d.restart()
		d.keys("@not")
		d.wantRows(strings.Fields("notes.txt 1 2 3 1 2 3 4 5")...)
		d.keys("e")
		d.wantRows(strings.Fields("notes.txt 1 2 3 4 5 1 2 3 4 5")...)
	})
}

func TestTheMenuNamesEachKindAndListsItByThatName(t *testing.T) {
	story(t, nil, func(d *desk) {
		d.keys("@")
		d.want("notes", d.View().Menu.Notes, "Also @note")
		d.keys("note")
		d.wantRows("zebra", "zinc")

		d.options.Sources = []reference.Source{partial{d.notes}}
		d.restart()
		d.keys(" @z")
		d.want("notes", d.View().Menu.Notes, "Notes: only some.")
	})
}
