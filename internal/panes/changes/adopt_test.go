package changes

import "testing"

func (f *fixture) expect(name, text string) *Expected {
	return f.Expect(f.turn, f.ws.At(f.abs(name)), text)
}

func TestAnAgentsOwnWritesAreAdoptedAndUndone(t *testing.T) {
	f := setUp(t, map[string]string{"a": "one\r\ntwo\r\n", "b": "one\r\ntwo\r\n"})
	start := f.tree()
	for name, bytes := range map[string]string{"a": "one\r\n2\r\n", "b": "one\n2\n", "new/c": "one\n2\n"} {
		e := f.expect(name, "one\n2\n")
		if e.Adopt() {
			t.Errorf("%s was adopted before it was written", name)
		}
		f.put(name, bytes)
		if first := e.Adopt(); !first || !e.Adopt() {
			t.Errorf("%s was not adopted", name)
		}
	}
	f.check(f.restart())
	f.undoLastTurn()
	f.wantTree(start)
}

func TestOnlyTheExpectedWriteIsAdopted(t *testing.T) {
	f := setUp(t, map[string]string{"a": "one\n", "b": "one\n"})
	mine, recorded := f.expect("a", "two\n"), f.expect("b", "two\n")
	f.put("a", "the user's\n")
	f.edit("b", "one", "two")
	if mine.Adopt() || recorded.Adopt() {
		t.Error("adopted")
	}
	f.undoLastTurn()
	f.want("a", "the user's\n")
	f.want("b", "one\n")
}
