package surfaces

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func showing(values map[string]any, ids ...string) Surface {
	s := Surface{ID: "screen"}
	for _, id := range ids {
		s.Observations = append(s.Observations, Observation{ID: id, OnRequest: id == "clock", Value: func() any { return values[id] }})
	}
	return s
}

func asJSON(t *testing.T, v any) string {
	t.Helper()
	text, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestAResultReportsWhatChanged(t *testing.T) {
	values := map[string]any{"same": 1, "moved": 1, "gone": 1, "clock": 1}
	r := newRig(t, Options{}, Action{ID: "act", Run: func(context.Context, *Call) (any, error) {
		values["moved"], values["gone"], values["clock"], values["huge"] = 2, (*int)(nil), 2, strings.Repeat("x", 50_000)
		return nil, nil
	}})
	r.mount(showing(values, "same", "moved", "huge", "gone", "clock"))
	got := r.call("act", ``).Changes
	if len(got) != 3 || string(got[0].Value) != "2" || !got[1].Cut || got[2].Observation != "gone" || got[2].Value != nil {
		t.Errorf("got %s", asJSON(t, got))
	}
	if size := len(asJSON(t, got)); size > changesBudget {
		t.Errorf("the changes take %d bytes", size)
	}
}

func TestASnapshotFitsEveryBudgetAndSparesSmallValues(t *testing.T) {
	values := map[string]any{"rows": slices.Repeat([]string{"row"}, 3000), "text": strings.Repeat("é", 9000), "small": []int{1, 2, 3}, "clock": 1}
	r := newRig(t, Options{})
	s := showing(values, "rows", "text", "small", "empty", "clock")
	s.Observations = append(s.Observations, Observation{ID: "broken", Value: func() any { panic("boom") }})
	r.mount(s)
	for budget := 10; budget < 100_000; budget += 1 + budget/3 {
		got := r.Snapshot(budget)
		if size := len(asJSON(t, got)); size > budget {
			t.Errorf("%d bytes for a budget of %d", size, budget)
		}
		if budget > 400 && (len(got) != 3 || string(got[2].Value) != "[1,2,3]" || got[2].Cut) {
			t.Errorf("budget %d: got %s", budget, asJSON(t, got))
		}
	}
}

func TestReadPagesListsAndFitsOtherValues(t *testing.T) {
	r := newRig(t, Options{})
	r.mount(showing(map[string]any{
		"clock": map[string]any{"rows": []int{1, 2, 3}, "doc": map[string]string{"body": strings.Repeat("x", 2*room)}},
		"wide":  slices.Repeat([]string{strings.Repeat("x", 1000)}, 100),
	}, "clock", "wide", "empty"))
	read := func(more string) Result { return r.tool("read", `{"surface":"screen",`+more+`}`) }
	wantData(t, read(`"observation":"clock","path":"/rows","limit":2,"offset":null`), `{"rows":[1,2],"total":3,"offset":0,"more":true,"next":2}`)
	wantData(t, read(`"observation":"clock","path":"/rows","offset":1e20`), `{"rows":[],"total":3,"offset":100000000000000000000}`)
	for more, want := range map[string]string{
		`"observation":"wide"`:                `"total":100,"offset":0,"more":true,"next":13}`,
		`"observation":"clock","path":"/doc"`: `"path":"/doc/body","kind":"text","total":32768,"kept":2000}]}}`,
	} {
		if got := string(read(more).Data); !strings.HasSuffix(got, want) || len(got) > room {
			t.Errorf("%s gave %d bytes: %s", more, len(got), got[max(0, len(got)-100):])
		}
	}
	wantError(t, read(`"observation":"nope"`), CodeNotFound, "clock, wide")
	wantError(t, read(`"observation":"empty"`), CodeNotFound)
	wantError(t, read(`"observation":"clock","path":"/rows/3"`), CodeNotFound)
	wantError(t, read(`"observation":"clock","path":"rows"`), CodeInvalidParams)
	wantError(t, read(`"observation":"clock","limit":0`), CodeInvalidParams)
	fromPeer := Request{Surface: "oui", Action: "read", Params: json.RawMessage(`{"surface":"screen","observation":"clock","path":null}`)}
	wantError(t, r.Do(t.Context(), fromPeer), CodeInvalidParams)
}
