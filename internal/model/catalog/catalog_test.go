package catalog

import (
	"net/url"
	"testing"
)

func lookup(t *testing.T, address, name string) Model {
	t.Helper()
	base, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	return Lookup(base, name)
}

func TestAModelIsDescribedAtItsVendorsAddress(t *testing.T) {
	haiku := Model{Window: 200000, Output: 64000, Price: Price{Input: 1, Output: 5, Cached: 0.1, CacheWrite: 1.25}}
	gpt := Model{Window: 400000, Output: 128000, Price: Price{Input: 1.25, Output: 10, Cached: 0.125}}
	flash := Model{Window: 1048576, Output: 65536, Price: Price{Input: 0.75, Output: 3.75, Cached: 0.075}}
	deepseek := Model{
		Window: 1000000, Output: 384000, NoVision: true, Price: Price{Input: 0.14, Output: 0.28, Cached: 0.0028},
	}
	for _, c := range []struct {
		address, name string
		want          Model
	}{
		{"https://api.anthropic.com/v1", "claude-haiku-4-5-20251001", haiku},
		{"https://API.anthropic.com:443", "claude-haiku-4-5", haiku},
		{"https://api.openai.com/v1", "gpt-5", gpt},
		{"https://api.openai.com/v1", "gpt-5-2025-08-07", gpt},
		{"https://generativelanguage.googleapis.com/v1beta/openai", "models/gemini-3.7-flash", flash},
		{"https://api.deepseek.com", "deepseek-v4-flash", deepseek},
		{"https://api.deepseek.com/anthropic/v1", "deepseek-v4-flash", deepseek},

		{"https://api.openai.com/v1", "gpt-5-of-tomorrow", Model{}},
		{"https://api.openai.com/v1", "claude-haiku-4-5", Model{}},
		{"http://api.openai.com/v1", "gpt-5", Model{}},
		{"https://api.openai.com:8443/v1", "gpt-5", Model{}},
		{"https://api.openai.com.gateway.example/v1", "gpt-5", Model{}},
		{"https://gateway.example/api.openai.com/v1", "gpt-5", Model{}},
		{"https://api.groq.com/openaiish/v1", "qwen/qwen3-32b", Model{}},
	} {
		if got := lookup(t, c.address, c.name); got != c.want {
			t.Errorf("%s at %s is %+v, want %+v", c.name, c.address, got, c.want)
		}
	}
}

func TestTheCloudsAreKnownInAnyRegion(t *testing.T) {
	for _, c := range []struct {
		address, name string
		window        int
	}{
		{"https://mine.openai.azure.com/openai/v1", "gpt-5", 400000},
		{"https://bedrock-mantle.us-west-2.api.aws/anthropic/v1", "anthropic.claude-opus-5", 1000000},
		{"https://europe-west4-aiplatform.googleapis.com/v1/projects/p", "google/gemini-2.5-pro", 1048576},
	} {
		if got := lookup(t, c.address, c.name).Window; got != c.window {
			t.Errorf("%s at %s has a window of %d, want %d", c.name, c.address, got, c.window)
		}
	}
}

func TestALocalServerDoesNotLoadTheList(t *testing.T) {
	loaded := vendors
	defer func() { vendors = loaded }()
	vendors = func() []vendor {
		t.Error("the list was loaded")
		return nil
	}
	for _, address := range []string{
		"http://localhost:11434/v1", "https://localhost/v1", "https://127.0.0.1/v1", "https://[::1]/v1",
	} {
		lookup(t, address, "gpt-5")
	}
}

// This holds what a new version of the list could break.
func TestEveryVendorHasAnAddressAndSoundFigures(t *testing.T) {
	for _, v := range vendors() {
		if len(v.hosts) == 0 || len(v.models) == 0 {
			t.Errorf("the vendor at %q has %d models", v.hosts, len(v.models))
		}
		for name, m := range v.models {
			if m.Window <= m.Output || m.Price.Cached > m.Price.Input || m.Price.Input < 0 {
				t.Errorf("%s at %s is %+v", name, v.hosts, m)
			}
		}
	}
}

func BenchmarkLoad(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		load()
	}
}
