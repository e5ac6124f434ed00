package composer_test

import (
	"strings"
	"testing"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/session"
)

// tenfold runs a benchmark at a size, and at ten times that.
func tenfold(b *testing.B, size int, op func(b *testing.B, size int)) {
	for i, name := range []string{"1x", "10x"} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				op(b, size*[]int{1, 10}[i])
			}
		})
	}
}

// frame asks for what a view does after each key.
func frame(c *composer.Composer) {
	c.Tick()
	for i := range min(c.View().Queue.Len, 4) {
		c.Entry(i)
	}
	c.Mode()
	c.Layout(80, 8)
}

// BenchmarkTenfoldQueue types 10 or 100 messages during a turn, saves them, and has them all sent.
func BenchmarkTenfoldQueue(b *testing.B) {
	tenfold(b, 10, func(b *testing.B, size int) {
		replies := make(model)
		s := session.New(session.Options{Runner: replies})
		c := composer.New(composer.Options{
			Session: s, OnChange: func() {},
			Post: func(func()) { b.Error("nothing here is read in the background") },
		})
		defer c.Close()
		for range size + 1 {
			for _, key := range "then run the tests of the ledger" {
				c.Insert(string(key))
				frame(c)
			}
			c.Do(composer.Enter)
		}
		if c.Save(); c.Queued() != size {
			b.Fatalf("%d are queued", c.Queued())
		}
		for range size + 1 {
			replies <- nil
			s.Wait()
			frame(c)
		}
		if s.Len() != 2*(size+1) {
			b.Fatalf("the transcript has %d messages", s.Len())
		}
	})
}

// BenchmarkTenfoldDraft pastes 100 KB or 1 MB with a token on each line, opens it, edits it, saves it and sends it.
func BenchmarkTenfoldDraft(b *testing.B) {
	line := strings.Repeat("some words ", 7) + note("zinc").Token() + "\n"
	tenfold(b, 100_000, func(b *testing.B, size int) {
		replies := make(model, 1)
		s, posted := session.New(session.Options{Runner: replies}), make(chan func(), 1)
		c := composer.New(composer.Options{
			Session: s, OnChange: func() {},
			Post: func(fn func()) { posted <- fn },
		})
		defer c.Close()
		c.Paste(strings.Repeat(line, size/len(line)))
		for _, action := range []composer.Action{composer.OpenPaste, composer.Up, composer.KillWordLeft, composer.Undo, composer.TextEnd} {
			c.Do(action)
			frame(c)
		}
		for _, key := range "why?" {
			c.Insert(string(key))
			frame(c)
		}
		c.Save()
		c.Do(composer.Enter)
		(<-posted)()
		replies <- nil
		if s.Wait(); !strings.HasSuffix(s.At(0).Text, "\nwhy?") {
			b.Fatal("the draft was not sent")
		}
	})
}
