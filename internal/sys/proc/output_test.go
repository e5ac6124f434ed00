package proc

import (
	"fmt"
	"testing"
)

func TestAHeadSaysWhenItOverflows(t *testing.T) {
	calls := 0
	head := Head{Limit: 4, Full: func() { calls++ }}
	fmt.Fprint(&head, "abcd")
	if head.Over || calls != 0 {
		t.Error("what just fits counts as too much")
	}
	if n, err := fmt.Fprint(&head, "ef"); n != 2 || err != nil || string(head.Data) != "abcd" || !head.Over || calls != 1 {
		t.Errorf("wrote %d, %v; got %+v after %d calls", n, err, head, calls)
	}
}

func TestATailNeverStartsInsideWhatWasCut(t *testing.T) {
	for _, c := range []struct {
		separators string
		writes     []string
		want       string
	}{
		{"", []string{"0123456", "789"}, "23456789"},
		{"\n", []string{"a b\n", "c d\n"}, "a b\nc d\n"},
		{"\n", []string{"secret x\n", "end"}, "end"},
		{" \n", []string{"secret x\n", "end"}, "x\nend"},
		{"\n", []string{"a long sec", "ret"}, ""},
		{"\n", []string{"a long sec", "ret\nend"}, "end"},
	} {
		var told string
		tail := Tail{Limit: 8, Separators: c.separators, Changed: func(text string) { told = text }}
		for _, text := range c.writes {
			fmt.Fprint(&tail, text)
		}
		if got := tail.String(); got != c.want || told != got {
			t.Errorf("%q: kept %q and told %q, want %q", c.writes, got, told, c.want)
		}
	}
}
