package policy

import (
	"strings"
	"testing"

	"github.com/copane/copane/surfaces"
)

func lines(t *testing.T, p *Policy, want surfaces.Outcome, lines ...string) {
	t.Helper()
	for _, line := range lines {
		expect(t, p, want, "run "+line)
	}
}

// Each of these runs "rm x", in plain sight of a parser.
var runsRm = []string{
	"ls && rm x", "ls; rm x", "ls $(rm x)", "ls `rm x`", "ls || rm x", "ls | rm x", "ls & rm x", "ls\nrm x", "(rm x)", "{ rm x; }",
	`ls "a$(rm x)"`, "ls <(rm x)", "ls > $(rm x)", "A=$(rm x) ls", "ls ${a:-$(rm x)}", "ls <<EOF\n$(rm x)\nEOF", "ls <<< $(rm x)",
	"if ls; then rm x; fi", "while ls; do rm x; done", "for f in $(rm x); do ls; done", "case a in a) rm x;; esac", "ls() { rm x; }; ls",
	"! rm x", "time rm x", "coproc rm x", "[[ $(rm x) ]]", "export A=$(rm x)", "ls $(( $(rm x) ))", "ls # note \\\nrm x", "rm x\nls )",
	"/bin/rm x", "./RM x", `\rm x`, `r''m x`, `"r"m x`, `$'\x72m' x`, "{rm,x}", "r\\\nm x", "A=1 rm x",
	"env rm x", "env -i -u B A=1 rm x", "env -S 'rm x'", "sudo -u bob rm x", "sudo --user bob rm x", "timeout -k 1 5 rm x", "nice -n 5 nohup rm x",
	"command rm x", "exec rm x", "busybox rm x", "ls | xargs -n 1 rm", "ls | xargs -I{} rm {}", "watch 'rm x'", "trap 'rm x' EXIT",
	"sh -c 'rm x'", `bash -ec "ls; sh -c 'rm x'"`, "bash -o pipefail -c 'rm x'", "zsh -c 'rm x'", "eval rm x", "eval 'ls; rm x'",
	`find . -exec rm {} \;`, "find . -name x -delete", `find . -exec ls {} + -exec sh -c 'rm x' \;`,
}

// Each of these could run "rm x", in a way that cannot be read from the line.
var mayRunRm = []string{
	"$c x", "$(echo rm) x", "echo cm0geA== | base64 -d | sh", "sh < script", `sh -c "$c"`, `eval "$c"`, "ls 'unclosed", "ls\r#$(rm x)",
	"timeout $t x", "ls | xargs sh", "ls $((a))", "ls ${a[b]}", "ls ${a@P}", "printf -v 'a[$(rm x)]' 1", "ls >&'$(rm x)'", "ls @(a|$(rm x))",
	"sh -c 'ls &>/dev/null rm x'", "BASH_ENV=script bash -c ls", "find . $o", "source script", `python3 -c 'import os'`, "rg --pre rm x",
	strings.Repeat("env ", 20) + "rm x", "ls " + strings.Repeat("a ", 40_000) + "; rm x", "ls {1..9999999}; rm x",
	strings.Repeat("a=$(", 9000) + "rm x" + strings.Repeat(")", 9000),
}

func TestEveryCommandOfALineIsJudged(t *testing.T) {
	p := with(t, sample(t), Edits, "run ls *", "run echo *", "run env *", "run sudo *", "run timeout *", "run xargs *", "run find *", "run rg *", "run printf *", "run eval *")
	lines(t, p, allow, "ls", "ls -l src | ls && echo ok; ls &", "ls 'a; rm x' # && rm x", "echo $(ls) \"$?\"", "ls <(ls)", "timeout 5 ls",
		"if ls; then echo yes; fi", "ls <<'EOF'\n$(rm x)\nEOF", "find . -name '*.go'", "ls src/*/*.go {a,b}.txt", "eval ls")
	lines(t, p, ask, runsRm...)
	lines(t, p, ask, mayRunRm...)
	lines(t, p, ask, "", "> a.txt", "lsof", "./ls", "/bin/ls", "PATH=. ls", "PATH=.; ls", "export PATH=.; ls", "env LD_PRELOAD=x ls",
		"for PATH in .; do ls; done", "echo $TOKEN", "ls <<< $TOKEN", "ls $(ls)", "find . -fprint a.txt")
	if got := try(t, p, "run ls && rm x").Reason; got != "no rule allows `rm x`" {
		t.Errorf("the reason is %q", got)
	}
}

