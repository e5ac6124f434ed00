package provider

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

// smallWindow is the size in tokens below which the instructions and the tools leave little room for any work.
const smallWindow = 8000

// A Report is what [Check] found out about a model that answers.
type Report struct {
	Window   int      // in tokens, or 0 if unknown
	Warnings []string // each names its next step
}

// Check asks the model as a conversation would, with a tool, in a tiny request that it does not repeat, and
// abandons at the first word.
func Check(ctx context.Context, e Endpoint) (Report, error) {
	r, err := newRunner(e)
	if err != nil {
		return Report{}, err
	}
	defer r.close()
	report, err := r.probe(ctx)
	if err != nil {
		return report, err
	}
	report.Window = r.quirks().ollama.most
	if report.Window == 0 {
		report.Window = r.knownWindow(ctx)
	}
	for _, w := range r.smallWindowWarning(report.Window) {
		report.Warnings = append(report.Warnings, w.text)
	}
	return report, nil
}

// Probe is [Check] for a caller that only wants to know whether the model answers.
func Probe(ctx context.Context, e Endpoint) error {
	r, err := newRunner(e)
	if err != nil {
		return err
	}
	defer r.close()
	_, err = r.probe(ctx)
	return err
}

func (r *runner) probe(ctx context.Context) (report Report, _ error) {
	r.attempts = 1
	r.warned.Store("window", true) // the caller warns of a small window itself
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	request := session.Request{Messages: []session.Message{{Role: session.User, Text: "Say OK."}}}
	if r.Tools == nil || *r.Tools {
		request.Tools = []surfaces.Tool{{Name: "read_file", Description: "Read a file.",
			Parameters: json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"}}}`)}}
	}
	answered := false
	_, err := r.Run(ctx, request, func(d session.Delta) {
		if d.Warning != "" {
			report.Warnings = append(report.Warnings, d.Warning)
			return
		}
		answered = true
		cancel()
	})
	if answered {
		return report, nil
	}
	return report, err
}

func (r *runner) smallWindowWarning(window int) []warning {
	if window == 0 || window >= smallWindow {
		return nil
	}
	l := r.quirks()
	advice := fmt.Sprintf("Load it with %d or more: --ctx-size in llama.cpp, Context Length in LM Studio, "+
		"--max-model-len in vLLM, OLLAMA_CONTEXT_LENGTH for Ollama.", ollamaMax)
	switch {
	case window == r.Window:
		advice = "Raise context_window in the profile, if the server allows."
	case l.has(isOllama) || l.ollama.most > 0:
		advice = l.ollama.advice(window)
	}
	const format = "%s has a window of only %d tokens, much of which the instructions and tools take. %s"
	return []warning{{"window", fmt.Sprintf(format, r.modelName(), window, advice)}}
}
