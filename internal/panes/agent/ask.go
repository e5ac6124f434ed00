package agent

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/copane/copane/internal/panes/panekit"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

func (p *Panel) askUser() surfaces.Action {
	return surfaces.Action{
		ID: "ask_user", Effect: surfaces.EffectSelection, Tool: true, TakesMasks: true, ReturnsTypedText: true,
		Description: "Ask the user what only they can decide, and wait. They pick from the choices or type their own answer.",
		Input: json.RawMessage(`{"type":"object","properties":{"question":{"type":"string","maxLength":2000},
			"choices":{"type":"array","items":{"type":"string","maxLength":300},"maxItems":50},"multiple":{"type":"boolean"}},
			"required":["question"],"additionalProperties":false}`),
		Run: panekit.Typed(p.ask),
	}
}

type askParams struct {
	Question string
	Choices  []string
	Multiple bool
}

func (p *Panel) ask(ctx context.Context, call *surfaces.Call, params askParams) (any, error) {
	call.Summarize(start(params.Question))
	answers, err := p.session().AskQuestion(ctx, session.Question{Caller: call.Caller, Text: params.Question, Choices: params.Choices, Multiple: params.Multiple})
	switch {
	case err != nil:
		return nil, err
	case params.Multiple:
		return answers, nil
	}
	return strings.Join(answers, ", "), nil
}
