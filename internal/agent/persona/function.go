package persona

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/agent/definition"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/sys/proc"
	"github.com/copane/copane/internal/text/jsonfmt"
	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/surfaces"
)

const (
	maxAnswerBytes = 1 << 20
	quotedChars    = 1000
	shortestSecret = 8
)

func (a *agent) functionSurface() surfaces.Surface {
	s := surfaces.Surface{ID: "functions"}
	for _, slug := range a.ManagedFunctions {
		if a.lacks(config.Dependency{Kind: config.KindFunction, ID: slug}) != "" {
			continue
		}
		f := a.Functions[slug]
		s.Actions = append(s.Actions, surfaces.Action{
			ID: config.FunctionTool(slug), Description: f.Description, Input: f.InputSchema,
			Effect: surfaces.EffectMutate, Confirm: f.Confirm, Tool: true,
			Plan: planFunction(f, func(ctx context.Context, call *surfaces.Call) (any, error) {
				return a.invoke(ctx, f, call.Params)
			}),
		})
	}
	return s
}

// planFunction declares the address of an HTTP function, so that deny rules and the sandbox hold for it.
func planFunction(
	f *definition.Function, run surfaces.Handler,
) func(context.Context, *surfaces.Call) (surfaces.Plan, error) {
	return func(_ context.Context, call *surfaces.Call) (surfaces.Plan, error) {
		plan := surfaces.Plan{Proposal: surfaces.Proposal{Text: jsonfmt.Indent(call.Params)}, Run: run}
		if f.URL != "" {
			plan.Granted = []surfaces.Need{{Access: surfaces.AccessFetch, Target: f.URL}}
		}
		return plan, nil
	}
}

func (a *agent) invoke(ctx context.Context, f *definition.Function, args json.RawMessage) (json.RawMessage, error) {
	if !f.Own {
		if err := a.bundle.Verify(); err != nil {
			return nil, fmt.Errorf("not run: %w", err)
		}
	}
	timed, cancel := context.WithTimeout(ctx, time.Duration(f.TimeoutSeconds)*time.Second)
	defer cancel()
	send, answer := a.execute, &proc.Head{Limit: maxAnswerBytes, Full: cancel}
	if f.URL != "" {
		send = a.post
	}
	switch err := send(timed, f, args, answer); {
	case answer.Over:
		return nil, fmt.Errorf("the function's answer is over %d MiB; ask for less", maxAnswerBytes>>20)
	case err != nil && ctx.Err() == nil && timed.Err() != nil:
		return nil, fmt.Errorf("the function did not answer within %d seconds, and was stopped", f.TimeoutSeconds)
	case err != nil:
		return nil, err
	}
	data := bytes.TrimPrefix(answer.Data, []byte("\uFEFF"))
	if err := conforms(data, f.OutputSchema); err != nil {
		return nil, fmt.Errorf("the function ran, but %w", err)
	}
	return data, nil
}

func conforms(data []byte, schema json.RawMessage) error {
	var value any
	if json.Unmarshal(data, &value) != nil {
		return fmt.Errorf("its answer is not one JSON value: %q", quoted(data))
	}
	var parsed jsonschema.Schema
	if err := json.Unmarshal(schema, &parsed); err != nil {
		return err
	}
	resolved, err := parsed.Resolve(nil)
	if err == nil {
		err = resolved.Validate(value)
	}
	if err != nil {
		return errors.New("its answer does not fit its outputSchema: " + quoted([]byte(err.Error())))
	}
	return nil
}

func (a *agent) execute(ctx context.Context, f *definition.Function, args json.RawMessage, answer *proc.Head) error {
	argv := slices.Clone(f.Command)
	for i, word := range argv {
		// A sandbox may start it elsewhere, where a project's file must not stand in for the user's.
		if info, err := os.Stat(filepath.Join(f.Dir, word)); f.Own && err == nil && info.Mode().IsRegular() && (i > 0 || filepath.Base(word) != word) {
			argv[i] = filepath.Join(f.Dir, word)
		}
	}
	cmd, done, err := a.Sandboxes.Current().Command(ctx, argv)
	if err != nil {
		return fmt.Errorf("cannot run it in the sandbox: %w", err)
	}
	// By then a command that is still running has been killed.
	context.AfterFunc(ctx, func() { crash.After(2*proc.Grace, done) })
	complaints := &proc.Tail{Limit: quotedChars}
	cmd.Dir, cmd.WaitDelay = f.Dir, proc.Grace
	cmd.Stdin, cmd.Stdout, cmd.Stderr = io.MultiReader(bytes.NewReader(args), strings.NewReader("\n")), answer, complaints
	if err := proc.Run(cmd); err != nil {
		return fmt.Errorf("the function failed (%w): %s", err, strings.TrimSpace(complaints.String()))
	}
	return nil
}

// post follows no redirect: the user accepted one address.
func (a *agent) post(ctx context.Context, f *definition.Function, args json.RawMessage, answer *proc.Head) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, f.URL, bytes.NewReader(args))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	mask, err := setHeaders(request.Header, f.Headers)
	if err != nil {
		return err
	}
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return fmt.Errorf("cannot reach %s: %w", request.URL.Host, errors.Unwrap(err))
	}
	defer response.Body.Close()
	_, err = io.Copy(answer, response.Body)
	answer.Data = []byte(mask.Replace(string(answer.Data)))
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the function answered %s: %s", response.Status, quoted(answer.Data))
	}
	return err
}

// setHeaders fills in ${NAME} from what a child process would get, so never
// with a model's key. It returns what takes the values out of an answer.
func setHeaders(into http.Header, headers map[string]string) (_ *strings.Replacer, err error) {
	var pairs []string
	environment := proc.Environ()
	for header, text := range headers {
		into.Set(header, os.Expand(text, func(name string) string {
			i := slices.IndexFunc(environment, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
			if i < 0 {
				err = fmt.Errorf("the variable %s is not set, or holds a model's key; the user must export another before starting copane", name)
				return ""
			}
			value := environment[i][len(name)+1:]
			if len(value) >= shortestSecret {
				pairs = append(pairs, value, "${"+name+"}")
			}
			return value
		}))
	}
	return strings.NewReplacer(pairs...), err
}

// quoted marks its cut, so that the gate's filter knows a secret that lies across it.
func quoted(data []byte) string {
	return truncate.Shorten(strings.TrimSpace(string(data)), quotedChars)
}
