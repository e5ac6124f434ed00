package textfile

import (
	"bytes"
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

func TestWhatIsNotPlainUTF8IsReadRightOrNoted(t *testing.T) {
	const code = "package main\n\nfunc main() {\n\tprintln(1)\n}\n"
	for _, c := range []struct {
		saved Encoding
		text  string
	}{
		{Windows1252, "Größe: 5 m²\n"},
		{Windows1252, "it’s here\nb\n"},
		{Windows1252, "price: £5 – “ok”\n"},
		{Windows1252, strings.Repeat(code, 500) + "// café\n"},
		{"windows-1251", "// Привет\n"},
		{"windows-1251", strings.Repeat(code, 500) + "// Привет, мир! Это проверка.\n"},
		{"gbk", code + "// 这是一个中文的注释，用于测试。\n"},
		{"shift_jis", code + "// これは日本語のコメントです。\n"},
		{UTF16LEBare, code + "é"},
		{UTF16BEBare, code + "é"},
	} {
		data, _ := c.saved.Encode(c.text)
		text, e := Decode(data)
		if text != c.text || c.saved == Windows1252 && e != c.saved ||
			!strings.Contains(e.Note(), "a guess") || DetectFile(bytes.NewReader(data)) != e {
			t.Errorf("%s: read as %s: %.80q", c.saved, e, text[max(len(text)-60, 0):])
		}
	}
}

func TestMostlyValidUTF8StaysUTF8(t *testing.T) {
	text, e := Decode([]byte("café \xff thé \xe2\x82 €\n"))
	if text != "café \uFFFD thé \uFFFD\uFFFD €\n" || e != UTF8Stray || e.Note() == "" {
		t.Errorf("read %q as %s", text, e)
	}
}

func TestACharacterThatWasCutCountsAsOneFault(t *testing.T) {
	for _, data := range []string{"café thé \xf0\x9f\x98\n", "a — b \xe2\x80\n", "é \xe2\x80"} {
		if e := Detect([]byte(data)); e != UTF8Stray {
			t.Errorf("read %q as %s", data, e)
		}
	}
}

func TestALargeFileGoesByItsFirstLetterOutsideASCII(t *testing.T) {
	for start := 64<<10 - 5; start < 64<<10+2; start++ {
		for letter, want := range map[string]Encoding{"€\n": UTF8, "\xe9\n": Windows1252} {
			if got := DetectFile(strings.NewReader(strings.Repeat("a", start) + letter)); got != want {
				t.Errorf("%q at %d: got %s", letter, start, got)
			}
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
		// Only what could not be read may be lost, unless the encoding has two codes for one character.
		exact := e.IsUTF8() || e == Windows1252 || strings.HasPrefix(string(e), "UTF-16")
		back, err := e.Encode(text)
		if exact && text != "" && !strings.ContainsRune(text, utf8.RuneError) && (err != nil || string(back) != string(data)) {
			t.Errorf("%q as %s comes back as %q, %v", data, e, back, err)
		}
	})
}
