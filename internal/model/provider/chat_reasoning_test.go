package provider

import (
	"slices"
	"strings"
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
	"github.com/copane/copane/session"
)

func splitThinking(content string, size int) (text, reasoning string) {
	inline := inlineThinking{draft: &draft{emit: func(d session.Delta) { text, reasoning = text+d.Text, reasoning+d.Reasoning }}}
	for piece := range slices.Chunk([]byte(content), size) {
		inline.write(string(piece))
	}
	inline.flush()
	return text, reasoning
}

func TestLeadingThinkBlockIsReasoning(t *testing.T) {
	for content, want := range map[string][2]string{
		"\n<think>\na < b</think>\n\nso <think>": {"so <think>", "a < b"},
		"<think>\n\n</think>\n\nhi":              {"hi", ""},
		"<think>cut off </thi":                   {"", "cut off </thi"},
		"  <thing>":                              {"  <thing>", ""},
		"use <think>a</think>":                   {"use <think>a</think>", ""},
		"<th":                                    {"<th", ""},
	} {
		if o := play(t, testkit.Text(content)); [2]string{o.text, o.reasoning} != want {
			t.Errorf("%q: got %q and %q", content, o.text, o.reasoning)
		}
	}
}

func FuzzThinkBlockWhereverItIsSplit(f *testing.F) {
	f.Add(" <think> a<</think</think> b")
	f.Fuzz(func(t *testing.T, content string) {
		text, reasoning := splitThinking(content, len(content)+1)
		if a, b := splitThinking(content, 1); a != text || b != reasoning {
			t.Fatalf("whole: %q, %q; by the byte: %q, %q", text, reasoning, a, b)
		}
	})
}

func TestReasoningDetailsReturnWhole(t *testing.T) {
	o := play(t,
		delta(`"reasoning":"w","reasoning_details":[{"type":"reasoning.text","text":"w","signature":"","index":0}]`),
		delta(`"reasoning_details":[{"type":"reasoning.text","text":"hy"}]`),
		delta(`"reasoning_details":[{"type":"reasoning.text","signature":"sig"},{"type":"reasoning.text","text":"?"}]`),
		delta(`"reasoning_details":[{"type":"reasoning.encrypted","data":"x"},{"type":"reasoning.encrypted","data":"y"}]`), testkit.Call("f", "{}"))
	const want = `"reasoning_details":[{"index":0,"signature":"sig","text":"why","type":"reasoning.text"},{"text":"?","type":"reasoning.text"},` +
		`{"data":"x","type":"reasoning.encrypted"},{"data":"y","type":"reasoning.encrypted"}]`
	if body := string(replayed(t, o, testkit.ModelName).Body); o.reasoning != "why?" || !strings.Contains(body, want) || strings.Count(body, "why") != 1 {
		t.Errorf("showed %q, sent %s", o.reasoning, body)
	}
}

func TestReportedCostBeatsTheConfiguredPrice(t *testing.T) {
	for fields, want := range map[string]float64{
		`"cost":0.25,"cost_details":{"upstream_inference_cost":0.25}`:             0.25,
		`"cost":0.25,"is_byok":true,"cost_details":{"upstream_inference_cost":5}`: 5.25,
		`"cost":0`:           0,
		`"cost":{"total":3}`: 2,
	} {
		s := newServer(t, wireChat, act{status: 200, body: `{"choices":[{}],"usage":{"prompt_tokens":1000000,` + fields + "}}"})
		s.Price.Input = 2
		if got := *run(t, s.Endpoint).Usage.Cost; got != want {
			t.Errorf("%s: got %v", fields, got)
		}
	}
}
