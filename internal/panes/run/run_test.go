//go:build unix

package run

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/surfaces"
)

type args = map[string]any

type rig struct {
	*Run
	t        *testing.T
	gate     *surfaces.Gate
	changed  chan struct{}
	cards    []surfaces.Card
	decision surfaces.Decision
}

// newRig asks about every call that has a need.
func newRig(t *testing.T) *rig {
	t.Parallel()
	return rigIn(t, t.TempDir())
}

func rigIn(t *testing.T, dir string) *rig {
	ws, err := workspace.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{Run: New(ws, nil), t: t, changed: make(chan struct{}, 1), decision: surfaces.Decision{Approve: true}}
	t.Cleanup(r.Close)
	ws.OnChange(func() {
		select {
		case r.changed <- struct{}{}:
		default:
		}
	})
	r.gate = surfaces.NewGate(surfaces.Options{
		Filter: ws.Secrets,
		Judge: func(intent surfaces.Intent) surfaces.Verdict {
			if len(intent.Needs) > 0 {
				return surfaces.Verdict{}
			}
			return surfaces.Verdict{Outcome: surfaces.Allow}
		},
		Ask: func(_ context.Context, card surfaces.Card) surfaces.Decision {
			r.cards = append(r.cards, card)
			return r.decision
		},
	})
	if _, err := r.gate.Mount(r.Surface()); err != nil {
		t.Fatal(err)
	}
	return r
}

func request(action string, params args) surfaces.Request {
	data, _ := json.Marshal(params)
	return surfaces.Request{Surface: "run", Action: action, Params: data}
}

func (r *rig) agent(action string, params args) surfaces.Result {
	return r.gate.Do(r.t.Context(), request(action, params))
}

func (r *rig) user(command string) surfaces.Result {
	return r.gate.DoAsUser(r.t.Context(), request("run_command", args{"command": command}))
}

func (r *rig) until(what string, holds func() bool) {
	r.t.Helper()
	for deadline := time.After(30 * time.Second); !holds(); {
		select {
		case <-r.changed:
		case <-deadline:
			r.t.Fatalf("still waiting until %s", what)
		}
	}
}

func (r *rig) untilPrinted(id string) {
	r.t.Helper()
	r.until(id+" prints", func() bool { return r.Output(id).End > 0 })
}

func (r *rig) job(i int) Job {
	jobs, _ := r.Jobs()
	return jobs[i]
}

func (r *rig) observed() string {
	data, _ := json.Marshal(r.observe())
	return string(data)
}

func text(result surfaces.Result) string {
	var s string
	_ = json.Unmarshal(result.Data, &s)
	return s
}

func (r *rig) expect(result surfaces.Result, code string, parts ...string) {
	r.t.Helper()
	got, all := "", text(result)
	if result.Error != nil {
		got, all = result.Error.Code, all+result.Error.Message
	}
	if got != code {
		r.t.Errorf("code %q, want %q: %s", got, code, all)
	}
	for _, part := range parts {
		if !strings.Contains(all, part) {
			r.t.Errorf("%q is not in %q", part, all)
		}
	}
}

// holder returns the start of a shell line whose processes all hold a pipe
// open, and a function that waits until none does.
func (r *rig) holder() (prefix string, gone func()) {
	fifo := filepath.Join(r.ws.Dir, "held")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		r.t.Fatal(err)
	}
	closed := make(chan struct{})
	go func() {
		_, _ = os.ReadFile(fifo)
		close(closed)
	}()
	return "exec 3>held; ", func() {
		r.t.Helper()
		select {
		case <-closed:
		case <-time.After(20 * time.Second):
			r.t.Error("a process is still running")
		}
	}
}

const stubborn = `sh -c 'trap "" TERM; echo up; sleep 999'; echo never`

func TestTheResultHasStatusAndPlainOutput(t *testing.T) {
	r := newRig(t)
	command := `printf '\033[31mred\033[m\n'; echo err >&2; cat; pwd; echo $PAGER`
	r.expect(r.agent("run_command", args{"command": command}), "", "[j1: exit 0, ", "red\nerr\n"+r.ws.Dir+"\ncat")
	if card := r.cards[0]; card.Text != command || card.Dir != r.ws.Dir || card.Needs[0].Target != command {
		t.Errorf("card %+v", card)
	}
	if line := r.Output("j1").Line(0).Text; line != "\x1b[31mred\x1b[m" {
		t.Errorf("the pane has %q", line)
	}
	r.expect(r.agent("run_command", args{"command": "echo why; exit 3"}), surfaces.CodeJobFailed, "exit 3", "why")
	r.expect(r.agent("run_command", args{"command": "kill -KILL $$"}), surfaces.CodeJobFailed, "exit 137", "(no output)")
}

