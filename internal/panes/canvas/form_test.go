package canvas

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/copane/copane/internal/panes/canvas/widgetset"
	"github.com/copane/copane/internal/workspace"
)

const signUp = `{"required":["age"],"properties":{
	"age":{"type":"integer","minimum":1},"mail":{"type":"string","format":"email"},"news":{"type":"boolean"},
	"pet":{"type":"string","oneOf":[{"const":"p1","title":"Cat"},{"const":"p2","title":"Cat"}],"default":"p2"},
	"tags":{"type":"array","maxItems":1,"items":{"enum":["a","b"]},"default":["a"]}}}`

// asking starts a form, and returns how to read what has come of it.
func asking(ctx context.Context, f *Forms, schema string) (outcome func() string) {
	done := make(chan string, 1)
	go func() {
		values, err := f.Ask(ctx, "peer", "", json.RawMessage(schema))
		done <- fmt.Sprint(string(values), " ", err)
	}()
	synctest.Wait()
	return func() string { return <-done }
}

func formsFor(t *testing.T) *Forms {
	ws, err := workspace.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return NewForms(ws)
}

func answer(f *Forms, button string, entries map[string]widgetset.Entry) error {
	for key, entry := range entries {
		f.Enter(f.widgets[0], f.widgets[0].Tree.Find(key), entry)
	}
	_, err := f.Answer(f.widgets[0], f.widgets[0].Tree.Find(button))
	return err
}

func TestAFormStaysUntilItsValuesFitTheSchema(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := formsFor(t)
		outcome := asking(t.Context(), f, signUp)
		for _, step := range []struct {
			entries map[string]widgetset.Entry
			want    string
		}{
			{nil, "age is required"},
			{map[string]widgetset.Entry{"field0": {Text: "1.5"}}, "age takes a whole number"},
			{map[string]widgetset.Entry{"field0": {Text: "0"}}, "age takes at least 1"},
			{map[string]widgetset.Entry{"field0": {Text: " 7"}, "field1": {Text: "me"}}, "mail is written like name@example.com"},
			{map[string]widgetset.Entry{"field1": {}, "field4": {Chosen: []int{0, 1}}}, "tags takes at most 1 choices"},
			{map[string]widgetset.Entry{"field4": {}}, "<nil>"},
		} {
			if got := fmt.Sprint(answer(f, "Form1", step.entries)); got != step.want {
				t.Fatalf("got %s, want %s", got, step.want)
			}
		}
		if got := outcome(); got != `{"age":7,"news":false,"pet":"p2","tags":[]} <nil>` || f.Waiting() != nil {
			t.Errorf("got %s", got)
		}
	})
}

func TestFormsAreDeclinedCancelledAndWithdrawnInTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := formsFor(t)
		ctx, withdraw := context.WithCancel(t.Context())
		first, second, third := asking(t.Context(), f, signUp), asking(t.Context(), f, "null"), asking(ctx, f, "{}")
		if a := f.ws.Arrangement(); a.Front != workspace.Apps || a.Focus != workspace.Agent || f.Waiting().Aside {
			t.Errorf("got %+v", a)
		}
		_ = answer(f, "Button1", nil)
		if !f.Waiting().Aside {
			t.Error("a second Enter would answer the second form")
		}
		_ = answer(f, "Button2", nil)
		withdraw()
		if got := first() + second() + third(); got != " <nil> the user cancelled the form context canceled" || f.Waiting() != nil {
			t.Errorf("got %q", got)
		}
	})
}

func FuzzEveryFieldOfAFormHasItsInput(f *testing.F) {
	f.Add(signUp)
	f.Add(`{"properties":{"":null,"a":{"type":"array","enum":[[1]],"default":[[1]]}}}`)
	f.Fuzz(func(t *testing.T, schema string) {
		fields, _ := fieldsOf(json.RawMessage(schema))
		tree, err := formTree("peer", "", fields)
		for _, field := range fields {
			if _, _ = field.value(widgetset.Entry{Text: "1", Chosen: []int{0}}); err == nil && tree.Find(field.key) == nil {
				t.Errorf("%s has no input", field.name)
			}
		}
	})
}

func TestAFieldWithTooManyChoicesIsRefused(t *testing.T) {
	_, err := fieldsOf(json.RawMessage(`{"properties":{"a":{"enum":[` + strings.Repeat("0,", maxOptions) + `1]}}}`))
	contains(t, fmt.Sprint(err), "at most 1000 choices")
}

func TestALongNumberInAFormIsSentAsTyped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := formsFor(t)
		outcome := asking(t.Context(), f, `{"properties":{"id":{"type":"integer"}}}`)
		typed := func(text string) error { return answer(f, "Form1", map[string]widgetset.Entry{"field0": {Text: text}}) }
		if typed("12345678901234567890123") == nil {
			t.Fatal("a number that would be rounded was sent")
		}
		if err := typed("1234567890123456789"); err != nil {
			t.Fatal(err)
		}
		if got := outcome(); got != `{"id":1234567890123456789} <nil>` {
			t.Errorf("got %s", got)
		}
	})
}
