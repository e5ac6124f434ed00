package export

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sample() (store.Summary, []session.Message) {
	at := time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)
	pointer := reference.Lines("账本.txt", 1, 2)
	return store.Summary{ID: "abc123", Dir: "/p", Title: "Café *total*", Created: at, Updated: at, Messages: 5}, []session.Message{
		{Role: session.User, Time: at, Text: "fix " + pointer.Token(),
			References:  []reference.Reference{{Pointer: pointer, Value: new("pears 4"), Digest: "d"}},
			Attachments: []session.Attachment{{ID: "f1", Name: "a.png", MediaType: "image/png", Data: []byte{0, 255}, Original: []byte{1}}},
			Screen:      []surfaces.Observed{{Surface: "viewer", Observation: "view", Value: json.RawMessage(`{"a":"<b>"}`)}}},
		{Role: session.Assistant, Model: "m1", Reasoning: "thinking", Text: "Looking.", Usage: &session.Usage{Input: 1}, Extra: json.RawMessage(`{"sig":[1,2]}`),
			ToolCalls: []session.ToolCall{{ID: "1", Name: "read_file", Args: json.RawMessage(`{"path":"x"}`)}, {ID: "2", Name: "run_command", Args: json.RawMessage(`{}`)}}},
		{Role: session.Assistant, Local: true, Text: "a local note"},
		{Role: session.Tool, ToolResults: []session.ToolResult{{ID: "1", Name: "read_file", Result: json.RawMessage(`"the output"`), Summary: "x, 2 lines"}}},
		{Role: session.Assistant, Text: "It is **7**\u009b\x1b.", Partial: true},
	}
}

func exported(t testing.TB) string {
	data, err := JSON(sample())
	check(t, err)
	return string(data)
}

func TestJSONComesBackWholeHoweverItWasSaved(t *testing.T) {
	wantSummary, want := sample()
	text := exported(t)
	if termtext.Clean(text) != text {
		t.Error("the export holds a control character")
	}
	for _, encoding := range []textfile.Encoding{textfile.UTF8, textfile.UTF8BOM, textfile.UTF16LE, textfile.UTF16BE} {
		data, err := encoding.Encode(strings.ReplaceAll(text, "\n", "\r\n"))
		check(t, err)
		if summary, got, err := Parse(data); err != nil || summary != wantSummary || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %+v, %v", encoding, summary, got, err)
		}
	}
}

// testdata/vN.json was exported in format N, and is never made again.
func TestEveryFormatImportsWhole(t *testing.T) {
	values := func(data []byte) (d struct{ Conversation, Messages any }) {
		check(t, json.Unmarshal(data, &d))
		return d
	}
	for n := 1; n <= version; n++ {
		data, err := os.ReadFile(fmt.Sprintf("testdata/v%d.json", n))
		check(t, err)
		summary, messages, err := Parse(data)
		check(t, err)
		again, err := JSON(summary, messages)
		if check(t, err); !reflect.DeepEqual(values(again), values(data)) {
			t.Errorf("format %d came back as\n%s", n, again)
		}
	}
}

func TestParseNamesWhatIsWrong(t *testing.T) {
	good := exported(t)
	changed := func(from, to string) string { return strings.Replace(good, from, to, 1) }
	for text, want := range map[string]string{
		"":                                       "empty",
		"\x00\x01":                               "not text",
		Markdown(sample()):                       "Markdown cannot be imported",
		`{"messages":3}`:                         "not a copane conversation",
		good[:40]:                                "line 3",
		good + good:                              "after top-level value",
		changed(`"version": 1`, `"version": 0`):  `no "version"`,
		changed(`"version": 1`, `"version": ""`): `"version" cannot be a JSON string`,
		`{"format":"copane-conversation","version":2,"messages":{}}`: "upgrade",
		`{"format":"copane-conversation","version":1}`:               "no messages",
		changed(`"role": "tool"`, `"role": "system"`):                `message 4: its role is "system"`,
		changed(`"role": "assistant"`, `"role": "user"`):             "message 2: it makes calls",
		changed(`"partial": true`, `"covers": 5`):                    "message 5: it sums up 5",
		changed(`"args": {}`, `"args": null`):                        "must be a JSON object",
		changed("T12", " 12"):                                        "must be written like",
		changed(`"Looking."`, `7`):                                   `message 2: "text" cannot be a JSON number`,
	} {
		if _, _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(exported(f)))
	f.Add([]byte("\xff\xfe{\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		summary, messages, err := Parse(data)
		if err != nil {
			return
		}
		again, err := JSON(summary, messages)
		check(t, err)
		_, _, err = Parse(again)
		check(t, err)
		if all := string(again) + Markdown(summary, messages) + Text(summary, messages); termtext.Clean(all) != all {
			t.Errorf("a control character got out: %q", all)
		}
	})
}

func rendered(t *testing.T, markdown string) string {
	t.Helper()
	var page bytes.Buffer
	check(t, goldmark.New(goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(markdown), &page))
	return page.String()
}

func inOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", part, text)
		}
	}
	if strings.Contains(text, "a local note") || termtext.Clean(text) != text {
		t.Errorf("a note or a control character is in:\n%q", text)
	}
}

func TestMarkdownShowsTheTalkAndFoldsTheRest(t *testing.T) {
	inOrder(t, rendered(t, Markdown(sample())), "<h1>Café *total*</h1>", "In /p, 2026-03-0", "<h2>User · 2026", "fix @账本.txt",
		"<summary>@账本.txt", "pears 4", "<summary>Attached: a.png", "<h2>Agent · m1</h2>", "<summary>Reasoning", "<p>Looking.</p>",
		"<summary>✓ read_file x, 2 lines", "the output", "</details>", "<summary>✗ run_command", "No result", "<strong>7</strong>", "unfinished")
}

func TestTextNumbersMessagesAsSearchDoes(t *testing.T) {
	inOrder(t, Text(sample()), "Café", "#1 User", "attached: a.png", "#2 Agent", "✓ read_file x, 2 lines", "#5 Agent", "It is **7**")
}

func FuzzContentStaysInItsPlace(f *testing.F) {
	for _, seed := range []string{"```go\nopen", "~~~~\nopen", "````\n```", "<!-- open", "</details><script>x</script>", "a <script\nsrc=x> b",
		"<div>\n```\n\n```\n<script>\n```", "- a\n\t<script>", "\r```", "\x1b[2J"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		result, _ := json.Marshal(s)
		page := rendered(t, Markdown(store.Summary{Title: s, Dir: s}, []session.Message{
			{Role: session.Assistant, Model: s, Text: s, Reasoning: "x\n\n" + s, Error: s, ToolCalls: []session.ToolCall{{Name: s, Malformed: s}}},
			{Role: session.Tool, ToolResults: []session.ToolResult{{Result: result, Summary: s, Note: s}}},
			{Role: session.User, Text: "last"},
		}))
		if !strings.HasSuffix(page, "<h2>User</h2>\n<p>last</p>\n") || strings.Count(page, "</details>") != 2 || strings.Contains(page, "<script") || strings.Contains(page, "<!--") {
			t.Errorf("got\n%s", page)
		}
	})
}

func TestProseKeepsItsFormatting(t *testing.T) {
	for source, want := range map[string]string{
		"`Vec<T>` and a < b":    "`Vec<T>` and a < b",
		"a **Vec<T>**":          "a **Vec&lt;T>**",
		"*see*\n```html\n<div>": "*see*\n```html\n<div>\n```",
	} {
		if got := prose(source); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