func TestBadInputIsExplained(t *testing.T) {
	r := newRig(t)
	for command, want := range map[string]string{"\n": "empty", "a\x00": "NUL", strings.Repeat("x", maxCommand+1): "limit"} {
		r.expect(r.agent("run_command", args{"command": command}), surfaces.CodeExecution, want)
	}
	r.expect(r.agent("stop_command", args{"id": "j9"}), surfaces.CodeExecution, "no job")
	if err := os.Remove(r.ws.Dir); err != nil {
		t.Fatal(err)
	}
	r.expect(r.agent("run_command", args{"command": "true"}), surfaces.CodeJobFailed, "could not start")
}

func TestARevisedCommandSaysWhatRan(t *testing.T) {
	r := newRig(t)
	r.decision.Revision = new("echo second\n")
	r.expect(r.agent("run_command", args{"command": "echo first"}), "", "What ran:\necho second\n", "]\nsecond")
}

func TestLongOutputHasBothEndsAndCanBePaged(t *testing.T) {
	r := newRig(t)
	result := r.agent("run_command", args{"command": "seq 30000"})
	r.expect(result, "", "]\n1\n2\n", "of 30000 are left out", `"offset":10001`, "29999\n30000")
	if size := len(result.Data); size > 20_000 {
		t.Errorf("%d bytes", size)
	}
	r.expect(r.agent("read_output", args{"id": "j1", "offset": 15000, "limit": 2}), "", "Go on with offset 15002.]\n15000\n15001")
	r.expect(r.agent("read_output", args{"id": "1", "limit": 1}), "", "]\n30000")
	r.expect(r.agent("read_output", args{"id": "j1", "offset": 1, "limit": 1}), "", "no longer kept", "]\n10001")
	r.expect(r.agent("read_output", args{"id": "j1", "offset": 30001}), surfaces.CodeExecution, "30000 lines")
}

func TestATimeOutEndsAProcessThatIgnoresTERM(t *testing.T) {
	r := newRig(t)
	hold, gone := r.holder()
	r.expect(r.agent("run_command", args{"command": hold + stubborn, "timeout_s": 1}), surfaces.CodeTimeout, "timed out", "timeout_s")
	gone()
}

func TestStoppingTheTurnReturnsTheOutputAndEndsTheProcess(t *testing.T) {
	r := newRig(t)
	hold, gone := r.holder()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	j, err := r.start(hold+stubborn, false, 0, nil)
	if err != nil {
		t.Fatal(err)
	}
	r.untilPrinted("j1")
	stop()
	if state := r.wait(ctx, j); report(state, r.Output("j1"), r.mask) != headline(state)+"\nup" || state.State != Stopped {
		t.Errorf("got %+v", state)
	}
	gone()
}

func TestCloseEndsEveryJob(t *testing.T) {
	r := newRig(t)
	hold, gone := r.holder()
	r.user(hold + stubborn)
	r.untilPrinted("j1")
	r.Close()
	gone()
	r.expect(r.user("true"), surfaces.CodeSurfaceNotMounted, "closing")
}

func TestAChildThatHoldsThePipeDoesNotHangTheCall(t *testing.T) {
	r := newRig(t)
	hold, gone := r.holder()
	r.expect(r.agent("run_command", args{"command": hold + "sleep 999 & echo started"}), "", "exit 0", "still running", "started")
	r.expect(r.agent("stop_command", args{"id": "j1"}), "", "Stopped")
	gone()
}

func TestAChildThatWritesElsewhereEndsWithCopane(t *testing.T) {
	r := newRig(t)
	hold, gone := r.holder()
	r.expect(r.agent("run_command", args{"command": hold + "sleep 999 >/dev/null 2>&1 & echo started"}), "", "exit 0", "still running")
	r.Close()
	gone()
}

func TestABackgroundFailureIsAFailure(t *testing.T) {
	r := newRig(t)
	started := r.agent("run_command", args{"command": "echo oops; false", "background": true})
	r.expect(started, "", "job j1")
	r.expect(<-started.Final, surfaces.CodeJobFailed, "oops")
}

