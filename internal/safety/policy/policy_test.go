package policy

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/copane/copane/internal/workspace"
)

func saving(t *testing.T, ws *workspace.Workspace, file string) *Policy {
	t.Helper()
	p, err := New(Options{Workspace: ws, File: file})
	must(t, err)
	return p
}

func TestCheckExplainsABadRule(t *testing.T) {
	for rule, want := range map[string]string{
		"": "run go test *", "run": "run go test *", "exec ls": "run go test *", "run ls && rm x": "one command", "run echo $x": "one command",
		"run 'ls": "one command", "run # note": "no command", "run ls\nrm": "one line", "write src/**.go": "whole part", "read ~bob/x": "full path",
		`read "a b"`: "without quotes", "fetch https://go.dev": "only a host", "fetch go.*": "only a host", "action stop": "a surface and an action",
		"run " + strings.Repeat("x", 2000): "at most",
	} {
		if err := Check(rule); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", rule, err, want)
		}
	}
	for _, options := range []Options{{Deny: []string{"rm"}}, {Mode: "yes"}} {
		options.Workspace = sample(t)
		if _, err := New(options); err == nil {
			t.Errorf("New took %+v", options)
		}
	}
}

func TestConversationRulesAreSavedLoadedAndRevoked(t *testing.T) {
	changes := 0
	p, err := New(Options{Workspace: sample(t), Allow: []string{"run pwd"}, OnChange: func() { changes++ }})
	must(t, err)
	ls, config := Rule{Text: "run ls *", Scope: Conversation}, Rule{Text: "run pwd", Scope: Config}
	must(t, p.Add(ls))
	must(t, p.Add(ls))
	if got := p.Rules(); !slices.Equal(got, []Rule{ls, config}) || changes == 0 {
		t.Errorf("got %v after %d changes", got, changes)
	}
	saved := p.Save()
	p, err = New(Options{Workspace: sample(t), Allow: []string{"run pwd"}})
	must(t, err)
	must(t, p.Load(nil))
	if p.Load([]byte(`{"allow":["run ls *","ls"]}`)) == nil {
		t.Error("a damaged list was loaded")
	}
	expect(t, p, ask, "run ls")
	must(t, p.Load(saved))
	expect(t, p, allow, "run ls")
	must(t, p.Revoke(ls))
	expect(t, p, ask, "run ls")
	if p.Save() != nil || p.Revoke(ls) == nil || p.Revoke(config) == nil || p.Add(Rule{Text: "ls", Scope: Project}) == nil {
		t.Error("a rule was kept, or a change that cannot be made was accepted")
	}
}

func TestProjectRulesArePrivateAndSharedOnlyWithinTheFolder(t *testing.T) {
	ws, file := sample(t), filepath.Join(t.TempDir(), "new", "permissions.json")
	first, second := saving(t, ws, file), saving(t, ws, file)
	ls := Rule{Text: "run ls *", Scope: Project}
	must(t, first.Add(ls))
	expect(t, second, allow, "run ls")
	expect(t, saving(t, ws, file), allow, "run ls")
	expect(t, saving(t, sample(t), file), ask, "run ls")
	must(t, second.Revoke(ls))
	expect(t, first, ask, "run ls")
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestSeveralCopanesLoseNoRule(t *testing.T) {
	ws, file := sample(t), filepath.Join(t.TempDir(), "permissions.json")
	var wg sync.WaitGroup
	for i := range 12 {
		p := saving(t, ws, file)
		wg.Go(func() {
			if err := p.Add(Rule{Text: fmt.Sprint("run tool", i), Scope: Project}); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if got := saving(t, ws, file).Rules(); len(got) != 12 {
		t.Errorf("got %v", got)
	}
}

func TestADamagedFileIsNamedAndLeftAlone(t *testing.T) {
	ws := sample(t)
	project := func(rules string) string { return fmt.Sprintf(`{"version":1,"projects":{%q:%s}}`, ws.Dir, rules) }
	for _, text := range []string{"", `{"version":1,`, `{}`, `{"version":2}`, project(`{"deny":["rm"]}`), project(`{"denny":["run rm"]}`)} {
		file := filepath.Join(t.TempDir(), "permissions.json")
		must(t, os.WriteFile(file, []byte("\uFEFF"+project("{\"allow\":[\"run ls\"],\r\n\"deny\":[\"run rm\"]}")), 0o600))
		running := saving(t, ws, file)
		expect(t, running, allow, "run ls")
		must(t, os.WriteFile(file, []byte(text), 0o600))

		_, err := New(Options{Workspace: ws, File: file})
		for _, err := range []error{err, running.Add(Rule{Text: "run pwd", Scope: Project})} {
			if err == nil || !strings.Contains(err.Error(), file) {
				t.Errorf("%s: got %v", text, err)
			}
		}
		expect(t, running, ask, "run ls")
		expect(t, running, deny, "run rm x")
		if now, _ := os.ReadFile(file); string(now) != text {
			t.Errorf("%s became %s", text, now)
		}
	}
}

func FuzzACheckedRuleCanBeUsed(f *testing.F) {
	for _, rule := range []string{"run go test *", `run a"*"'*'\* ~/x`, "write src/**", "read ../*", "read /", "fetch *.go.dev:80", "action *"} {
		f.Add(rule)
	}
	ws := sample(f)
	f.Fuzz(func(t *testing.T, rule string) {
		if Check(rule) != nil {
			return
		}
		p := with(t, ws, All, rule, "!"+rule)
		for _, need := range []string{"run go test ./... > a.txt $x", "read a.txt", "fetch https://go.dev"} {
			if got := try(t, p, need); got.Outcome != allow && !strings.Contains(got.Reason, "deny rule") {
				t.Errorf("%s: got %+v", need, got)
			}
		}
	})
}
