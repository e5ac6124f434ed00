package provider

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// newKeys gives key-1, key-2 and so on.
func newKeys() func(context.Context) (string, error) {
	reads := 0
	return func(context.Context) (string, error) {
		reads++
		return fmt.Sprint("key-", reads), nil
	}
}

func TestAKeyThatExpiresIsFetchedAgainWithinTheReply(t *testing.T) {
	for _, expired := range []act{
		refuse(401, "Request had invalid authentication credentials."),
		refuse(403, "The security token included in the request is expired"),
		refuse(400, "API key expired. Please renew the API key."),
	} {
		eachWire(t, func(t *testing.T, s *server) {
			s.Key = newKeys()
			s.script(act{}, expired)
			r := runnerFor(t, s.Endpoint)
			first, second := runOn(t, r), runOn(t, r)
			key := s.header.Get("Authorization")
			if second.err != nil || second.text != first.text || key != "Bearer key-2" || len(s.sent()) != 3 {
				t.Errorf("got %q (%v) with %q, in %d requests", second.text, second.err, key, len(s.sent()))
			}
		})
	}
}

func TestARefusedKeyIsReplacedOnce(t *testing.T) {
	s := newServer(t, wireChat, refuse(401, "no"), refuse(401, "neither key-1 nor key-2"), refuse(401, "no"))
	s.Key = newKeys()
	_ = wantError(t, run(t, s.Endpoint).err, "refused the key", "neither [hidden] nor [hidden]")
	s.Key = fixedKey("the-same")
	_ = wantError(t, run(t, s.Endpoint).err, "refused the key")
	if len(s.sent()) != 3 {
		t.Errorf("%d requests, want two with new keys and one with a key that did not change", len(s.sent()))
	}
}

func TestAKeyThatCannotBeFetchedAgainSaysWhy(t *testing.T) {
	s := newServer(t, wireChat, refuse(401, "expired"))
	var fault error
	s.Key = func(context.Context) (string, error) {
		defer func() { fault = errors.New("signed out") }()
		return "old-key", fault
	}
	_ = wantError(t, run(t, s.Endpoint).err, "Could not read the key: signed out")
}

func TestAKeyThatCannotBeReadIsAskedForOnce(t *testing.T) {
	eachWire(t, func(t *testing.T, s *server) {
		reads := 0
		s.Key = func(context.Context) (string, error) {
			reads++
			return "", errors.New("dismissed")
		}
		_ = wantError(t, run(t, s.Endpoint).err, "dismissed")
		if reads != 1 {
			t.Errorf("it was asked for %d times", reads)
		}
	})
}

func TestTheListOfModelsOutlivesAKey(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer key-2" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, `{"data":[{"id":"m"}]}`)
	})
	if names, err := Models(t.Context(), Endpoint{BaseURL: address, Key: newKeys()}); err != nil || len(names) != 1 {
		t.Errorf("got %q, %v", names, err)
	}
}

func TestAVariableInAHeaderIsSentAndTreatedAsAKey(t *testing.T) {
	t.Setenv("AZ", "hunter2\n")
	eachWire(t, func(t *testing.T, s *server) {
		var log strings.Builder
		s.Debug, s.Headers = &log, map[string]string{"X-Team": "a ${AZ} $AZ ${NOT_SET:-b}"}
		s.script(refuse(401, "hunter2 is wrong"))
		_ = wantError(t, run(t, s.Endpoint).err, "refused the key from AZ", "[hidden] is wrong")
		if got := s.header.Get("X-Team"); got != "a hunter2 $AZ b" {
			t.Errorf("the header is %q", got)
		}
		holds(t, log.String(), "is wrong", "!hunter2")
	})
}

func TestARefusalSaysHowAVariableInAHeaderIsWritten(t *testing.T) {
	s := newServer(t, wireChat)
	s.Headers = map[string]string{"api-key": "$AZ"}
	s.script(refuse(401, "wrong key"))
	_ = wantError(t, run(t, s.Endpoint).err, "the profile's headers", "${NAME}")
}

func TestAHeaderWhoseVariableIsUnfitIsNotSent(t *testing.T) {
	for value, want := range map[string]string{"": "AZ is not set", "hunter2\r\nX-More: 1": "AZ holds a line break"} {
		t.Setenv("AZ", value)
		s := newServer(t, wireChat)
		s.Headers = map[string]string{"api-key": "${AZ}"}
		holds(t, wantError(t, run(t, s.Endpoint).err).Error(), want, "api-key", "!hunter2")
		if len(s.sent()) > 0 {
			t.Error("a request was sent")
		}
	}
}
