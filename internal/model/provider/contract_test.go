package provider

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/copane/copane/internal/model/catalog"
	"github.com/copane/copane/internal/text/jsonfmt"
	"github.com/copane/copane/session"
)

func wantWholeReply(t *testing.T, o outcome) {
	t.Helper()
	var calls []string
	for _, call := range o.ToolCalls {
		calls = append(calls, call.Name+string(call.Args)+call.Malformed)
	}
	if o.err != nil || o.text != "hello" || o.Stop != session.StopToolUse || !slices.Equal(calls, []string{`read{"path":"a"}`, "list{}"}) ||
		o.Usage.Input != 100 || o.Usage.Cached != 60 || o.Usage.Output != 10 {
		t.Errorf("got %+v, with calls %q and usage %+v", o, calls, o.Usage)
	}
}

func TestEveryWireStreamsAReply(t *testing.T) {
	eachWire(t, func(t *testing.T, s *server) {
		s.Key, s.Headers = fixedKey("the-key"), map[string]string{"X-Team": "blue"}
		o := runRequest(t.Context(), runnerFor(t, s.Endpoint), session.Request{Instructions: "the rules", Tools: readFileTool, Messages: []session.Message{ask("hi")}})
		wantWholeReply(t, o)
		if o.reasoning != "why" || !slices.Equal(o.emitCalling, []string{"read", "list"}) || o.Model != s.Model || o.Usage.Cost != nil || o.warnings != nil {
			t.Errorf("got %+v", o)
		}
		holds(t, s.last(), "the rules", `"read_file"`, `"enum":["README.md"]`)
		holds(t, jsonOf(s.header), "Bearer the-key", "blue")
	})
}

func TestEveryWireReadsAReplyThatIsNotStreamed(t *testing.T) {
	for _, d := range dialects {
		s := newServer(t, d.provider, act{status: 200, body: d.unstreamed}, act{status: 200, body: `{"hello":1}`}, refuse(200, "no luck"))
		wantWholeReply(t, run(t, s.Endpoint))
		_ = wantError(t, run(t, s.Endpoint).err, "not a chat reply")
		_ = wantError(t, run(t, s.Endpoint).err, "no luck")
	}
}

func TestEveryWireFailsAReplyWithNoEndAndRepeatsNoText(t *testing.T) {
	eachWire(t, func(t *testing.T, s *server) {
		s.script(act{events: slices.Concat(s.opening, s.closing)}, act{events: append(slices.Clone(s.opening), s.overloaded)}, act{events: append(slices.Clone(s.opening), `{"type`)})
		r := runnerFor(t, s.Endpoint)
		r.attempts = maxAttempts
		for _, want := range []string{"cut short", "too busy", "not a chat reply"} {
			o := runOn(t, r)
			if _ = wantError(t, o.err, want); o.text != "hel" && o.text != "hello" || o.ToolCalls != nil || o.retries != nil {
				t.Errorf("got %+v", o)
			}
		}
	})
}

func TestEveryWireTriesAgainBeforeAnyText(t *testing.T) {
	eachWire(t, func(t *testing.T, s *server) {
		s.script(refuse(429, "slow down"), act{events: []string{s.overloaded}}, refuse(529, "Overloaded. Wait."), act{events: []string{}})
		r := runnerFor(t, s.Endpoint)
		r.attempts = maxAttempts
		o := runOn(t, r)
		wantWholeReply(t, o)
		if len(o.retries) != 4 || o.retries[3].Attempt != 5 || o.retries[3].Of != 5 || !strings.HasSuffix(o.retries[2].Cause, "Overloaded. Wait.).") {
			t.Errorf("got %+v", o.retries)
		}
	})
}

func TestEveryWireNoticesAStall(t *testing.T) {
	eachWire(t, func(t *testing.T, s *server) {
		s.script(act{hang: true}, act{hang: true})
		s.Timeout = 50 * time.Millisecond
		r := runnerFor(t, s.Endpoint)
		r.attempts = maxAttempts
		if o := runOn(t, r); wantError(t, o.err, "sent nothing for") != nil && len(o.retries) != maxStalls-1 {
			t.Errorf("got %+v", o.retries)
		}
	})
}

func TestEveryWireStopsAtOnce(t *testing.T) {
	eachWire(t, func(t *testing.T, s *server) {
		s.script(act{events: s.opening, hang: true})
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		r := runnerFor(t, s.Endpoint)
		if _, err := r.Run(ctx, session.Request{Messages: []session.Message{ask("hi")}}, func(session.Delta) { cancel() }); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		wantWholeReply(t, runOn(t, r))
	})
}

func TestEveryWireReportsAnOverflow(t *testing.T) {
	eachWire(t, func(t *testing.T, s *server) {
		s.script(refuse(400, "prompt is too long: 210000 tokens > 200000 maximum, images included"), refuse(400, "no"))
		err := run(t, s.Endpoint, carrying(picture)).err
		if !errors.Is(err, session.ErrOverflow) || wantError(t, err).ContextWindow() != 200000 || errors.Is(run(t, s.Endpoint).err, session.ErrOverflow) {
			t.Errorf("got %v", err)
		}
	})
}

