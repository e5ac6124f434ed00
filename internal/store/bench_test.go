package store

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/copane/copane/session"
)

// prose has words whose frequencies fall off as in real text.
func prose(words *rand.Zipf, count int) string {
	var b strings.Builder
	b.WriteString("the 数据库")
	for range count {
		fmt.Fprintf(&b, " w%03x", words.Uint64())
	}
	return b.String()
}

// chat is turns of a question, a call, its result and an answer: about 650 bytes a message.
func chat(seed uint64, length int) []session.Message {
	words := rand.NewZipf(rand.New(rand.NewPCG(seed, 0)), 1.1, 1, 50_000)
	var messages []session.Message
	for now := time.Now(); len(messages) < length; {
		output, _ := json.Marshal(prose(words, 200))
		messages = append(messages,
			session.Message{Role: session.User, Time: now, Text: prose(words, 30)},
			session.Message{Role: session.Assistant, Time: now, Text: prose(words, 20), Usage: &session.Usage{Input: 1000, Output: 20},
				ToolCalls: []session.ToolCall{{ID: "call", Name: "read_file", Args: json.RawMessage(`{"path":"session/loop.go"}`)}}},
			session.Message{Role: session.Tool, Time: now, ToolResults: []session.ToolResult{{ID: "call", Name: "read_file", Result: output}}},
			session.Message{Role: session.Assistant, Time: now, Text: prose(words, 150), Usage: &session.Usage{Input: 1000, Output: 200}})
	}
	return messages
}

func BenchmarkOpen(b *testing.B) {
	db := openNew(b)
	keep(b, db, chat(1, 1000)...)
	check(b, db.Close())
	for b.Loop() {
		again, err := Open(db.path)
		check(b, err)
		b.StopTimer()
		check(b, again.Close())
		b.StartTimer()
	}
}

func BenchmarkCreate(b *testing.B) {
	for b.Loop() {
		openNew(b)
	}
}

func BenchmarkResume10000(b *testing.B) {
	db := openNew(b)
	id := keep(b, db, chat(1, 10_000)...)
	for b.Loop() {
		c, _, err := db.Resume(id)
		check(b, err)
		check(b, c.Close())
	}
}

func BenchmarkSearch100000(b *testing.B) {
	db := openNew(b)
	for seed := range uint64(100) {
		keep(b, db, chat(seed, 1000)...)
	}
	for name, query := range map[string]string{"rare": "wbeef", "everywhere": "the", "start of many": "w00", "three words": "the w001 w9ab", "CJK": "数据", "absent": "quokka"} {
		for where, dir := range map[string]string{"all": "", "its folder": "/p", "another folder": "/q"} {
			b.Run(name+"/"+where, func(b *testing.B) {
				for b.Loop() {
					_, err := db.Search(dir, query, 50)
					check(b, err)
				}
			})
		}
	}
}

func tenfold(b *testing.B, run func(b *testing.B, times int)) {
	for _, times := range []int{1, 10} {
		b.Run(fmt.Sprint(times, "x"), func(b *testing.B) {
			b.ReportAllocs()
			run(b, times)
		})
	}
}

// One operation is a reply of 40 or 400 KB at 12 KB a second: a save every 250 ms, and the last, which indexes it.
func BenchmarkTenfoldSavedReply(b *testing.B) {
	tenfold(b, func(b *testing.B, times int) {
		db, text := openNew(b), prose(rand.NewZipf(rand.New(rand.NewPCG(1, 0)), 1.1, 1, 50_000), 8000*times)
		for b.Loop() {
			c := db.New("/p")
			for end := 3000; end < len(text); end += 3000 {
				check(b, c.Save(map[int]session.Message{0: partial(text[:end])}, 1))
			}
			check(b, c.Save(map[int]session.Message{0: {Role: session.Assistant, Text: text}}, 1))
			check(b, c.Close())
		}
	})
}

// One operation saves 32 or 320 messages one by one, then loads them.
func BenchmarkTenfoldSavedMessages(b *testing.B) {
	tenfold(b, func(b *testing.B, times int) {
		db, messages := openNew(b), chat(1, 32*times)
		for b.Loop() {
			c := db.New("/p")
			for i, m := range messages {
				check(b, c.Save(map[int]session.Message{i: m}, i+1))
			}
			check(b, c.Close())
			_, _, err := db.Read(c.ID())
			check(b, err)
		}
	})
}