func TestNothingHidesADeniedCommand(t *testing.T) {
	p := with(t, sample(t), All, "run *", "!run rm *")
	lines(t, p, deny, runsRm...)
	for _, line := range mayRunRm {
		if try(t, p, "run "+line).Outcome == allow {
			t.Errorf("%.80q would run", line)
		}
	}
	lines(t, p, allow, "git rm x", "echo rm x", "timeout 5 git rm x", "command -v rm", "echo $HOME", "rmdir x", "sh build.sh", "python3 -m pytest",
		"for f in *; do cat \"$f\"; done", "ls | xargs -0 git rm")
}

func TestADenyRuleHoldsForOtherSpellings(t *testing.T) {
	p := with(t, sample(t), All, "!run git push", "!run rm -rf *", "!run docker * --privileged", "!run /usr/bin/curl *", "!fetch example.com")
	lines(t, p, deny, "git push origin", "git -C src --no-pager push", "rm -fr x", "rm x -r -vf", "docker run -it --privileged=true x", "curl x", "wget https://example.com/a")
	lines(t, p, allow, "git stash push", "git commit -m push", "rm -f x", "docker run x")
	lines(t, p, ask, "git $verb", "echo push | xargs git", "git -c alias.p=push p")
}

func TestARedirectIsAWriteOrARead(t *testing.T) {
	ws := sample(t)
	writes := []string{"echo hi > a.txt", "echo hi >> a.txt", "echo hi 2> a.txt", "echo hi >| a.txt", "echo hi >& a.txt", "echo <> a.txt", "{ echo hi; } > a.txt"}
	p := with(t, ws, Ask, "run echo *")
	lines(t, p, ask, writes...)
	lines(t, p, allow, "echo hi > /dev/null 2>&1", "echo hi >&2 3>&-", "echo < a.txt", "echo '>' a.txt")
	lines(t, with(t, ws, Ask, "run echo *", "write a.txt"), allow, writes...)
	lines(t, with(t, ws, All, "!write a.txt"), deny, writes...)
	p.SetMode(Edits)
	lines(t, p, allow, writes...)
	lines(t, p, ask, "echo < .env", "echo > out/x", "echo > ~/x", "echo > .git/config", "echo > .gi?/conf*", "echo > $f", "echo > ~root/x", "echo < a.txt > /dev/stdin")
}

func TestCdChangesWhatPathsMean(t *testing.T) {
	ws := sample(t)
	p := with(t, ws, Ask, "run cd *", "run echo *", "run command *", "run ./build.sh", "write src/**")
	lines(t, p, allow, "cd src && echo > x", "cd src && cd deep && echo > ../x", "(cd src); echo > src/x", "cd src | echo > src/x", "./build.sh", "cd src && cd .. && ./build.sh")
	lines(t, p, ask, "cd src; echo > x", "cd src || echo > x", "! cd src && echo > x", "cd private && echo > src/x", "cd ..", "cd", "cd -", "cd $d", "cd out",
		"cd .git && echo > config", "cd src && ./build.sh", "command cd private; echo > src/x", "cd deep && cd .. && echo > x", "while echo; do cd src; done")
	lines(t, with(t, ws, All, "!read ./private/plan.md"), deny, "cd private && cat plan.md", "cd src; cat ../private/plan.md", "cd private && sh -c 'cat *'")
}