func TestEveryWireCostsWhatIsConfigured(t *testing.T) {
	eachWire(t, func(t *testing.T, s *server) {
		s.Price = catalog.Price{Input: 3, Output: 15, Cached: 0.5, CacheWrite: 4}
		want := 40*3 + 60*0.5 + 10*15.0
		if s.provider == wireAnthropic {
			want += 30 * (4 - 3)
		}
		if got := *run(t, s.Endpoint).Usage.Cost * 1e6; math.Abs(got-want) > 1e-6 {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestEveryWireTakesTheHistoryOfEveryOther(t *testing.T) {
	for _, from := range dialects {
		history := answered(t, run(t, newServer(t, from.provider).Endpoint))
		eachWire(t, func(t *testing.T, s *server) {
			own := s.provider == from.provider && s.provider != wireRelay
			wantWholeReply(t, run(t, s.Endpoint, slices.Concat(history, history)...))
			if body := s.last(); strings.Contains(body, "SEALED") != own || strings.Contains(body, "why") != own || !strings.Contains(body, "hello") {
				t.Errorf("from %s, sent %s", from.provider, body)
			}
			s.Model = "another"
			run(t, s.Endpoint, history...)
			holds(t, s.last(), "!SEALED", "!why", "!OPAQUE")
		})
	}
}

func randomHistory(random *rand.Rand) (history []session.Message) {
	pick := func(all ...string) string { return all[random.IntN(len(all))] }
	for range 1 + random.IntN(8) {
		m := session.Message{Role: session.Role(pick("user", "assistant")), Text: pick("", " \n", "words", "你好")}
		results := session.Message{Role: session.Tool}
		if m.Role == session.Assistant {
			m.Error, m.Extra = pick("", "", "it broke"), json.RawMessage(pick("", "[1]", `{"wire":"anthropic"}`))
			for range random.IntN(3) {
				id := pick("", "a", "a", "f.x:0", strings.Repeat("x", 99))
				m.ToolCalls = append(m.ToolCalls, session.ToolCall{ID: id, Name: pick("read", "no such"), Args: json.RawMessage(pick("", "{}", "[]"))})
				results.ToolResults = append(results.ToolResults, session.ToolResult{ID: id, Result: json.RawMessage(pick("", `""`, `" "`, "1"))})
			}
		}
		if history = append(history, m); m.ToolCalls != nil {
			history = append(history, results)
		}
	}
	return history
}

func TestEveryWireMakesAnyHistoryAcceptableAndLeavesItAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, d := range dialects {
		r := runnerFor(t, Endpoint{Provider: d.provider, BaseURL: "http://127.0.0.1/v1", Model: "m"})
		for i := range 300 {
			request := session.Request{Messages: randomHistory(random)}
			before, l := fmt.Sprint(request), quirks{flags: []quirk{0, noTools, shortIDs | replyToResults}[i%3]}
			body := jsonOf(r.wire.request(r.prepare(request, l)))
			if err := d.check([]byte(body)); err != nil {
				t.Fatalf("%s: %v in %s", d.provider, err, body)
			}
			if again := jsonOf(r.wire.request(r.prepare(request, l))); again != body || before != fmt.Sprint(request) {
				t.Fatalf("%s: %s, then %s", d.provider, body, again)
			}
		}
	}
}

func TestEveryWirePresentsASummaryAsHistoryAndSendsNothingLocal(t *testing.T) {
	eachWire(t, func(t *testing.T, s *server) {
		scaled := picture
		scaled.Original = []byte("private bytes")
		history := answered(t, outcome{Reply: session.Reply{ToolCalls: []session.ToolCall{{ID: "a", Name: "f", Args: json.RawMessage("{}"), Malformed: "LOCAL"}}}})
		history[2].ToolResults[0].Summary, history[2].ToolResults[0].Note, history[2].Notices = "LOCAL", "my review", []string{"job ended"}
		run(t, s.Endpoint, append([]session.Message{{Role: session.User, Summary: true, Covers: 9, Text: "so far"}, carrying(scaled)}, history...)...)
		holds(t, s.last(), "summary", "so far", "my review", "job ended", "!LOCAL", "!cHJpdmF0ZSBieXRlcw", "!covers")
	})
}

func FuzzReplies(f *testing.F) {
	for i, d := range dialects {
		f.Add(uint8(i), "data: "+strings.Join(d.events(), "\n\ndata: "))
		f.Add(uint8(i), d.unstreamed)
		f.Add(uint8(i), "data: "+d.overloaded)
	}
	f.Add(uint8(0), `{"choices":[{"message":{"content":"<think>a","reasoning_details":[null,{"type":"reasoning.text"}]}}]}`)
	f.Fuzz(func(t *testing.T, wire uint8, data string) {
		r := runnerFor(t, Endpoint{Provider: dialects[int(wire)%len(dialects)].provider, BaseURL: "http://127.0.0.1/v1"})
		var o outcome
		d := &draft{attempt: r.prepare(session.Request{}, quirks{}), emit: func(d session.Delta) { o.text += d.Text }}
		stream := r.wire.decoder(d)
		err := d.read(&body{bufio.NewReader(strings.NewReader(data)), &watchdog{timer: time.NewTimer(time.Hour)}}, stream)
		if stream.end(); err != nil {
			return
		}
		o.Reply = d.reply(nil)
		for _, call := range o.ToolCalls {
			if call.ID == "" || call.Name == "" || call.Args[0] != '{' {
				t.Fatalf("%+v cannot be replayed", call)
			}
		}
		if _, err := jsonfmt.Marshal(r.wire.request(r.prepare(session.Request{Messages: answered(t, o)}, quirks{}))); err != nil {
			t.Fatal(err)
		}
	})
}
