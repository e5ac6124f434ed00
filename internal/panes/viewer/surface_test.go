package viewer

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"strings"
	"testing"

	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
)

// madeUpKey has the shape of a private key.
var madeUpKey = "-----BEGIN PRIVATE" + " KEY-----\n" + strings.Repeat(strings.Repeat("BodyText", 4)+"\n", 20) + "-----END PRIVATE" + " KEY-----\n"

func TestReadFileGivesTheSameLinesHoweverTheFileWasSaved(t *testing.T) {
	f := newFixture(t)
	for _, content := range []string{
		"é\nb\n", "é\r\nb", "\xef\xbb\xbfé\r\nb\r\n", "\xe9\nb\n", "\xff\xfe\xe9\x00\r\x00\n\x00b\x00", "\xfe\xff\x00\xe9\x00\n\x00b",
	} {
		f.write("a b.txt", content)
		note := ""
		if content == "\xe9\nb\n" {
			note = "[Not UTF-8, so read as Windows-1252. That is a guess, and letters outside ASCII may be wrong.]\n"
		}
		if got := f.call("read_file", `{"path":"a b.txt"}`); got != "1\té\n2\tb\n"+note+"[End of file, at line 2.]" {
			t.Errorf("%q reads as %q", content, got)
		}
	}
	if f.State().Doc != nil || f.ws.Touched("a b.txt") != workspace.Read {
		t.Error("reading must mark the file and leave the viewer alone")
	}
}

func TestReadFileSaysHowToGoOn(t *testing.T) {
	f := newFixture(t)
	f.write("log", numberedLines(1, largeLines))
	f.write("wide", strings.Repeat(strings.Repeat("é", 3000)+"end\n", 50))
	f.write("empty", "")
	f.expect(f.call("read_file", `{"path":"log","offset":150000,"limit":2}`),
		"150000\tline 150000\n150001\tline 150001\n[Lines 150000-150001 of 200000. Continue with offset=150002.]")
	f.expect(f.call("read_file", `{"path":"log","offset":200001}`), "error: ", "ends at line 200000")
	f.expect(f.call("read_file", `{"path":"log","offset":-5}`), "error: ", "count from 1")
	f.expect(f.call("read_file", `{"path":"wide","offset":3,"limit":1}`), "éend\n")
	f.expect(f.call("read_file", `{"path":"empty"}`), "empty is empty")
	for _, name := range []string{"log", "wide"} {
		got := f.call("read_file", `{"path":%q}`, name)
		if f.expect(got, "Continue with offset=", "!éend"); len(got) > 20_000 {
			t.Errorf("%s gave %d bytes", name, len(got))
		}
	}
}

func TestABinaryFileIsDescribed(t *testing.T) {
	f := newFixture(t)
	var picture bytes.Buffer
	must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 30, 20))))
	f.write("named.txt", picture.String())
	f.write("blob", "\x01\x02"+strings.Repeat("\x00", 2*maxInMemory))
	f.expect(f.call("read_file", `{"path":"named.txt"}`), "not a text file: PNG image, 30×20 pixels")
	f.expect(f.call("show_file", `{"path":"blob","start_line":4}`), "Binary data, 2.0 MiB")
}

func TestAMissingFileSuggestsNearNames(t *testing.T) {
	f := newFixture(t)
	for _, name := range []string{"src/ledger.txt", "docs/Ledger.md", "src/other.txt", "src/ledger.key"} {
		f.write(name, "")
	}
	f.expect(f.call("read_file", `{"path":"src/ledgr.txt"}`), "error: ", "Near names: src/ledger.txt", "!other")
	f.expect(f.call("show_file", `{"path":"ledger.txt"}`), "src/ledger.txt, docs/Ledger.md", "!ledger.key")
	f.expect(f.call("read_file", `{"path":"zebra"}`), "search_files")
	f.expect(f.call("read_file", `{"path":"src"}`), "is a folder; list_files")
}

func TestTheUserIsNotToldToCallTools(t *testing.T) {
	f := newFixture(t)
	f.write("src/a.txt", "")
	for path, want := range map[string]string{"zebra": "zebra does not exist", "src": "src is a folder"} {
		result := f.gate.DoAsUser(t.Context(), surfaces.Request{Surface: "viewer", Action: "show_file", Params: []byte(`{"path":"` + path + `"}`)})
		if result.Error == nil || result.Error.Message != want {
			t.Errorf("got %v, want %q", result.Error, want)
		}
	}
}