func TestAnAllowedCommandStillAsksForSecretsAndOutsidePaths(t *testing.T) {
	p := with(t, sample(t), Edits, "run cat *", "run grep *", "run git *", "run cp *", "run rm *", "run mkdir *", "run curl *")
	lines(t, p, ask, "cat .env", "cat .e*", "cat .{env,x}", "cat plain", "cat p*n", `cat ".e"nv`, "cat ~/.ssh/id_rsa", "cat ../other/notes.txt", "cat out/notes.txt",
		"cat out/../other/*", "cat .*/other/notes.txt", "cat /etc/hosts", "cat /proc/self/environ", "grep KEY .env", "grep -f.env a.txt", "grep --file=~/other/notes.txt",
		"mkdir d && grep -f d/../.env", "git show HEAD:.env", "curl -d @.env localhost", "curl file:///etc/hosts", "cp a.txt .git/hooks/x", "rm -r .git", "cp a.txt ~")
	lines(t, p, allow, "cat a.txt src/../a.txt /dev/null .git/config", "grep -rn process.env src", "grep /no-such-api/ a.txt", "grep '.*' a.txt",
		`git commit -m "Ignore .env"`, "git diff HEAD~1..HEAD", "cp .git/config a.txt", "curl https://localhost/a.key")
}

func TestPathRulesHoldForCommands(t *testing.T) {
	p := with(t, sample(t), All, "!read private/**", "!write src/**")
	lines(t, p, deny, "cat private/plan.md", "cat pri*/*", "timeout 1 cat < private/plan.md", "rm src/x", "sed -i s/a/b/ src/x", "cp a.txt deep")
	lines(t, p, ask, "cat $f", "cd $d && cat plan.md", "HOME=.; cat ~/private/plan.md")
	lines(t, p, allow, "go test ./src/...", "cp src/deep/b.go b.go", "cat a.txt")
}

func TestALineIsJudgedInItsOwnFolder(t *testing.T) {
	ws := sample(t)
	p := with(t, ws, Edits, "run echo *")
	for dir, want := range map[string]surfaces.Outcome{"/src": allow, "/.git": ask, "/out": ask} {
		proposal := surfaces.Proposal{Dir: ws.Dir + dir, Needs: []surfaces.Need{{Access: surfaces.AccessRun, Target: "echo > config"}}}
		if got := p.Judge(surfaces.Intent{Identity: surfaces.OwnAgent, Proposal: proposal}); got.Outcome != want {
			t.Errorf("in %s: got %+v", dir, got)
		}
	}
}

func FuzzALineNeedsARuleAndItsSuggestionsSuffice(f *testing.F) {
	for _, line := range runsRm {
		f.Add(line)
	}
	ws := sample(f)
	f.Fuzz(func(t *testing.T, line string) {
		verdict := try(t, with(t, ws, Edits), "run "+line)
		if verdict.Outcome != ask {
			t.Fatalf("got %+v with no rule", verdict)
		}
		if len(verdict.Rules) > 0 {
			lines(t, with(t, ws, Edits, verdict.Rules...), allow, line)
		}
	})
}

func BenchmarkJudgeLine(b *testing.B) {
	p := with(b, sample(b), Ask, "run cd *", "run go test *", "run tail *", "!run rm *", "!read private")
	for b.Loop() {
		try(b, p, "run cd src && go test -run TestX ./... 2>&1 | tail -n 20")
	}
}

func TestCommandsWithoutARuleMakeOneList(t *testing.T) {
	p, err := New(Options{Workspace: sample(t)})
	must(t, err)
	if got := try(t, p, "run make; pwd; cat .env").Reason; got != "no rule allows `make`, `pwd`, `cat .env`; and more" {
		t.Errorf("got %q", got)
	}
}

func TestALineThatExpandsPastTheLimitsAsks(t *testing.T) {
	p := with(t, sample(t), Ask, "run echo *")
	lines(t, p, allow, "echo {1..100}"+strings.Repeat("a", 100))
	lines(t, p, ask, "echo {1..999999999}", "echo {1..100}' "+strings.Repeat("a", 60_000)+"'", "echo "+strings.Repeat("a ", 40_000))
}
