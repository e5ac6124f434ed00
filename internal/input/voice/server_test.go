package voice

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/copane/copane/config"
)

func served(t *testing.T, handler http.HandlerFunc, keys ...string) engines {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	e := engines{Voice: config.Voice{Transcribe: config.VoiceEngine{BaseURL: server.URL + "/v1/"}}}
	e.key = func(config.VoiceEngine) func(context.Context) (string, error) {
		asked := -1
		return func(context.Context) (string, error) {
			asked++
			return keys[min(asked, len(keys)-1)], nil
		}
	}
	return e
}

func TestAFailingServerIsExplainedWithoutTheKey(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer other.Close()
	for status, want := range map[int]string{200: "no transcription", 307: "redirects", 401: "api_key_env", 500: "500: bad [key]"} {
		_, err := served(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", other.URL)
			w.WriteHeader(status)
			fmt.Fprint(w, `{"error":{"message":"bad sk-secret"}}`)
		}, "sk-secret").transcribe(t.Context(), nil)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("status %d gives %v, want %q", status, err, want)
		}
	}
}

func TestAnExpiredKeyIsFetchedAgain(t *testing.T) {
	text, err := served(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer new" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprintf(w, `{"text":%q}`, r.URL.Path)
	}, "old", "new").transcribe(t.Context(), nil)
	if text != "/v1/audio/transcriptions" || err != nil {
		t.Errorf("got %q, %v", text, err)
	}
}
