package provider

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"strings"

	"github.com/copane/copane/session"
)

// mostAlternatives is the most that OpenAI reports for one token.
const mostAlternatives = 20

// Weighed is a reply, with its tokens where the server tells their chances.
type Weighed struct {
	Text   string
	Tokens []Token
	Usage  *session.Usage
}

// A Token is a piece of a reply. Chances holds the likeliest that could have stood there.
type Token struct {
	Text    string
	Chances map[string]float64
}

// Weigh gets one reply. Only chat completions and Ollama carry chances, and a server that refuses them is asked
// without.
func Weigh(ctx context.Context, e Endpoint, request session.Request) (Weighed, error) {
	offered := e.Provider == "" || e.Provider == wireChat
	reply, err := weigh(ctx, e, request, offered)
	if refusal, ok := errors.AsType[*Error](err); ok && offered && refusal.Status/100 == 4 && refusal.Status != http.StatusUnauthorized && !refusal.Retryable {
		return weigh(ctx, e, request, false)
	}
	return reply, err
}

func weigh(ctx context.Context, e Endpoint, request session.Request, withChances bool) (weighed Weighed, _ error) {
	r, err := newRunner(e)
	if err != nil {
		return weighed, err
	}
	defer r.hangUp()
	if withChances {
		r.chances = &weighed.Tokens
		r.learned.quirks &^= viaResponses
	}
	var text strings.Builder
	reply, err := r.Run(ctx, request, func(delta session.Delta) { text.WriteString(delta.Text) })
	weighed.Text, weighed.Usage = text.String(), reply.Usage
	if reply.PromptCut {
		return weighed, failf("%s reads at most %d tokens, and answered without seeing the whole prompt. "+
			"Send less, or raise the server's context length.", r.modelName(), reply.Window)
	}
	return weighed, err
}

// chanceOptions ask for the chances of a reply's tokens.
type chanceOptions struct {
	Logprobs    bool `json:"logprobs,omitempty"`
	TopLogprobs int  `json:"top_logprobs,omitempty"`
}

func (a *attempt) chanceOptions() chanceOptions {
	if !a.withChances {
		return chanceOptions{}
	}
	return chanceOptions{true, mostAlternatives}
}

// A chanceStream also collects the tokens of a chat stream.
type chanceStream struct {
	decoder
	tokens *[]Token
}

func (s chanceStream) whole(data []byte) error {
	s.collect(data)
	return s.decoder.whole(data)
}

func (s chanceStream) event(data []byte) error {
	s.collect(data)
	return s.decoder.event(data)
}

func (s chanceStream) collect(data []byte) {
	type weight struct {
		Token   string
		Logprob float64
	}
	type drawn struct {
		weight
		Top []weight `json:"top_logprobs"`
	}
	var chunk struct {
		Choices  []struct{ Logprobs struct{ Content []drawn } }
		Logprobs []drawn // Ollama
	}
	if json.Unmarshal(data, &chunk) == nil && len(chunk.Choices) > 0 {
		chunk.Logprobs = chunk.Choices[0].Logprobs.Content
	}
	for _, d := range chunk.Logprobs {
		token := Token{d.Token, map[string]float64{}}
		for _, w := range append(d.Top, d.weight) {
			token.Chances[w.Token] = math.Exp(min(w.Logprob, 0))
		}
		*s.tokens = append(*s.tokens, token)
	}
}
