package workflows

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/copane/copane/internal/workflow"
)

// A Source is the text of a script.
type Source struct{ Path, Text string }

// Sources are all that an attempt can run.
type Sources []Source

const acceptanceKind = "workflow"

// content is what an acceptance covers. Any change to its form, or to Source, would undo those that are stored.
func (s Sources) content() string { return fmt.Sprintf("%q", s) }

// A Plan is an attempt that has been checked, and not begun.
type Plan struct {
	Sources Sources
	// Accepted says that the user has seen these sources before, and let them run.
	Accepted bool

	script  *workflow.Script
	request workflow.Request
	timeout time.Duration
	resume  *workflow.Resumption
}

// Name is the workflow's.
func (p Plan) Name() string { return p.script.Meta.Name }

func (p Plan) begin(engine workflow.Engine, options workflow.Options) (*workflow.Run, error) {
	if p.resume != nil {
		return engine.Continue(context.Background(), *p.resume, options)
	}
	return engine.Start(context.Background(), p.request, options)
}

// Names lists the project's workflows.
func (w *Workflows) Names() []string { return workflow.Names(w.backend.Workspace().Dir) }

// Prepare reads a line such as: review base=main "focus=error paths" --timeout 2h.
func (w *Workflows) Prepare(line string) (plan Plan, err error) {
	words, err := split(line)
	if err != nil || len(words) == 0 {
		return plan, cmp.Or(err, errors.New("name a workflow"))
	}
	var pairs []string
	for rest := words[1:]; len(rest) > 0; rest = rest[1:] {
		flag, value, joined := strings.Cut(rest[0], "=")
		if !strings.HasPrefix(flag, "--") {
			pairs = append(pairs, rest[0])
			continue
		}
		if !joined && len(rest) > 1 {
			value, rest = rest[1], rest[1:]
		}
		switch flag {
		case "--arg":
			pairs = append(pairs, value)
		case "--id":
			plan.request.ID = value
		case "--timeout":
			plan.timeout, err = ParseTimeout(value)
		default:
			err = fmt.Errorf("%s is not known here; /workflow takes KEY=VALUE, --id and --timeout", flag)
		}
		if err != nil {
			return plan, err
		}
	}
	if plan.request.Args, err = ParseArgs(pairs); err != nil {
		return plan, err
	}
	if plan.script, err = workflow.Find(w.backend.Workspace().Dir, strings.TrimPrefix(words[0], "@")); err != nil {
		return plan, err
	}
	plan.request.Script, plan.request.Dir = plan.script, w.backend.Workspace().Dir
	return w.withSources(plan), nil
}

// PrepareContinue plans a further attempt with as much time as the last. stage may be empty.
func (w *Workflows) PrepareContinue(run Run, stage string) (plan Plan, err error) {
	plan.resume = &workflow.Resumption{ID: run.ID, Dir: w.backend.Workspace().Dir, FromStage: cmp.Or(stage, run.Redo)}
	plan.timeout = max(run.Deadline.Sub(run.Started).Round(time.Second), 0)
	if plan.script, err = workflow.Load(run.File); err != nil {
		return plan, err
	}
	return w.withSources(plan), nil
}

func (w *Workflows) withSources(plan Plan) Plan {
	for _, script := range plan.script.WithCallees(w.backend.Workspace().Dir) {
		plan.Sources = append(plan.Sources, w.sourceOf(script))
	}
	plan.Accepted = w.accepted.Has(acceptanceKind, plan.Sources.content())
	return plan
}

func (w *Workflows) sourceOf(script *workflow.Script) Source {
	return Source{w.backend.Workspace().At(script.Path).Name, script.Source}
}

// admit holds an attempt to what the user saw, though the files may change under it.
func (w *Workflows) admit(plan Plan, script *workflow.Script) error {
	if source := w.sourceOf(script); !slices.Contains(plan.Sources, source) {
		return fmt.Errorf("%s is not accepted as it is now; continue the run to review it, and if it is called, write its name out in the caller", source.Path)
	}
	return nil
}

// ParseArgs makes a run's arguments of KEY=VALUE pairs. Every value is a string.
func ParseArgs(pairs []string) (json.RawMessage, error) {
	args := map[string]string{}
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok || key == "" {
			return nil, fmt.Errorf(`%q is not an argument; write KEY=VALUE, with quotes around a value that has spaces`, pair)
		}
		if _, again := args[key]; again {
			return nil, fmt.Errorf("the argument %s is given twice; keep one", key)
		}
		args[key] = value
	}
	return json.Marshal(args)
}

// ParseTimeout reads the time that an attempt may take.
func ParseTimeout(text string) (time.Duration, error) {
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout <= 0 {
		return 0, fmt.Errorf("--timeout takes a time such as 90s, 45m or 2h, and %q is none", text)
	}
	return timeout, nil
}

// split cuts a line into words. A quote counts at the start of a word or after
// its "=", so that "don't" needs no escape.
func split(line string) (words []string, _ error) {
	closers := map[rune]rune{'"': '"', '\'': '\'', '“': '”'}
	var word []rune
	var closer rune
	for _, r := range line + " " {
		switch {
		case closer != 0 && r == closer:
			closer = 0
		case closer != 0:
			word = append(word, r)
		case closers[r] != 0 && (len(word) == 0 || slices.Index(word, '=') == len(word)-1):
			closer = closers[r]
		case !unicode.IsSpace(r):
			word = append(word, r)
		case len(word) > 0:
			words, word = append(words, string(word)), nil
		}
	}
	if closer != 0 {
		return nil, fmt.Errorf("a quote is not closed; add %c", closer)
	}
	return words, nil
}