func TestOnlyStoppingTheUsersJobAsks(t *testing.T) {
	r := newRig(t)
	own := r.agent("run_command", args{"command": "yes", "background": true})
	r.user("sleep 999")
	r.until("yes has flooded", func() bool { return r.Output("j1").First > 0 })
	if seen := r.observed(); len(seen) > 300 || !strings.Contains(seen, `"by":"user"`) {
		t.Errorf("observed %s", seen)
	}
	r.cards, r.decision = nil, surfaces.Decision{}
	r.expect(r.agent("stop_command", args{"id": "j1"}), "", "Stopped")
	r.expect(<-own.Final, surfaces.CodeStopped)
	if result := r.agent("stop_command", args{"id": "j2"}); result.Error == nil || len(r.cards) != 1 || !r.job(1).Alive() {
		t.Errorf("result %+v, cards %+v", result, r.cards)
	}
}

func TestTheAgentDoesNotMoveAPaneInUse(t *testing.T) {
	r := newRig(t)
	<-r.user("true").Final
	if front := r.ws.Arrangement().Front; front != workspace.Run {
		t.Errorf("%s is in front", front)
	}
	for focus, moves := range map[workspace.Pane]bool{workspace.Run: false, workspace.Agent: true} {
		r.Show("j1")
		r.ws.Focus(focus)
		r.agent("run_command", args{"command": "true"})
		if _, shown := r.Jobs(); (shown > 0) != moves {
			t.Errorf("with the user in %s, job %d shows", focus, shown)
		}
	}
}

func TestJobsAreBounded(t *testing.T) {
	r := newRig(t)
	for range maxFinished + 3 {
		r.agent("run_command", args{"command": "true"})
	}
	if jobs, _ := r.Jobs(); len(jobs) != maxFinished || jobs[0].ID != "j4" {
		t.Errorf("%d jobs from %s", len(jobs), jobs[0].ID)
	}
	for range maxAlive {
		r.expect(r.user("sleep 999"), "")
	}
	r.expect(r.user("true"), surfaces.CodeExecution, "stop one first")
}

func TestAPrivateKeyReachesNoModel(t *testing.T) {
	r := newRig(t)
	body := strings.Repeat("MadeUp00", 8)
	key := fmt.Sprintf("-----BEGIN %[1]s-----\n%[2]s\n%[2]s\n-----END %[1]s-----\n", "PRIVATE KEY", body)
	if err := os.WriteFile(filepath.Join(r.ws.Dir, "notes"), []byte(key), 0o600); err != nil {
		t.Fatal(err)
	}
	whole := text(r.agent("run_command", args{"command": "cat notes"}))
	part := text(r.agent("read_output", args{"id": "j1", "offset": 3, "limit": 1}))
	pointed, _ := r.Source().Resolve(t.Context(), r.job(0).Pointer(2, 2))
	for _, got := range []string{whole, part, pointed.Text, r.observed(), string(r.Save())} {
		if strings.Contains(got, body) || !strings.Contains(got, "[masked]") {
			t.Errorf("got %s", got)
		}
	}
}

