package truncate

import "testing"

func TestRunesNeverCutsInsideACharacter(t *testing.T) {
	for _, c := range []struct {
		s    string
		n    int
		head string
	}{
		{"", 0, ""}, {"abc", 3, "abc"}, {"abc", 2, "ab"}, {"abc", 0, ""}, {"abc", -1, ""},
		{"你好吗", 3, "你好吗"}, {"你好吗", 2, "你好"}, {"\xff\xfeab", 3, "\xff\xfea"},
	} {
		if head, cut := Runes(c.s, c.n); head != c.head || cut != (c.head != c.s) {
			t.Errorf("Runes(%q, %d) = %q, %v", c.s, c.n, head, cut)
		}
	}
}

func TestShortenersMarkOnlyARealCut(t *testing.T) {
	for _, c := range [][2]string{
		{Shorten("你好吗", 3), "你好吗"}, {Shorten("你好吗", 2), "你好…"},
		{Middle("abcdefg", 7, 2), "abcdefg"}, {Middle("abcdefg", 5, 2), "ab […] fg"},
		{Middle("äbcdefgh", 6, 3), "äbcd […] gh"},
		{Bytes("a你好", 9), "a你好"}, {Bytes("a你好", 6), "a你"}, {Bytes("a你好", 3), "a"}, {Bytes("😀", 3), ""},
		{Bytes("a\x80\x80\x80\x80\x80\x80", 6), "a\x80\x80"}, // stray bytes do not cost the whole text
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
