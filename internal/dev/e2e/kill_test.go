//go:build unix

package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/copane/copane/internal/dev/testkit"
)

const (
	// grace is how long something may be on screen and still be lost.
	grace       = 500 * time.Millisecond
	victimTurns = 4
)

// A mark is a word that occurs once: t is typed, r is in a reply, and c is in
// a command, which also appends it to the file "effects".
var mark = regexp.MustCompile(`[trc]\d{3}z`)

// TestKillAtAnyMoment runs COPANE_TEST_KILLS rounds. The number of a round is its seed.
func TestKillAtAnyMoment(t *testing.T) {
	t.Parallel()
	rounds, err := strconv.Atoi(os.Getenv("COPANE_TEST_KILLS"))
	if err != nil {
		rounds = 4
	}
	var all tally
	t.Cleanup(func() { t.Log(&all) })
	for seed := range rounds {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			v := &victim{scene: newScene(t), random: rand.New(rand.NewPCG(uint64(seed), 9)), seen: map[string]time.Time{}}
			v.user.Rows = 70
			v.script()
			v.open("--approve", "all")
			v.work(v.random.IntN(90))
			due, late := v.awaitSaved()
			v.look()
			v.Signal(syscall.SIGKILL)
			killed := time.Now()
			v.ExitCode()
			lag := v.oldestLost(killed)
			queued := v.resume(due)
			all.add(len(due), len(v.effects()), queued, late, lag)
		})
	}
}

// A victim is a copane that is kept busy until it is killed.
type victim struct {
	*scene
	random *rand.Rand
	holds  []*testkit.Hold
	marks  int
	seen   map[string]time.Time // when each mark was first on screen
}

func (v *victim) next(kind string) string {
	v.marks++
	return fmt.Sprintf("%s%03dz", kind, v.marks)
}

// script gives each turn two replies with calls between them, and holds back every word.
func (v *victim) script() {
	words := func() (steps []testkit.Step) {
		for range 2 + v.random.IntN(4) {
			hold := v.model.Hold()
			v.holds, steps = append(v.holds, hold), append(steps, hold, testkit.Text(v.next("r")+" "))
		}
		return steps
	}
	for range victimTurns {
		steps := words()
		for range 1 + v.random.IntN(2) {
			steps = append(steps, call("run_command", "command", "echo "+v.next("c")+" >>effects"))
		}
		v.model.Reply(steps...)
		v.model.Reply(words()...)
	}
}

// work types, sends and lets the model go on, in a random order and at a random pace.
func (v *victim) work(moves int) {
	sent, drafted := 0, 0
	for range moves {
		switch n := v.random.IntN(10); {
		case drafted > 0 && sent < victimTurns && (sent == 0 || n < 2):
			v.Press("enter")
			sent, drafted = sent+1, 0
		case sent == 0 || n < 5 && drafted < 3 || len(v.holds) == 0:
			v.Type(v.next("t") + " ")
			drafted++
		default:
			v.holds[0].Release()
			v.holds = v.holds[1:]
		}
		for range v.random.IntN(8) {
			<-time.After(8 * time.Millisecond)
			v.look()
		}
	}
}

func (v *victim) look() {
	for _, m := range mark.FindAllString(v.Screen(), -1) {
		if v.seen[m].IsZero() {
			v.seen[m] = time.Now()
		}
	}
}

// awaitSaved returns the marks that have had their grace. On a machine too busy
// to have saved them it waits, and says so, rather than judge its speed.
func (v *victim) awaitSaved() (due []string, late bool) {
	for m, at := range v.seen {
		if time.Since(at) >= grace {
			due = append(due, m)
		}
	}
	for deadline := time.Now().Add(30 * time.Second); len(v.unsaved(due)) > 0; <-time.After(10 * time.Millisecond) {
		if late = true; time.Now().After(deadline) {
			v.t.Fatalf("never saved: %v", v.unsaved(due))
		}
	}
	return due, late
}

// unsaved opens the database read-only, which leaves recovery from the kill to copane.
func (v *victim) unsaved(marks []string) []string {
	db := v.database("mode=ro")
	defer func() { _ = db.Close() }()
	var saved string
	err := db.QueryRow(`SELECT coalesce(group_concat(body), '') FROM
		(SELECT body FROM messages UNION ALL SELECT text FROM growth UNION ALL SELECT value FROM state)`).Scan(&saved)
	if err != nil {
		v.t.Fatal(err)
	}
	return slices.DeleteFunc(slices.Clone(marks), func(m string) bool { return strings.Contains(saved, m) })
}

// oldestLost measures for how long something had been on screen that the kill took.
func (v *victim) oldestLost(killed time.Time) (lag time.Duration) {
	for _, m := range v.unsaved(slices.Collect(maps.Keys(v.seen))) {
		lag = max(lag, killed.Sub(v.seen[m]))
	}
	return lag
}

func (v *victim) effects() []string {
	data, _ := os.ReadFile(v.user.Path("effects")) // absent until a command has run
	return strings.Fields(string(data))
}

// resume goes on with a new server, which fails the test if anything is sent unasked.
func (v *victim) resume(due []string) (queued bool) {
	v.model = testkit.NewModel(v.t)
	screen := v.open("-c", "--approve", "all").waitAll(due...)
	v.lacks(screen, "queued 1", "damaged")
	queued = strings.Contains(screen, "paused 1")

	v.answer("go on", "Accepted.")
	requests := v.model.Requests()
	if len(requests) != 1 || !strings.Contains(requests[0].LastUser(), "go on") {
		v.t.Fatalf("%d requests, the first ending in %q", len(requests), requests[0].LastUser())
	}
	v.checkNothingRepeats(requests[0])
	return queued
}

func (v *victim) checkNothingRepeats(request testkit.Request) {
	var calls string
	for _, m := range request.Messages {
		calls += fmt.Sprint(m.Calls)
	}
	effects := v.effects()
	for i, m := range effects {
		if slices.Contains(effects[:i], m) {
			v.t.Errorf("ran twice: %s", m)
		}
		if !strings.Contains(calls, m) {
			v.t.Errorf("ran unrecorded, so the model would run it again: %s", m)
		}
	}
	// The draft has just been sent, so a second copy is in the queue or was in the draft.
	screen := v.Screen()
	for _, m := range mark.FindAllString(screen, -1) {
		if m[0] == 't' && strings.Count(screen, m) > 1 {
			v.t.Errorf("sent, and also kept to be sent: %s\n%s", m, screen)
			break
		}
	}
}

// A tally is what the rounds came to. It is reported, and never judged.
type tally struct {
	mu                           sync.Mutex
	marks, effects, queued, late int
	lags                         []time.Duration
}

func (a *tally) add(marks, effects int, queued, late bool, lag time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.marks, a.effects, a.lags = a.marks+marks, a.effects+effects, append(a.lags, lag)
	if queued {
		a.queued++
	}
	if late {
		a.late++
	}
}

func (a *tally) String() string {
	if len(a.lags) == 0 {
		return "no round came to its end"
	}
	slices.Sort(a.lags)
	return fmt.Sprintf("%d kills, %d with a queue; %d words checked; %d commands had run; %d kills waited for a late save; oldest word lost: median %v, worst %v",
		len(a.lags), a.queued, a.marks, a.effects, a.late, a.lags[len(a.lags)/2].Round(time.Millisecond), slices.Max(a.lags).Round(time.Millisecond))
}
