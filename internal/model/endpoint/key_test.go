package endpoint

import (
	"runtime"
	"testing"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/model/provider"
)

func TestAVendorsKeyGoesOnlyToThatVendorOverTLS(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "made-up")
	t.Setenv(KeyVariable, "")
	for address, want := range map[string]string{
		"https://api.openai.com/v1": "OPENAI_API_KEY", "http://api.openai.com/v1": "", "https://api.openai.com:8443/v1": "",
		"https://api.openai.com.example.org/v1": "", "https://api.openai.com@example.org/v1": "",
	} {
		if got := ImpliedKeyVariable(address); got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}

func TestAKeyCommandRunsAgainOnlyForAClientThatAsksTwice(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the command is for sh")
	}
	t.Setenv("HOME", t.TempDir())
	var keys Keys
	profile := config.Profile{APIKeyCommand: "printf k >>runs; cat runs"}
	first, second := keys.Of(profile), keys.Of(profile)
	for i, step := range []struct {
		client provider.Endpoint
		want   string
	}{{first, "k"}, {second, "k"}, {second, "kk"}, {keys.Of(profile), "kk"}} {
		if got, err := step.client.Key(t.Context()); err != nil || got != step.want {
			t.Errorf("step %d: got %q, %v", i, got, err)
		}
	}
}
