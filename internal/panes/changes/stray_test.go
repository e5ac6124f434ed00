package changes

import (
	"strings"
	"testing"

	"github.com/copane/copane/internal/text/textfile"
)

func TestAnEditChangesNoByteOutsideItsSpanAndCanBeUndone(t *testing.T) {
	saved := func(e textfile.Encoding, text string) string {
		data, _ := e.Encode(text)
		return string(data)
	}
	const (
		russian  = "// Привет, мир! Это проверка.\n"
		japanese = "// これは日本語のコメントです。\n"
	)
	for _, c := range []struct{ name, before, old, text, after string }{
		{"another line", "café thé\n\xff\n", "thé", "thé crème", "café thé crème\n\xff\n"},
		{"the same line", "\xfe café \xff thé\r\n", "café", "crème", "\xfe crème \xff thé\r\n"},
		{"quoted", "é é \xe9!\n", "\uFFFD!", "\uFFFD?", "é é \xe9?\n"},
		{"one of two removed", "é é a\xfe b\xff\n", "a\uFFFD ", "", "é é b\xff\n"},
		{"beside a real U+FFFD", "\uFFFD a \xff\n", "a", "b", "\uFFFD b \xff\n"},
		{"a line moved", "é é\n\xff\nb\nc\n", "\uFFFD\nb\nc\n", "b\nc\n\uFFFD\n", "é é\nb\nc\n\xff\n"},
		{"with a BOM", "\uFEFFa \xff\n", "a", "é", "\uFEFFé \xff\n"},
		{"the last valid letter goes", "café\n\xe9\n", "café", "tea", "tea\n\xe9\n"},
		{"Windows-1251", saved("windows-1251", russian), "мир", "свет",
			saved("windows-1251", strings.Replace(russian, "мир", "свет", 1))},
		{"the guess changes", saved("windows-1251", russian+"ё\n"), russian, "x\n", saved("windows-1251", "x\nё\n")},
		{"Shift-JIS", saved("shift_jis", japanese+"a\n"), "a", "本", saved("shift_jis", japanese+"本\n")},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := setUp(t, map[string]string{"a": c.before})
			f.edit("a", c.old, c.text)
			f.want("a", c.after)
			f.check(f.restart())
			f.Refresh()
			lacks(t, f.file("a").Patch(-1)+f.card.Change.Before, strayLead)
			f.undoLastTurn()
			f.want("a", c.before)
		})
	}
}

func TestAWholeFileWriteKeepsAStrayByte(t *testing.T) {
	f := setUp(t, map[string]string{"a": "café thé\n\xff\n"})
	f.do("write_file", params{"path": "a", "content": "crème\ncafé thé\n\uFFFD\n"})
	f.want("a", "crème\ncafé thé\n\xff\n")
}

func TestARecordThatTookUTF8ForWindows1252IsStillUndoneExactly(t *testing.T) {
	f := setUp(t, map[string]string{"a": "tea\nthé thé \xff\n"})
	f.records[recordKey(1)] = []byte(`{"version":1,"seq":1,"kind":"edit","turn":1,"path":"a","encoding":"Windows-1252",` +
		`"found":[{"at":0,"add":["cafÃ©\n","thÃ© thÃ© ÿ\n"]}],"wrote":[{"at":0,"drop":1,"add":["tea\n"]}]}`)
	f.check(f.restart())
	f.undoLastTurn()
	f.want("a", "café\nthé thé \xff\n")
}