func TestTheUsersLookAtASecretFileStaysTheirs(t *testing.T) {
	r := newRig(t)
	if err := os.WriteFile(filepath.Join(r.ws.Dir, ".env"), []byte("A=made-up\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	r.decision = surfaces.Decision{}
	for i, command := range []string{"cat .env", `cat <"./.env"|cat`, "cat .e*"} {
		<-r.user(command).Final
		read := r.agent("read_output", args{"id": r.job(i).ID})
		if strings.Contains(r.observed()+text(read), "made-up") || len(r.cards) != i+1 {
			t.Errorf("%s: observed %s, read %q", command, r.observed(), text(read))
		}
	}
	<-r.user("/bin/echo visible").Final
	if !strings.Contains(r.observed(), `"last":"visible"`) {
		t.Errorf("observed %s", r.observed())
	}
}

func TestColourIsAskedOnlyOfAProgramThatHasTheLineToItself(t *testing.T) {
	t.Setenv("NO_COLOR", "")
	t.Setenv("GIT_CONFIG_COUNT", "")
	for command, want := range map[string]bool{"git diff": true, "git diff > a.patch": false, "git log | wc": false, "make all": false} {
		if got := strings.Contains(strings.Join(environment(command), " "), "always"); got != want {
			t.Errorf("%s: %v", command, got)
		}
	}
}

func TestOutputCanBePointedAt(t *testing.T) {
	r := newRig(t)
	<-r.user("seq 5").Final
	<-r.user("true").Final
	var found []reference.Candidate
	if err := r.Source().Search(t.Context(), "sq", func(c []reference.Candidate) { found = c }); err != nil || len(found) != 1 {
		t.Fatalf("found %+v, %v", found, err)
	}
	for p, want := range map[reference.Pointer]string{found[0].Pointer: "]\n1\n2\n3\n4\n5", r.job(0).Pointer(2, 3): "]\n2\n3"} {
		if content, err := r.Source().Resolve(t.Context(), p); err != nil || !strings.HasSuffix(content.Text, want) {
			t.Errorf("%+v: %q, %v", p, content.Text, err)
		}
	}
	for _, p := range []reference.Pointer{{ID: "j7"}, {ID: "j1", Path: "L9"}, {ID: "j1", Path: "x"}} {
		if _, err := r.Source().Resolve(t.Context(), p); err == nil {
			t.Errorf("%+v resolves", p)
		}
	}
}

func TestFinishedJobsAreRestored(t *testing.T) {
	r := newRig(t)
	<-r.user(`seq 5000; printf '\033[31mend\n'; exit 2`).Final
	r.user("sleep 999")
	data := r.Save()

	restored := New(r.ws, nil)
	defer restored.Close()
	if restored.Load(json.RawMessage(`{"jobs":7}`)) == nil || restored.observe() != nil {
		t.Error("a bad record must fail and change nothing")
	}
	if err := restored.Load(data); err != nil {
		t.Fatal(err)
	}
	jobs, shown := restored.Jobs()
	if o := restored.Output("j1"); len(jobs) != 1 || shown != 0 || jobs[0].Exit != 2 || o.First == 0 || o.Line(5000).Text != "\x1b[31mend\x1b[m" {
		t.Errorf("jobs %+v, lines %d-%d", jobs, o.First, o.End)
	}
	if j, err := restored.start("true", true, 0, nil); err != nil || j.ID != "j3" {
		t.Errorf("next job %+v, %v", j, err)
	}
}

func TestAJobThatIsAliveGoesOnInTheNextPane(t *testing.T) {
	r := newRig(t)
	next := rigIn(t, r.ws.Dir)
	<-next.user("echo stays").Final
	<-next.user("echo gives way").Final
	<-r.user("true").Final
	final := r.user("mkfifo go; echo before; cat go; exit 3").Final
	<-r.user("true").Final
	r.untilPrinted("j2")

	r.HandOver(next.Run, func() {})
	r.expect(r.user("true"), surfaces.CodeSurfaceNotMounted)
	r.Close()
	if jobs, shown := next.Jobs(); len(jobs) != 2 || jobs[0].Command != "echo stays" || !jobs[shown].Alive() {
		t.Fatalf("job %d shows of %+v", shown, jobs)
	}
	if err := os.WriteFile(filepath.Join(r.ws.Dir, "go"), []byte("after\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	next.until("the next pane hears of the end", func() bool { return next.job(1).Exit == 3 })
	<-final
	next.expect(next.agent("read_output", args{"id": "j2"}), "", "before", "after")

	next.user("sleep 999")
	last := rigIn(t, r.ws.Dir)
	next.HandOver(last.Run, func() {})
	last.Close()
	if job := last.job(0); job.ID != "j4" || job.Alive() {
		t.Errorf("after its new pane closed, the job is %+v", job)
	}
}

func TestTheUsersLookAtTheEnvironmentStaysTheirs(t *testing.T) {
	r := newRig(t)
	r.decision = surfaces.Decision{}
	for i, command := range []string{"env | grep ^A_KEY", "printenv A_KEY", "export -p | grep A_KEY", `echo "${A_KEY}"`} {
		<-r.user(`export A_KEY=made"-"up; ` + command).Final
		read := r.agent("read_output", args{"id": r.job(i).ID})
		if strings.Contains(r.observed()+text(read), "made-up") || len(r.cards) != i+1 {
			t.Errorf("%s: observed %s, read %q", command, r.observed(), text(read))
		}
	}
	<-r.user("export B=1 && env C=2 echo $PWD >/dev/null; echo visible").Final
	if !strings.Contains(r.observed(), `"last":"visible"`) {
		t.Errorf("observed %s", r.observed())
	}
}
