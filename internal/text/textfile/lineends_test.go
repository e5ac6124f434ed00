package textfile

import "testing"

func TestTheConvertersDifferOnlyOverALoneCR(t *testing.T) {
	for _, c := range []struct{ name, text, crlf, file, all string }{
		{"LF", "a\nb\n", "a\nb\n", "a\nb\n", "a\nb\n"},
		{"CRLF", "a\r\nb\r\n", "a\nb\n", "a\nb\n", "a\nb\n"},
		{"mixed", "a\r\nb\nc", "a\nb\nc", "a\nb\nc", "a\nb\nc"},
		{"only CR", "a\rb\r", "a\rb\r", "a\nb\n", "a\nb\n"},
		{"a log that redraws", "1%\r2%\r\nend\n", "1%\r2%\nend\n", "1%\r2%\nend\n", "1%\n2%\nend\n"},
		{"converted twice", "a\r\r\nb", "a\r\nb", "a\r\nb", "a\n\nb"},
	} {
		got := [3]string{CRLFToLF(c.text), FileToLF(c.text), AllToLF(c.text)}
		if want := [3]string{c.crlf, c.file, c.all}; got != want {
			t.Errorf("%s: got %q, want %q", c.name, got, want)
		}
	}
}
