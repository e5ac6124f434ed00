package textfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestEveryEncodingReadsAlikeAndWritesBack(t *testing.T) {
	for want, content := range map[Encoding]string{
		UTF8: "é\r\n", UTF8BOM: "\xef\xbb\xbfé\r\n", Windows1252: "\xe9\r\n",
		UTF16LE: "\xff\xfe\xe9\x00\r\x00\n\x00", UTF16BE: "\xfe\xff\x00\xe9\x00\r\x00\n",
	} {
		text, got := Decode([]byte(content))
		back, err := got.Encode(text)
		if text != "é\r\n" || got != want || string(back) != content || err != nil {
			t.Errorf("%s: read %q as %s, wrote %q, %v", want, text, got, back, err)
		}
	}
}

func TestAPrefixCutInsideACharacterIsStillUTF8(t *testing.T) {
	if got := Detect([]byte(strings.Repeat("你", SniffLength))[:SniffLength]); got != UTF8 {
		t.Errorf("got %s", got)
	}
}

func TestReadNamesWhatItRefuses(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{"bin": "a\x00", "big": "12345", "fits": "a\r\nb"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for name, want := range map[string]string{"bin": "not a text file", "big": "limit of 4 B", ".": "is a folder"} {
		if _, err := Read(filepath.Join(dir, name), 4); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if text, err := Read(filepath.Join(dir, "fits"), 4); text != "a\nb" || err != nil {
		t.Errorf("got %q, %v", text, err)
	}
}

func TestAFailedReplaceLeavesNothingBehind(t *testing.T) {
	dir := t.TempDir()
	file, folder := filepath.Join(dir, "file"), filepath.Join(dir, "folder")
	if err := os.Mkdir(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := Replace(file, []byte("new")); err != nil || Replace(folder, nil) == nil {
		t.Fatalf("the file gave %v, or a folder was replaced", err)
	}
	entries, _ := os.ReadDir(dir)
	if text, _ := Read(file, 9); text != "new" || len(entries) != 2 {
		t.Errorf("got %q among %v", text, entries)
	}
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{"é", "\xef\xbb\xbfa\xff", "\xff\xfe\x00\xd8a", "\xfe\xff\x00a", "\x81\xe9", "a\x00"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		text, e := Decode(data)
		if !utf8.ValidString(text) {
			t.Fatalf("%q as %s gives %q", data, e, text)
		}
		// Only what could not be read may be lost.
		if back, err := e.Encode(text); e != Binary && text != "" && !strings.ContainsRune(text, utf8.RuneError) && (err != nil || string(back) != string(data)) {
			t.Errorf("%q as %s comes back as %q, %v", data, e, back, err)
		}
	})
}
