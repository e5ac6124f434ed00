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

// maxTopLogprobs is the most that OpenAI reports for one token.
const maxTopLogprobs = 20

// LogprobReply is a reply, with its tokens if the server reports their probabilities.
type LogprobReply struct {
	Text   string
	Tokens []Token
	Usage  *session.Usage
}

// A Token is a piece of a reply. Probs holds the probabilities of the likeliest tokens at its position.
type Token struct {
	Text  string
	Probs map[string]float64
}

// RunWithLogprobs gets one reply with logprobs. Only chat completions and Ollama have them, and a server that refuses them is
// asked again without.
func RunWithLogprobs(ctx context.Context, e Endpoint, request session.Request) (LogprobReply, error) {
	offered := e.Provider == "" || e.Provider == wireChat
	reply, err := runOnce(ctx, e, request, offered)
	refusal, ok := errors.AsType[*Error](err)
	if ok && offered && refusal.Status/100 == 4 && refusal.Status != http.StatusUnauthorized && !refusal.Retryable {
		return runOnce(ctx, e, request, false)
	}
	return reply, err
}

func runOnce(ctx context.Context, e Endpoint, request session.Request, withLogprobs bool) (result LogprobReply, _ error) {
	r, err := newRunner(e)
	if err != nil {
		return result, err
	}
	defer r.close()
	if withLogprobs {
		r.tokens = &result.Tokens
		r.learned.flags &^= viaResponses
	}
	var text strings.Builder
	reply, err := r.Run(ctx, request, func(delta session.Delta) { text.WriteString(delta.Text) })
	result.Text, result.Usage = text.String(), reply.Usage
	if reply.PromptCut {
		return result, failf("%s reads at most %d tokens, and answered without seeing the whole prompt. "+
			"Send less, or raise the server's context length.", r.modelName(), reply.Window)
	}
	return result, err
}

type logprobOptions struct {
	Logprobs    bool `json:"logprobs,omitempty"`
	TopLogprobs int  `json:"top_logprobs,omitempty"`
}

func (a *attempt) logprobOptions() logprobOptions {
	if a.tokens == nil {
		return logprobOptions{}
	}
	return logprobOptions{true, maxTopLogprobs}
}

func (a *attempt) collectLogprobs(data []byte) {
	type logprob struct {
		Token   string
		Logprob float64
	}
	type sampled struct {
		logprob
		Top []logprob `json:"top_logprobs"`
	}
	var chunk struct {
		Choices  []struct{ Logprobs struct{ Content []sampled } }
		Logprobs []sampled // Ollama
	}
	if json.Unmarshal(data, &chunk) == nil && len(chunk.Choices) > 0 {
		chunk.Logprobs = chunk.Choices[0].Logprobs.Content
	}
	for _, d := range chunk.Logprobs {
		token := Token{d.Token, map[string]float64{}}
		for _, w := range append(d.Top, d.logprob) {
			token.Probs[w.Token] = math.Exp(min(w.Logprob, 0))
		}
		*a.tokens = append(*a.tokens, token)
	}
}
