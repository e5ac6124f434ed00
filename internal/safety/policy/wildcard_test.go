package policy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/copane/copane/surfaces"
)

func TestTheRuleThatACardOffersAllowsOnlyMoreOfTheSame(t *testing.T) {
	ws := sample(t)
	for _, c := range []struct{ card, same, more string }{
		{"gofmt -l .", "gofmt -d -s src", "gofmt -w .; gofmt --w .; gofmt -l -w=true .; gofmt -cpuprofile a.txt ."},
		{"git add a.txt", "git add -A; git add -u src; git add --all .",
			"git add -f .; git add -Af; git add . --force; git add --forc .; git add --f .; git add --chmod=+x .; git add -e"},
		{"git commit -m x", "git commit -am fine; git commit -mnew; git commit -m '- no more'; git commit --no-edit",
			"git commit --amend; git commit --am; git commit -nm x; git commit -anm x; git commit --no-veri; " +
				"git commit --message -m --amend; git commit --message -- -n"},
		{"git diff", "git diff --stat -U5 HEAD~1; git diff --output-indicator-new=x; git diff --no-ext-diff --exit-code",
			"git diff --output=a.txt; git diff --output a.txt; git diff --ext-diff; git diff --ext"},
		{"git log", "git log -n 5 --oneline -p --follow --format=%h; git log -5", "git log --output=a.txt"},
		{"go test ./...", "go test -run X -v -count=1 --race -cover -mod=vendor .",
			"go test -o a.txt; go test --coverprofile=a.txt; go test -test.cpuprofile=a.txt; go test . -update; go test -c; " +
				"go test -exec x; go test --toolexec=x; go test -mod=mod; go test -mod mod; go test -fuzz X; go test -args x"},
		{"go build", "go build -v -tags x ./...; go build -o /dev/null ./...; go build -o=/dev/null",
			"go build -o a.txt; go build -overlay x; go build -gcflags=-cpuprofile=x; go build -o /dev/null -o a.txt"},
		{"dotnet build", "dotnet build -c Release", "dotnet build -t Publish"},
		{"go vet", "go vet -printf=false ./...", "go vet -fix ./...; go vet -vettool=x"},
		{"go doc fmt", "go doc -all fmt", "go doc -http"},
		{"cargo clippy", "cargo clippy --all-targets -- -D warnings -Wclippy::all", "cargo clippy --fix; cargo clippy -Zx"},
		{"cargo test", "cargo test -pcore --release -- --nocapture", "cargo test --config x; cargo test -- --logfile a.txt"},
		{"npm test", "npm test -- --runInBand --forceExit -t x a.js",
			"npm test -- -u; npm test --script-sh=x; npm test --prefix src"},
		{"pnpm lint", "pnpm lint --filter @a/b", "pnpm lint --fix; pnpm lint --write"},
		{"ruff check", "ruff check --select E --diff .", "ruff check --fix; ruff check --add-noqa; ruff check -qo a.txt"},
		{"pytest", "pytest -xvs -kfoo --tb=short -ra -W error src",
			"pytest --basetemp=src; pytest --junitxml a.txt; pytest -xp x; pytest --snapshot-update; pytest @a.txt"},
		{"dotnet test", "dotnet test --no-build -c Release", "dotnet test -o src; dotnet test -p:X=y; dotnet test /p:X=y"},
		{"swift build", "swift build -c release", "swift build -Xswiftc x; swift build --disable-sandbox"},
		{"zig test a.zig", "zig test b.zig", "zig test a.zig --test-cmd x; zig test a.zig -femit-bin=a.txt"},
		{"mix test", "mix test --failed", "mix test --force"},
		{"tree", "tree -aL 2 --noreport", "tree -o a.txt; tree -ao a.txt; tree -R; tree -Ro /dev/null"},
		{"file a.txt", "file -bi a.txt", "file -C -m a.txt; file -bC; file --comp"},
		{"rg x", "rg -n --pretty --pre-glob x y", "rg --pre=rm x; rg --hostname-bin x y"},
		{"mkdir x", "mkdir -p y/z", "mkdir -pm777 y; mkdir --mo=777 y"},
	} {
		offered := try(t, with(t, ws, Ask), "run "+c.card).Rules
		p := with(t, ws, Ask, offered...)
		lines(t, p, allow, strings.Split(c.same, "; ")...)
		lines(t, p, ask, strings.Split(c.more, "; ")...)
	}
}

