package policy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
)

const (
	allow = surfaces.Allow
	ask   = surfaces.Ask
	deny  = surfaces.Deny
)

// sample makes a home folder with a workspace, and files inside and outside it.
func sample(t testing.TB) *workspace.Workspace {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	t.Setenv("HOME", home)
	t.Setenv("CDPATH", "")
	for _, name := range []string{"work/a.txt", "work/.env", "work/src/deep/b.go", "work/private/plan.md", "work/.git/config", "other/notes.txt"} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(home, name), nil, 0o644))
	}
	for link, target := range map[string]string{"out": "../other", "plain": ".env", "deep": "src/deep", "src/hooks": "../.git"} {
		if err := os.Symlink(target, filepath.Join(home, "work", link)); err != nil {
			t.Skip("links cannot be made here:", err)
		}
	}
	ws, err := workspace.Open(filepath.Join(home, "work"), filepath.Join(home, "data"))
	must(t, err)
	return ws
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// with makes a policy. A rule that starts with "!" denies.
func with(t testing.TB, ws *workspace.Workspace, mode Mode, rules ...string) *Policy {
	t.Helper()
	options := Options{Workspace: ws, Mode: mode}
	for _, rule := range rules {
		if text, denies := strings.CutPrefix(rule, "!"); denies {
			options.Deny = append(options.Deny, text)
		} else {
			options.Allow = append(options.Allow, rule)
		}
	}
	p, err := New(options)
	must(t, err)
	return p
}

// try judges a need that is written like a rule: "read a.txt", "run ls".
func try(t testing.TB, p *Policy, need string) surfaces.Verdict {
	t.Helper()
	access, target, _ := strings.Cut(need, " ")
	if access == verbRead || access == verbWrite {
		path, err := p.ws.Resolve(target)
		must(t, err)
		target = path.Abs
	}
	needs := []surfaces.Need{{Access: surfaces.Access(access), Target: target}}
	return p.Judge(surfaces.Intent{Identity: surfaces.OwnAgent, Surface: "pane", Action: "act", Confirm: true, Proposal: surfaces.Proposal{Needs: needs}})
}

func expect(t *testing.T, p *Policy, want surfaces.Outcome, needs ...string) {
	t.Helper()
	names := map[surfaces.Outcome]string{allow: "allow", ask: "ask", deny: "deny"}
	for _, need := range needs {
		if got := try(t, p, need); got.Outcome != want || (got.Reason == "") != (want == allow) {
			t.Errorf("%s: %.200q: got %s (%s), want %s", p.Mode(), need, names[got.Outcome], got.Reason, names[want])
		}
	}
}

var (
	guardedReads  = []string{"read .env", "read plain", "read out/notes.txt", "read ../work2/x", "read keys/id_rsa", "read ~/data/copane.db"}
	guardedWrites = []string{"write .git/config", "write src/.GIT/x", "write src/hooks/pre-commit", "write a/b/.Copane/x", "write .git", "write .env", "write out/new"}
)

func TestModes(t *testing.T) {
	ws := sample(t)
	for _, mode := range []Mode{Plan, Ask, Edits} {
		expect(t, with(t, ws, mode), allow, "read a.txt", "read .", "read .git/config", "read .env.example")
		expect(t, with(t, ws, mode), ask, append(guardedReads, "fetch https://go.dev/doc")...)
	}
	expect(t, with(t, ws, Ask), ask, "write a.txt", "run ls")
	expect(t, with(t, ws, Edits), allow, "write a.txt", "write new/b.txt", "write .gitignore", "write .github/ci.yml")
	expect(t, with(t, ws, Edits), ask, append(guardedWrites, "run ls")...)
	expect(t, with(t, ws, All), allow, slices.Concat(guardedReads, guardedWrites, []string{"run $x", "fetch https://go.dev"})...)
}

func TestPlanModeRefusesChangesWhateverIsAllowed(t *testing.T) {
	p := with(t, sample(t), Plan, "run *", "write **", "action *")
	expect(t, p, deny, "write a.txt", "run ls")
	if got := p.Judge(surfaces.Intent{Identity: surfaces.OwnAgent, Effect: surfaces.EffectMutate}); got.Outcome != deny || !strings.Contains(got.Reason, "propose a plan") {
		t.Errorf("got %+v", got)
	}
	if got := p.Judge(surfaces.Intent{Identity: surfaces.OwnAgent, Effect: surfaces.EffectOpen, Confirm: true}); got.Outcome != allow {
		t.Errorf("got %+v", got)
	}
}

func TestAWildcardCoversNeitherSecretsNorGit(t *testing.T) {
	ws := sample(t)
	expect(t, with(t, ws, Ask, "read **", "write **"), ask, slices.Concat(guardedReads, guardedWrites)...)
	expect(t, with(t, ws, Ask, "read /**"), ask, "read .env", "read ~/data/copane.db")
	expect(t, with(t, ws, Ask, "read .env", "write .git/config", "read ~/other/*.txt"), allow, "read plain", "write .git/config", "read out/notes.txt")
}

func TestALinkedCopaneFolderIsProtectedWhereItLeads(t *testing.T) {
	ws := sample(t)
	must(t, os.Symlink("private", filepath.Join(ws.Dir, ".copane")))
	expect(t, with(t, ws, Edits), ask, "write .copane/agents/a.md", "write private/plan.md")
}

