//go:build unix

package e2e

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
)

func (s *scene) homeIsUntouched() {
	s.t.Helper()
	if made, err := os.ReadDir(s.user.Home); err != nil || len(made) > 0 {
		s.t.Errorf("the home folder holds %v (%v)", made, err)
	}
}

func TestDoctorWithNothingSetCreatesNothing(t *testing.T) {
	s := newScene(t)
	s.has(s.shell(0, "doctor"), "nothing was contacted", "--base-url", "none yet", "Nothing is broken")
	s.homeIsUntouched()
}

func TestDoctorChecksTheChosenModelAndNeverPrintsItsKey(t *testing.T) {
	const key = "sk-very-secret"
	s, other := newScene(t), testkit.NewModel(t) // which fails the test if it is asked
	s.user.Env = append(s.user.Env, "COPANE_API_KEY="+key)
	s.user.WriteFile("~/.config/copane/config.yaml", "profiles:\n  other:\n    model: x\n    base_url: "+other.URL+"\n")
	doctor := append([]string{"doctor"}, s.model.Flags()...)

	s.model.RequireKey("another")
	refused := s.shell(1, doctor...)
	s.has(refused, "BROKEN", "COPANE_API_KEY")

	s.model.RequireKey(key)
	s.model.Reply(testkit.Text("OK"))
	output := s.shell(0, append(doctor, "--json")...)
	var report struct {
		OK       bool
		Sections []struct{ Findings []struct{ Detail string } }
	}
	if err := json.Unmarshal([]byte(output), &report); err != nil || !report.OK {
		t.Fatalf("got %s (%v)", output, err)
	}
	s.has(report.Sections[1].Findings[0].Detail, testkit.ModelName, "answered")
	s.lacks(refused+output, key)
}

func TestDoctorGoesOnPastBrokenSettingsAndADamagedStore(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile("~/.config/copane/config.yaml", "modell: x\nbase_url: me:sk-secret@host/v1?key=sk-secret\napi_key: sk-secret\napi_key_env: sk-secret\nheaders: Bearer sk-secret\n")
	s.user.WriteFile(databasePath, "junk")
	output := s.shell(1, "doctor")
	s.has(output, "config.yaml:1", `"model"`, "not checked", "damaged", "pdftotext", "2 broken")
	s.lacks(output, "sk-secret")
	s.fileIs(databasePath, "junk")
}

func TestDoctorMeasuresItsTerminal(t *testing.T) {
	s := newScene(t)
	s.user.Cols, s.user.Rows = 70, 80
	s.Terminal = s.user.Start("doctor")
	s.WaitFor("70x80 is cramped")
	s.exits(0)
}
