package model

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/copane/copane/config"
)

const commentedSettings = `# mine
profile: work
profiles:
  work:
    model: größer # the big one
    api_key_env: WORK_KEY
approve: edits
`

func settingsHolding(t *testing.T, content string) (path string, settings *config.Settings) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "my config.yaml")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	settings, err := config.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return path, settings
}

func TestSavingAProfileKeepsTheRest(t *testing.T) {
	for _, content := range []string{commentedSettings, "# mine\n", "# mine\nprofiles:\n"} {
		target, before := settingsHolding(t, content)
		link := filepath.Join(t.TempDir(), "config.yaml")
		if err := os.Symlink(target, link); err != nil {
			t.Skip(err)
		}
		want := config.Profile{BaseURL: "http://localhost:8080/v1", Model: "a: b # c"}
		if err := saveProfile(link, "llama.cpp", want); err != nil {
			t.Fatal(err)
		}
		after, err := config.Load(target)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := after.Named(after.Use); !reflect.DeepEqual(got, want) || !reflect.DeepEqual(after.Profiles["work"], before.Profiles["work"]) {
			t.Errorf("got %+v", after)
		}
		if data, _ := os.ReadFile(target); !strings.Contains(string(data), "# mine") {
			t.Errorf("the comment is gone:\n%s", data)
		}
	}
}

func TestChangingTheModelKeepsTheProfilesComments(t *testing.T) {
	path, settings := settingsHolding(t, commentedSettings)
	err := saveProfile(path, "work", settings.Profiles["work"].WithModel("small"))
	if data, _ := os.ReadFile(path); err != nil || !strings.Contains(string(data), "model: small # the big one\n    api_key_env: WORK_KEY") {
		t.Errorf("%v:\n%s", err, data)
	}
}
