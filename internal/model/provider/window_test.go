package provider

import (
	"fmt"
	"net/http"
	"testing"
)

func TestWindowIsWhatTheServerHasLoaded(t *testing.T) {
	const plain = `{"data":[{"id":"m"}]}`
	type pages = map[string]string
	for name, c := range map[string]struct {
		provider string
		pages    pages
		want     int
	}{
		"vLLM":            {"", pages{"/v1/models": `{"data":[{"id":"x","max_model_len":1},{"id":"m","max_model_len":9}]}`}, 9},
		"OpenRouter":      {"", pages{"/v1/models": `{"data":[{"id":"x","context_length":"odd"},{"id":"m","context_length":9}]}`}, 9},
		"llama.cpp":       {wireResponses, pages{"/v1/models": `{"data":[{"id":"a.gguf","owned_by":"llamacpp","meta":{"n_ctx":9,"n_ctx_train":99}}]}`}, 9},
		"older llama.cpp": {"", pages{"/v1/models": plain, "/props": `{"default_generation_settings":{"n_ctx":9}}`}, 9},
		"Ollama":          {"", pages{"/v1/models": plain, "/api/ps": `{"models":[{"name":"m:8b","context_length":1},{"name":"m:latest","context_length":9}]}`}, 9},
		"LM Studio":       {"", pages{"/api/v0/models": `{"data":[{"id":"m","max_context_length":99,"loaded_context_length":9}]}`}, 9},
		"not loaded":      {"", pages{"/api/v0/models": `{"data":[{"id":"m","max_context_length":99}]}`}, 0},
		"Anthropic":       {wireAnthropic, pages{"/v1/models/m": `{"id":"m-1","max_input_tokens":9,"max_tokens":1}`}, 9},
		"silent":          {"", pages{"/v1/models": plain, "/props": "<html>"}, 0},
	} {
		address := serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, c.pages[r.URL.Path]) })
		if got := Window(t.Context(), Endpoint{Provider: c.provider, BaseURL: address + "/v1", Model: "m"}); got != c.want {
			t.Errorf("%s: got %d", name, got)
		}
	}
}

func TestWindowAsksNoOtherHost(t *testing.T) {
	other := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the other server was asked") })
	address := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, other, http.StatusFound) })
	if got := Window(t.Context(), Endpoint{BaseURL: address + "/v1"}); got != 0 {
		t.Errorf("got %d", got)
	}
}