func TestAKeyInAnOrdinaryFileIsMaskedEvenInPart(t *testing.T) {
	f := newFixture(t)
	f.write("notes.txt", "before\n"+madeUpKey+"after\n")
	f.expect(f.call("read_file", `{"path":"notes.txt"}`), "1\tbefore", "24\tafter", "!BodyText")
	f.expect(f.call("read_file", `{"path":"notes.txt","offset":9,"limit":2}`), "9\t[masked]", "!BodyText")
	must(t, f.Open("notes.txt", 0))
	f.selectLines(9, 10)
	f.expect(f.observation(), "[masked]", "!BodyText")
}

func TestAGuardedFileIsReadOnlyWithApprovalAndNeverObserved(t *testing.T) {
	f := newFixture(t)
	f.write(".env", "NAME=value\n")
	must(t, f.Open(".env", 0))
	f.selectLines(1, 1)
	if got := f.observation(); got != `{"path":".env"}` {
		t.Errorf("observed %s", got)
	}
	f.expect(f.call("read_file", `{"path":".env"}`), "NAME=value")
	f.approve = func(surfaces.Card) bool { return false }
	f.expect(f.call("read_file", `{"path":".env"}`), "error: ", "!value")
}

func TestALinkThatTakesAFilesPlaceIsJudgedAnew(t *testing.T) {
	f := newFixture(t)
	secret := f.write(".env", "NAME=value\n")
	link := func(path string) {
		if err := os.Symlink(secret, path+".new"); err != nil {
			t.Skip(err)
		}
		must(t, os.Rename(path+".new", path))
	}
	must(t, f.Open(f.write("a", "text\n"), 0))
	f.selectLines(1, 1)
	link(f.State().Doc.Path.Abs)
	f.untilCursorOn("NAME=value")
	f.expect(f.observation(), "!value")

	asked := f.write("other.env", "")
	f.approve = func(surfaces.Card) bool { link(asked); return true }
	f.expect(f.call("read_file", `{"path":"other.env"}`), "leads somewhere else", "!value")
}

func TestShowFileMovesTheViewerWithoutSelectingOrTelling(t *testing.T) {
	f := newFixture(t)
	f.write("log", numberedLines(1, largeLines))
	f.ws.Front(workspace.Changes)
	f.expect(f.call("show_file", `{"path":"log","start_line":199999,"end_line":999999}`), "log:199999-200000 is showing", "!line 1")
	if s := f.State(); s.Place.Cursor != 199_999 || s.Mark != (Span{199_999, 200_000}) {
		t.Errorf("at %+v with %+v highlighted", s.Place, s.Mark)
	}
	if got := f.ws.Arrangement(); got.Front != workspace.Viewer || got.Focus != workspace.Agent {
		t.Errorf("the stage is %+v", got)
	}
	f.expect(f.observation(), `"path":"log"`, `-200000"`, "!selection")
	f.expect(f.call("show_file", `{"path":"log","start_line":200001}`), "error: ", "ends at line 200000")
	f.expect(f.call("show_file", `{"path":"log","start_line":5,"end_line":2}`), "error: ", "end_line")
}

func TestShowFileLeavesAPaneInUseAlone(t *testing.T) {
	f := newFixture(t)
	f.write("theirs", numberedLines(1, 100))
	must(t, f.Open(f.write("mine", "text"), 0))
	f.ws.Focus(workspace.Viewer)
	f.expect(f.call("show_file", `{"path":"theirs","start_line":40,"end_line":42}`), "was not opened")
	if s := f.State(); s.Doc.Name != "mine" || s.Offer != "theirs:40-42" {
		t.Fatalf("%s is open, with %q on offer", s.Doc.Name, s.Offer)
	}
	f.AcceptOffer()
	if s := f.untilCursorOn("line 40"); s.Offer != "" || s.Mark != (Span{40, 42}) {
		t.Errorf("%q is on offer, with %+v highlighted", s.Offer, s.Mark)
	}
	f.ws.Focus(workspace.Changes)
	f.expect(f.call("show_file", `{"path":"mine"}`), "behind another pane")
}

func TestTheSelectionIsObservedWithinBounds(t *testing.T) {
	f := newFixture(t)
	must(t, f.Open(f.write("a", numberedLines(1, 5000)), 0))
	f.selectLines(3, 2)
	f.expect(f.observation(), `"visible_lines":"1-24"`, `"selection":{"lines":"2-3","text":"line 2\nline 3"}`)
	f.selectLines(1, 5000)
	if f.expect(f.observation(), `"lines":"1-5000"`, `"text_is_cut":true`); len(f.observation()) > maxSelectionBytes+500 {
		t.Errorf("the observation has %d bytes", len(f.observation()))
	}
}