func TestPathPatterns(t *testing.T) {
	ws := sample(t)
	p := with(t, ws, Ask, "write src/**/*.go", "write *.md", "write app/[id]/my page.tsx", `write a\*b`, "write out/**")
	expect(t, p, allow, "write src/a.go", "write deep/b.go", "write README.md", "write app/[id]/my page.tsx", "write a*b")
	expect(t, p, ask, "write src/a.txt", "write src2/a.go", "write docs/a.md", "write app/i/my page.tsx", "write axb", "write out/notes.txt")
}

func TestDenyBeatsAllowInEveryMode(t *testing.T) {
	ws := sample(t)
	for _, mode := range []Mode{Plan, Ask, Edits, All} {
		p := with(t, ws, mode, "read **", "write **", "fetch *", "!read private", "!read *.sql", "!write deep/**", "!fetch *.example.com")
		expect(t, p, deny, "read private/plan.md", "read PRIVATE/x", "write private/new", "read src/dump.sql", "write src/deep/b.go",
			"fetch https://WWW.example.com.:8443/x", "fetch http://go.dev@www.ｅxample.com")
		expect(t, p, allow, "read src/deep/b.go", "fetch https://go.dev")
		if !p.Hidden(ws.Dir+"/private/plan.md") || p.Hidden(ws.Dir+"/src/deep/b.go") {
			t.Error("Hidden does not follow the rules against reading")
		}
	}
}

func TestMovingAFolderThatHoldsADeniedPathAsks(t *testing.T) {
	expect(t, with(t, sample(t), All, "!read src/deep/**"), ask, "write src", "run mv src lib")
}

func TestFetchAsksByHost(t *testing.T) {
	p := with(t, sample(t), Ask, "fetch go.dev", "fetch localhost:8080", "fetch [::1]")
	expect(t, p, allow, "fetch https://GO.dev:443/doc", "fetch http://localhost:8080/", "fetch http://[::1]/")
	expect(t, p, ask, "fetch https://pkg.go.dev", "fetch https://go.dev.example.com", "fetch https://go.dev@example.com",
		"fetch https://go.dev:8443", "fetch http://localhost", "fetch file:///etc/hosts", "fetch go.dev")
}

func TestAnIntentWithoutNeedsGoesByEffectAndActionRules(t *testing.T) {
	ws := sample(t)
	send := surfaces.Intent{Identity: surfaces.OwnAgent, Surface: "mail", Action: "send", Effect: surfaces.EffectTransaction}
	if got := with(t, ws, Edits).Judge(send); got.Outcome != ask || !slices.Equal(got.Rules, []string{"action mail.send"}) {
		t.Errorf("got %+v", got)
	}
	for rule, want := range map[string]surfaces.Outcome{"action mail.*": allow, "action other.send": ask, "!action mail.send": deny} {
		if got := with(t, ws, Ask, rule).Judge(send); got.Outcome != want {
			t.Errorf("%s: got %+v", rule, got)
		}
	}
	expect(t, with(t, ws, Ask, "action pane.act"), ask, "run ls")
	expect(t, with(t, ws, All, "!action pane.act"), deny, "read a.txt")
}

func TestSuggestionsAreNarrowAndSettleTheQuestion(t *testing.T) {
	ws := sample(t)
	notes := filepath.Dir(ws.Dir) + "/other/notes.txt"
	for need, want := range map[string][]string{
		"write a.txt":                    {"write a.txt"},
		"write src/deep/b.go":            {"write src/deep/**"},
		"write ./~odd*":                  {`write ./~odd\*`},
		"write .git/config":              nil,
		"write .env":                     nil,
		"read .env":                      {"read .env"},
		"read ~/data/copane.db":          nil,
		"read out/notes.txt":             {"read " + notes},
		"fetch https://go.dev/doc":       {"fetch go.dev"},
		"run go test ./... 2>&1 | tail":  {"run go test *", "run tail *"},
		"run CGO_ENABLED=0 go build":     {"run CGO_ENABLED=0 go build *"},
		"run cd src && ./build.sh > log": {"run cd *", "run ./src/build.sh", "write src/**"},
		"run git push origin main":       {"run git push origin main"},
		"run go test -exec x":            {"run go test -exec x"},
		`run rm -rf "it's" '*'`:          {`run rm -rf 'it'\''s' '*'`},
		"run python3 x.py":               {"run python3 x.py"},
		"run sudo ls":                    {"run sudo ls", "run ls *"},
		"run bash -c 'make all'":         {"run bash -c 'make all'", "run make all"},
		"run source .venv/bin/activate":  {"run source .venv/bin/activate"},
		"run cat out/notes.txt":          {"run cat *", "read " + notes},
		"run ls $x":                      nil,
		"run ls | xargs cat":             nil,
		"run python3 -c 'import a\nb()'": nil,
	} {
		got := try(t, with(t, ws, Ask), need)
		if got.Outcome != ask || !slices.Equal(got.Rules, want) {
			t.Errorf("%q: got %q (%s), want %q", need, got.Rules, got.Reason, want)
		} else if want != nil {
			expect(t, with(t, ws, Ask, want...), allow, need)
		}
	}
}
