package model

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/model/endpoint"
)

var (
	work = Server{Name: "work", Profile: config.Profile{
		BaseURL: "https://work.test/v1", Model: "big", APIKeyEnv: "WORK_KEY", ContextWindow: 9000,
	}}
	typed = Server{Name: "typed.test", Profile: config.Profile{BaseURL: "https://typed.test/v1", Model: "small"}}
)

// newServers has two profiles, and finds no key or agent on the machine. Nothing here contacts a server.
func newServers(t *testing.T) *Servers {
	t.Setenv("PATH", t.TempDir())
	for _, vendor := range endpoint.Vendors {
		t.Setenv(vendor.APIKeyEnv, "")
	}
	return NewServers(Options{
		Profiles:     map[string]config.Profile{"work": work.Profile, "helper": {ACP: "helper --acp"}},
		SettingsFile: filepath.Join(t.TempDir(), "config.yaml"),
	})
}

func sketch(s Server) string {
	return fmt.Sprint(s.BaseURL, " ", s.Model, " ", s.APIKeyEnv, " ", s.ContextWindow)
}

func TestADefinitionsModelIsFoundOnlyAmongTheUsersServers(t *testing.T) {
	s := newServers(t)
	for _, c := range []struct {
		provider config.ProviderName
		name     string
		from     Server
		want     string
	}{
		{"", "", work, sketch(work)},
		{"", "other", work, "https://work.test/v1 other WORK_KEY 0"},
		{"WORK", "", typed, sketch(work)},
		{"openai", "other", typed, "https://typed.test/v1 other  0"}, // the wire format of the server in use
		{"anthropic", "other", typed, `provider "anthropic", which you have not set up`},
		{"https://elsewhere.test", "other", work, "which you have not set up"},
		{"openai", "other", Server{}, "which you have not set up"},
		{"", "other", Server{}, "no server is set"},
		{"helper", "", work, "cannot follow a definition"},
		{"", "", AgentServer("", config.Profile{ACP: "helper"}), "cannot follow a definition"},
	} {
		server, err := s.For(config.AgentModel{Provider: c.provider, Name: c.name}, c.from)
		got := sketch(server)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%q %q from %q: got %q, want %q", c.provider, c.name, c.from.Name, got, c.want)
		}
	}
}

func TestSavingTakesAFreeNameAndLeavesASnapshotAlone(t *testing.T) {
	s := newServers(t)
	before := s.Snapshot()
	for _, c := range [][2]string{
		{work.BaseURL, "work"}, {"https://work.test/b", "work-2"},
		{"https://work.test/c", "work-3"}, {"https://work.test/b", "work-2"},
	} {
		server := Server{Name: "work", Profile: config.Profile{BaseURL: c[0], Model: "new"}}
		server.Name = s.FreeName(server)
		if err := s.Save(server); err != nil || server.Name != c[1] || s.Profiles()[c[1]].Model != "new" {
			t.Errorf("%s was saved as %s: %v", c[0], server.Name, err)
		}
	}
	if profiles := before.Profiles(); len(profiles) != 2 || profiles["work"].Model != "big" {
		t.Errorf("the snapshot has %v", profiles)
	}
}

func TestARecordHoldsNoKeyAndComesBackWithTheUsersProfile(t *testing.T) {
	s := newServers(t)
	if got := string(work.Record()); got != `{"baseUrl":"https://work.test/v1","model":"big"}` {
		t.Error(got)
	}
	otherModel, otherWire := work, work
	otherModel.Model, otherWire.Provider = "other", "anthropic"
	for _, c := range []struct {
		server Server
		want   string
	}{
		{work, "work " + sketch(work)},
		{otherModel, "work https://work.test/v1 other WORK_KEY 0"},
		{otherWire, "work.test https://work.test/v1 big  0"},
		{typed, "typed.test " + sketch(typed)},
	} {
		if got := s.Restore(Server{}, c.server.Record()); got.Name+" "+sketch(got) != c.want {
			t.Errorf("got %s %s, want %s", got.Name, sketch(got), c.want)
		}
	}
	for _, address := range []string{"", "https://me:key@work.test", "https://work.test?key=1"} {
		record := Server{Profile: config.Profile{BaseURL: address, Model: "big"}}.Record()
		if got := s.Restore(Server{}, record); record != nil || got.BaseURL != "" {
			t.Errorf("%q was recorded as %s", address, record)
		}
	}
}
