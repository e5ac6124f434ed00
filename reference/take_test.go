package reference

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"
)

// fixed is a source of one content.
type fixed struct {
	Source
	content Content
}

func (fixed) Kind() string { return "fixed" }

func (s fixed) Resolve(context.Context, Pointer) (Content, error) { return s.content, nil }

func takeFixed(t *testing.T, content Content) Reference {
	t.Helper()
	return take(t, fixed{content: content}, Pointer{Kind: "fixed", ID: "1"})
}

func TestOnlyPublicFieldsTravel(t *testing.T) {
	with := func(pin string) Reference {
		return takeFixed(t, Content{Text: "body", Fields: []Field{{"name", "Ann", true}, {"pin", pin, false}}})
	}
	if ref := with("1"); *ref.Value != "name: Ann\n\nbody" || ref.Digest != with("2").Digest {
		t.Errorf("got %q, %+v", *ref.Value, ref)
	}
}

func TestAnyFileNameSurvivesJSON(t *testing.T) {
	for _, name := range []string{"plain.txt", "bad\xff%41.txt"} {
		var got Reference
		want := Reference{Pointer: Lines(name, 1, 2), Note: "n", Clipped: true}
		data, err := json.Marshal(want)
		if err != nil || json.Unmarshal(data, &got) != nil || got != want {
			t.Errorf("%s came back as %+v (%v)", data, got, err)
		}
	}
}

func TestValueIsClippedWithANoteAndDigestedWhole(t *testing.T) {
	full := strings.Repeat("好", maxValue)
	if ref := takeFixed(t, Content{Text: full}); *ref.Value != full || ref.Note != "" {
		t.Errorf("a value at the limit was cut: %q", ref.Note)
	}
	ref := takeFixed(t, Content{Text: full + "a"})
	if *ref.Value != full+"…" || !ref.Clipped || !strings.Contains(ref.Note, "20000 of 20001") {
		t.Errorf("%d bytes, note %q", len(*ref.Value), ref.Note)
	}
	if ref.Digest == takeFixed(t, Content{Text: full + "b"}).Digest {
		t.Error("a change past the clip left the digest alone")
	}
}

func TestKeyAcrossTheClipIsMasked(t *testing.T) {
	ref := takeFixed(t, Content{Text: strings.Repeat(" ", maxValue-50) + privateKey})
	if !ref.Masked || strings.Contains(*ref.Value, "SECRET") {
		t.Errorf("got %q", strings.TrimSpace(*ref.Value))
	}
}

func TestTakeRefusesAnotherKind(t *testing.T) {
	if ref, err := Take(t.Context(), fixed{}, File("a")); err == nil || ref.Pointer != File("a") {
		t.Errorf("got %+v, %v", ref, err)
	}
}

func TestAClippedFileIsFittedToTheRoom(t *testing.T) {
	dir, text := t.TempDir(), strings.Repeat("好 is a line\n", 30_000)
	if err := os.WriteFile(filepath.Join(dir, "big.txt"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	files := NewFiles(dir, FilesOptions{})
	for _, c := range []struct {
		pointer     Pointer
		room, chars int
		clipped     bool
	}{
		{File("big.txt"), len(text), 360_000, false},
		{File("big.txt"), len(text) - 1, maxValue + 1, true},
		{File("big.txt"), 1000 * 14, 12_000 + 1, true},
		{File("big.txt"), -5, minValue + 1, true},
		{Lines("big.txt", 10_000, 29_999), 1 << 20, 20_000 * 18, false},
		{Lines("big.txt", 10_000, 29_999), 100_000, maxValue + 1, true},
	} {
		ref := take(t, files, c.pointer)
		got, err := Fit(t.Context(), files, ref, c.room)
		if err != nil {
			t.Fatal(err)
		}
		chars := utf8.RuneCountInString(*got.Value)
		if chars != c.chars || got.Clipped != c.clipped || (got.Note != "") != c.clipped || got.Digest != ref.Digest {
			t.Errorf("%s in %d bytes: %d characters, with the note %q", c.pointer.Key(), c.room, chars, got.Note)
		}
	}
}
