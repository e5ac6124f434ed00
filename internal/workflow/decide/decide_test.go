package decide

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/copane/copane/internal/model/provider"
	"github.com/copane/copane/internal/workflow"
)

var questions = []workflow.Question{
	{Name: "real", Options: []workflow.Option{{Name: "yes"}, {Name: "no"}}},
	{Name: "size", Options: []workflow.Option{{Name: "small"}, {Name: "fair"}, {Name: "large"}}},
}

func withTokens(text string, tokens ...provider.Token) (reply provider.LogprobReply) {
	reply.Text, reply.Tokens = text, tokens
	return reply
}

func TestAReplyMayGiveLabelsNamesOrBoth(t *testing.T) {
	for text, want := range map[string]string{
		"B\nC": "no large", "\n**B**\r\n\r\nC.\n": "no large", "No\nC) large: very": "no large",
		"B": "", "B\nC\nA": "", "C\nC": "", "B\nI think C": "",
	} {
		var got []string
		for _, answer := range answersIn(withTokens(text), questions) {
			got = append(got, answer.Option)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestChancesAreReadFromTheLastTokens(t *testing.T) {
	answers := answersIn(withTokens("B\nA",
		provider.Token{Text: "A", Probs: map[string]float64{"A": 1}},                          // of its reasoning
		provider.Token{Text: "B", Probs: map[string]float64{"A": 0.25, "B": 0.5, " B": 0.25}}, //nolint:gocritic // a token may begin with a space
		provider.Token{Text: "\n"},
		provider.Token{Text: "A", Probs: map[string]float64{"A": 0.5, "C": 0.25, "Z": 0.25}},
	), questions)
	if got := fmt.Sprint(answers); got != "[{no [0.25 0.75]} {small [0.5 0 0.25]}]" {
		t.Error(got)
	}
}

func FuzzAReplyAnswersEveryQuestionOrNone(f *testing.F) {
	f.Add("A\nB")
	f.Add("yes\r\n`C) large`")
	f.Fuzz(func(t *testing.T, text string) {
		var tokens []provider.Token
		for piece := range strings.SplitSeq(text, "") {
			tokens = append(tokens, provider.Token{Text: piece, Probs: map[string]float64{piece: 1}})
		}
		answers := answersIn(withTokens(text, tokens...), questions)
		if answers != nil && len(answers) != len(questions) {
			t.Fatalf("got %v", answers)
		}
		for i, answer := range answers {
			at := slices.Index(questions[i].Options, workflow.Option{Name: answer.Option})
			if at < 0 || answer.Probabilities != nil && answer.Probabilities[at] != 1 {
				t.Errorf("question %d: got %v", i, answer)
			}
		}
	})
}