func TestACommandThatRewritesOrInstallsIsOfferedOnlyAsItIs(t *testing.T) {
	ws := sample(t)
	for _, line := range []string{
		"gofmt -w .", "git add -f a.txt", "cargo fmt --check", "go fmt -n", "zig fmt --check .", "npm version",
		"npm add x", "cargo add x", "yarn add x", "golangci-lint fmt --diff", "zig build", "git lint",
	} {
		if got := try(t, with(t, ws, Ask), "run "+line).Rules; !slices.Equal(got, []string{"run " + line}) {
			t.Errorf("%s: offered %q", line, got)
		}
	}
}

func TestARuleThatNamesAnOptionAllowsItAndNoOther(t *testing.T) {
	p := with(t, sample(t), Ask, "run gofmt -w *", "run git * --amend", "run go test -coverprofile=* *",
		"run go test -exec x *", "run tree -*", "run sed *", "run npm version *")
	lines(t, p, allow, "gofmt -w src", "git commit -a --amend", "go test -coverprofile=c.out .", "go test -exec x .",
		"sed -n 1p a.txt", "npm version")
	lines(t, p, ask, "gofmt -w -cpuprofile x .", "git commit -n --amend", "go test -exec x -exec y", "tree -R",
		"sed -ni 1p a.txt", "sed --in-pl 1p a.txt", "npm version patch", "gofmt -w .git/x.go")
}

func TestAWiderWildcardLeavesTheSameOptionsOut(t *testing.T) {
	ws := sample(t)
	p := with(t, ws, Ask, "run git *", "run timeout *", "run gofmt *")
	lines(t, p, allow, "git -C src add .", "git push -u origin main", "git blame -f -n a.txt", "git checkout -bfix")
	lines(t, p, ask, "git -C src add -f .", "git push -f", "git reset --hard",
		"git -C src -c a=b log", "timeout 5 gofmt -w .")
	if got := try(t, p, "run gofmt -l -w .").Reason; got != "the rule \"run gofmt *\" does not cover `-w`" {
		t.Errorf("the reason is %q", got)
	}
	lines(t, with(t, ws, Ask, "run *"), allow, "gofmt -w .", "git add -f .")
}

func TestAFileThatAnOptionWritesIsHeldToDenyRules(t *testing.T) {
	p := with(t, sample(t), All, "!write a.txt")
	lines(t, p, deny, "git diff --output=a.txt", "go test -coverprofile a.txt", "tree -ao a.txt", "sort -oa.txt",
		"gofmt --w a.txt", "ruff check --fix a.txt", "find . -fprint a.txt")
	lines(t, p, allow, "git diff --output=b.txt a.txt", "gofmt -l a.txt", "sort a.txt")
}

func TestAnEverydayLineDeletesAndOverwritesNothing(t *testing.T) {
	p := with(t, sample(t), Ask)
	for line, want := range map[string]bool{
		"go test ./... 2>&1 | tail -20": true, "cd src && ls": true, "git diff": true,
		"rm a.txt": false, "git checkout .": false, "gofmt -w .": false, "ls > a.txt": false,
		"./deploy": false, "$cmd": false,
	} {
		if p.IsEveryday(line) != want {
			t.Errorf("%s: want %v", line, want)
		}
	}
}

func TestAFileNamedLikeAnOptionIsJudgedAsThatOption(t *testing.T) {
	ws := sample(t)
	p := with(t, ws, Ask, "run gofmt *")
	lines(t, p, allow, "gofmt -l *w*.go")
	must(t, os.WriteFile(filepath.Join(ws.Dir, "-w"), nil, 0o600))
	lines(t, p, ask, "gofmt -l *w", "gofmt {-l,-w} .", `gofmt "-"w .`)
}

func TestNoRuleIsOfferedForAWholeKindOfAnExternalAgentsChanges(t *testing.T) {
	p := with(t, sample(t), Ask)
	for action, want := range map[string][]string{"execute": nil, "edit": nil, "search": {"action acp.search"}} {
		got := p.Judge(surfaces.Intent{Identity: surfaces.OwnAgent, Surface: "acp", Action: action, Confirm: true})
		if got.Outcome != surfaces.Ask || !slices.Equal(got.Rules, want) {
			t.Errorf("%s: got %+v", action, got)
		}
	}
}

func TestADenyRuleThatEndsAsInOtherToolsHolds(t *testing.T) {
	p := with(t, sample(t), All, "!run npm publish:*", "!run rm -rf:*", "!run curl:*", "!run rake db:*")
	lines(t, p, deny, "npm publish", "npm publish --tag x", "rm -fr src", "/usr/bin/curl x", "rake db:drop")
	lines(t, p, allow, "npm test", "rm a.txt", "rake test")
}
