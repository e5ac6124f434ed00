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
