// Package endpoint turns a profile into what a provider is given, and decides
// which key goes to which server.
package endpoint

import (
	"net/url"
	"slices"

	"github.com/copane/copane/config"
)

// A Known server needs no profile of the user's.
type Known struct {
	Name    string
	KeyPage string // where its user gets a key
	config.Profile
}

var (
	// Vendors are the services that a key in the environment is enough for.
	Vendors = []Known{
		{Name: "Anthropic", KeyPage: "https://platform.claude.com/settings/keys", Profile: config.Profile{
			Provider: "anthropic", BaseURL: "https://api.anthropic.com/v1", APIKeyEnv: "ANTHROPIC_API_KEY",
		}},
		{Name: "OpenAI", KeyPage: "https://platform.openai.com/api-keys", Profile: config.Profile{
			Provider: "responses", BaseURL: "https://api.openai.com/v1", APIKeyEnv: "OPENAI_API_KEY",
		}},
		{Name: "Gemini", KeyPage: "https://aistudio.google.com/apikey", Profile: config.Profile{
			BaseURL: "https://generativelanguage.googleapis.com/v1beta/openai", APIKeyEnv: "GEMINI_API_KEY",
		}},
		{Name: "OpenRouter", KeyPage: "https://openrouter.ai/keys", Profile: config.Profile{
			BaseURL: "https://openrouter.ai/api/v1", APIKeyEnv: "OPENROUTER_API_KEY",
		}},
	}
	// Local are servers at their usual ports.
	Local = []Known{
		{Name: "Ollama", Profile: config.Profile{BaseURL: "http://localhost:11434/v1"}},
		{Name: "llama.cpp", Profile: config.Profile{BaseURL: "http://localhost:8080/v1"}},
		{Name: "LM Studio", Profile: config.Profile{BaseURL: "http://localhost:1234/v1"}},
	}
)

// VendorURL is the server of the vendor whose wire format that is, if one is.
func VendorURL(wire string) string {
	if wire == "openai" {
		wire = "responses"
	}
	if i := slices.IndexFunc(Vendors, func(v Known) bool { return v.Provider == wire }); i >= 0 && wire != "" {
		return Vendors[i].BaseURL
	}
	return ""
}

// Host returns the host and port of an address, or "".
func Host(address string) string {
	if u, err := url.Parse(address); err == nil {
		return u.Host
	}
	return ""
}
