package workflow

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"
)

func (r *runner) decide(a arguments) (starlark.Value, error) {
	var (
		decision  Decision
		state     starlark.Value
		questions *starlark.Dict
		l         limit
	)
	err := a.unpack(l.with("key", &decision.Key, "model", &decision.Model, "state", &state, "questions", &questions)...)
	if err != nil {
		return nil, err
	}
	if err := decision.read(state, questions); err != nil {
		return nil, a.errorf("%w", err)
	}
	decision.Key = r.here.frame.path + decision.Key
	return r.nested(l, func(s *scope) (starlark.Value, error) {
		var verdict Verdict
		err := r.wait(func(ctx context.Context) (err error) {
			verdict, err = r.ask(ctx, decision, s.stage)
			return err
		})
		if err != nil {
			return nil, err
		}
		answers := starlark.NewDict(len(verdict.Answers))
		for i, q := range decision.Questions {
			_ = answers.SetKey(starlark.String(q.Name), q.value(verdict.Answers[i])) // a new dict takes any string
		}
		return answers, nil
	})
}

func (r *runner) ask(ctx context.Context, decision Decision, stage string) (Verdict, error) {
	finish := r.startOperation(operation{Kind: "decision", Key: decision.Key, Stage: stage, Model: decision.Model})
	verdict, err := callDecide.Call(ctx, r.conn, decision)
	if err == nil {
		err = decision.check(verdict)
	}
	status := Answered
	if err != nil {
		status, err = outcomeOf(ctx, err).status, fmt.Errorf("decision-failed: %s: %w", decision.Key, err)
	}
	finish(status, verdict.Usage)
	r.update("", func(*Snapshot) { r.decided = add(r.decided, verdict.Usage, 1) })
	// A tuned threshold holds only for one model and one wording.
	wording, _ := json.Marshal(decision.Questions)
	r.logLine(fmt.Sprintf("decision %s: %s (%s, questions %.6x)", decision.Key, status, decision.Model, sha256.Sum256(wording)))
	return verdict, err
}

func (d *Decision) read(state starlark.Value, questions *starlark.Dict) (err error) {
	if err := checkName("the key", d.Key); err != nil {
		return err
	}
	if d.Model == "" || questions.Len() == 0 {
		return errors.New("it needs a model, and at least one question")
	}
	if d.State, err = asText(state); err != nil {
		return fmt.Errorf("state: %w", err)
	}
	for key, value := range questions.Entries() {
		name, ok := starlark.AsString(key)
		if !ok {
			return fmt.Errorf("the name of question %s must be a string", key)
		}
		q := Question{Name: name}
		if err := q.read(value); err != nil {
			return fmt.Errorf("question %q: %w", name, err)
		}
		d.Questions = append(d.Questions, q)
	}
	return nil
}

func (q *Question) read(value starlark.Value) error {
	var given struct {
		Type, Instructions string
		Options            map[string]string
		Levels             []string
		Criteria           struct{ Yes, No string }
	}
	if err := decodeDict(value, &given); err != nil {
		return err
	}
	q.Type, q.Instructions = given.Type, given.Instructions
	switch q.Type {
	case "choice":
		// The order decides a tie, and only the dict has it.
		options, _, _ := value.(*starlark.Dict).Get(starlark.String("options"))
		if ordered, ok := options.(*starlark.Dict); ok {
			for _, key := range ordered.Keys() {
				name, _ := starlark.AsString(key)
				q.Options = append(q.Options, Option{name, given.Options[name]})
			}
		}
	case "score":
		for i, level := range given.Levels {
			if slices.Index(given.Levels, level) < i {
				return fmt.Errorf("the level %q is there twice", level)
			}
			q.Options = append(q.Options, Option{Name: level})
		}
	case "yes-no":
		q.Options = []Option{{"yes", given.Criteria.Yes}, {"no", given.Criteria.No}}
	default:
		return errors.New(`its type must be "choice", "score" or "yes-no"`)
	}
	if strings.TrimSpace(q.Instructions) == "" || len(q.Options) == 0 {
		return errors.New("it needs instructions, and a choice needs options and a score levels")
	}
	return nil
}

func (q Question) index(answer Answer) int {
	return slices.IndexFunc(q.Options, func(o Option) bool { return o.Name == answer.Option })
}

func (d Decision) check(verdict Verdict) error {
	if len(verdict.Answers) != len(d.Questions) {
		return fmt.Errorf("the model answered %d of %d questions", len(verdict.Answers), len(d.Questions))
	}
	for i, q := range d.Questions {
		answer := verdict.Answers[i]
		if q.index(answer) < 0 || answer.Probabilities != nil && len(answer.Probabilities) != len(q.Options) {
			return fmt.Errorf("the answer %.80q does not fit the options of %q", answer.Option, q.Name)
		}
	}
	return nil
}

// value is an answer as the script sees it. What needs probabilities is None without them.
func (q Question) value(answer Answer) starlark.Value {
	var byName, byLevel, expected, ofYes starlark.Value = starlark.None, starlark.None, starlark.None, starlark.None
	picked := q.index(answer)
	if probs := answer.Probabilities; probs != nil {
		picked = slices.Index(probs, slices.Max(probs))
		named, listed, mean := starlark.NewDict(len(probs)), make([]starlark.Value, len(probs)), 0.0
		for i, p := range probs {
			listed[i], mean = starlark.Float(p), mean+float64(i)*p
			_ = named.SetKey(starlark.String(q.Options[i].Name), listed[i]) // a new dict takes any string
		}
		byName, byLevel, expected, ofYes = named, starlark.NewList(listed), starlark.Float(mean), listed[0]
	}
	fields, name := starlark.StringDict{"type": starlark.String(q.Type)}, starlark.String(q.Options[picked].Name)
	switch q.Type {
	case "choice":
		fields["choice"], fields["probabilities"] = name, byName
	case "score":
		fields["level"], fields["name"], fields["expected"], fields["probabilities"] = starlark.MakeInt(picked), name, expected, byLevel
	default:
		fields["yes"], fields["probability"] = starlark.Bool(picked == 0), ofYes
	}
	return newStruct("answer", fields)
}
