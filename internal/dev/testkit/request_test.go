package testkit

import (
	"strings"
	"testing"
)

const (
	asks     = `{"role":"user","content":"hi"}`
	calls    = `{"role":"assistant","content":null,"tool_calls":[{"id":"a","function":{"name":"read","arguments":"{}"}}]}`
	answered = `{"role":"tool","tool_call_id":"a","content":"text"}`
)

func history(messages ...string) []byte {
	return []byte(`{"model":"m","messages":[` + strings.Join(messages, ",") + `]}`)
}

func TestHistoriesThatRealServersRefuse(t *testing.T) {
	for name, body := range map[string][]byte{
		"no messages":         history(),
		"call with no result": history(asks, calls),
		"result comes late":   history(asks, calls, asks, answered),
		"result with no call": history(asks, answered),
		"two results":         history(asks, calls, answered, answered),
		"id used twice":       history(asks, calls, answered, calls, answered),
		"broken arguments":    history(asks, strings.Replace(calls, "{}", "{", 1), answered),
		"empty assistant":     history(asks, `{"role":"assistant","content":""}`, asks),
		"late system prompt":  history(asks, `{"role":"system","content":"s"}`),
	} {
		if _, err := parseRequest(nil, body); err == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}

func TestRequestAccessors(t *testing.T) {
	r, err := parseRequest(nil, history(`{"role":"system","content":"rules"}`, asks, calls, answered))
	if err != nil {
		t.Fatal(err)
	}
	if r.System() != "rules" || r.LastUser() != "hi" || r.Result("read") != "text" || r.Result("other") != "" || r.Last().CallID != "a" {
		t.Errorf("read as %+v", r.Messages)
	}
}
