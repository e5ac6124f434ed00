package provider

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func allEvents(source io.Reader) (events []string, err error) {
	for r := newEventReader(source); ; {
		e, err := r.next()
		if err != nil {
			return events, err
		}
		events = append(events, string(e.name)+"="+string(e.data))
	}
}

func TestEventsWithAnyLineEnding(t *testing.T) {
	const stream = ": hi\n\ndata: a\n\nevent: x\n\ndata:b\nid: 1\ndata:  c\n\n\nevent: y\ndata\n\ndata: last"
	want := []string{"=a", "=b\n c", "y=", "=last"}
	for _, ending := range []string{"\n", "\r\n", "\r"} {
		got, err := allEvents(strings.NewReader(strings.ReplaceAll(stream, "\n", ending)))
		if !slices.Equal(got, want) || !errors.Is(err, io.EOF) {
			t.Errorf("%q: got %q, %v", ending, got, err)
		}
	}
}

func TestEventIsNotHeldBackForMoreInput(t *testing.T) {
	for _, stream := range []string{"data: a\n\n", "data: a\r\n\r\n", "data: a\r\r"} {
		more := strings.NewReader("more")
		if e, err := newEventReader(io.MultiReader(strings.NewReader(stream), more)).next(); err != nil || string(e.data) != "a" || more.Len() == 0 {
			t.Errorf("%q: got %q, %v, with %d bytes unread", stream, e.data, err, more.Len())
		}
	}
}

func TestOversizeEventIsRefused(t *testing.T) {
	line := "data: " + strings.Repeat("x", 1<<20)
	for _, unit := range []string{line, line + "\n"} {
		if _, err := allEvents(strings.NewReader(strings.Repeat(unit, maxEvent>>20+1))); !errors.Is(err, errTooLong) {
			t.Errorf("got %v", err)
		}
	}
}

func FuzzEvents(f *testing.F) {
	f.Add("data: a\r\n\r\n: c\rdata\r\r\nevent: e\nerror: b\n\ndata: z")
	f.Add("data\r\n")
	f.Fuzz(func(t *testing.T, stream string) {
		want, _ := allEvents(strings.NewReader(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(stream)))
		if got, _ := allEvents(iotest.OneByteReader(strings.NewReader(stream))); !slices.Equal(got, want) {
			t.Fatalf("a byte at a time: %q; whole, with LF: %q", got, want)
		}
	})
}
