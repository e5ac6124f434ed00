package fingerprint

import (
	"strings"
	"testing"
)

func of(payload string) (string, error) {
	return Of(Request{Kind: "turn", Resource: "/a", Payload: []byte(payload)})
}

func TestOnlyTheOrderOfKeysAndSpaceDoNotCount(t *testing.T) {
	for pair, same := range map[[2]string]bool{
		{`{"a":1,"b":{"c":2,"d":3}}`, `{ "b": {"d":3,"c":2}, "a":1 }`}: true,
		{`[1,2]`, `[2,1]`}:                       false,
		{`"\u00e9"`, `"e\u0301"`}:                false,
		{`9007199254740992`, `9007199254740993`}: false,
	} {
		a, err := of(pair[0])
		if b, _ := of(pair[1]); err != nil || (a == b) != same {
			t.Errorf("%v: %s and %s, %v", pair, a, b, err)
		}
	}
}

func TestTheFormatStaysAsRecorded(t *testing.T) {
	if got, _ := of(`{"b":2,"a":1}`); got != "v1:d83216763b1b3f5f1d9379aa66cba35fdab3ac1089b6df9f474895f96fb6afa6" {
		t.Errorf("got %s; a new format needs a new version", got)
	}
}

func TestBadRequestsAreRefused(t *testing.T) {
	for _, payload := range []string{`{`, "\"\xff\"", strings.Repeat("[", maxDepth+1) + strings.Repeat("]", maxDepth+1), `"` + strings.Repeat("a", maxBytes) + `"`} {
		if _, err := of(payload); err == nil {
			t.Errorf("%.20q was taken", payload)
		}
	}
}
