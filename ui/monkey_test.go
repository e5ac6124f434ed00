//go:build unix

package ui

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"github.com/copane/copane/internal/panes/changes"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/ui/internal/dialog"
)

// The monkey gives the interface random input while an erratic model works in
// it. The seed fixes the choices of both, but not how their goroutines
// interleave, so a failure may take a few runs to come back.
//
//	go test ./ui -race -run 'TestMonkey$' -v -timeout 2h -monkey 100000 -seed 2
var (
	monkeySteps = flag.Int("monkey", 2000, "inputs in the monkey test, at the least")
	monkeySeed  = flag.Uint64("seed", 1, "of the monkey test")
	monkeyHang  = flag.Duration("hang", time.Minute, "how long a step of the monkey test may take")
)

const (
	// A round ends with the folder as it began, and no standing permission.
	roundSteps = 400
	// overtime is how many more steps a run may take to reach what it has not yet.
	overtime = 50_000
)

func TestMonkey(t *testing.T) {
	newMonkey(t, false).run(*monkeySteps,
		"turn done", "turn failed", "turn stopped", "input in mid-stream", "queue", "menu", "question", "form",
		"card approved", "card declined", "review", "picker", "prompt", "sheet", "window too small", "browsing",
		"pane files", "pane viewer", "pane changes", "pane run", "pane canvas", "pane apps", "pane workflows",
		"agent's write", "agent's command", "user's write", "user's command", "undo", "job outlives its turn",
		"switch to a new chat", "switch to a fork", "switch to a stored chat", "switch to edit a message",
		"switch failed", "switch with input held", "switch with a turn", "switch with a job",
		"switch with a card", "switch with a form", "switch with a workflow")
}

func TestMonkeyThatApprovesNothingChangesNothing(t *testing.T) {
	newMonkey(t, true).run(*monkeySteps/2, "turn done", "review", "write declined", "command declined", "switch")
}

type monkey struct {
	*world
	t      *testing.T
	random *rand.Rand
	// wary leaves out each input that approves.
	wary bool

	planned       []tea.Msg
	typingAhead   bool // what is planned is for the time of a switch
	roundEnd      int
	staying       int // plans for which to keep to the view that has the keys
	width, height int
	typing        bool // the last frame had a caret
	counted       *chatView
	turnsEnded    int
	lastChanged   changes.Turn
	watchdog      *time.Timer

	mu     sync.Mutex
	step   int
	recent []string // inputs
	frame  string
}

func newMonkey(t *testing.T, wary bool) *monkey {
	return &monkey{t: t, wary: wary, random: rand.New(rand.NewPCG(*monkeySeed, 2)), width: 140, height: 40}
}

func (k *monkey) run(steps int, goals ...string) {
	defer crash.Before(func() { fmt.Fprintln(os.Stderr, "a goroutine panicked", k.where()) })()
	k.watchdog = time.AfterFunc(*monkeyHang, func() {
		debug.SetTraceback("all")
		panic("hung " + k.where())
	})
	defer k.watchdog.Stop()
	defer func() {
		if r := recover(); r != nil {
			panic(fmt.Sprint(r, "\n", k.where()))
		}
	}()
	before := goroutines()
	k.world = newWorld(k.t, k.wary)
	k.update(tea.WindowSizeMsg{Width: k.width, Height: k.height})

	for k.step < steps || len(k.tally.lacks(goals)) > 0 && k.step < steps+overtime {
		k.takeStep()
		if fault := k.audit.fault(); fault != "" {
			k.t.Errorf("%s\n%s", fault, k.where())
			break
		}
	}
	if lacking := k.tally.lacks(goals); len(lacking) > 0 && !k.t.Failed() {
		k.t.Errorf("it never reached %q\n%s", lacking, k.where())
	}
	k.t.Logf("in %d steps: %s", k.step, &k.tally)

	k.begin("closing")
	k.close()
	k.watchdog.Stop()
	k.expectNothingLeft(before)
}

func (k *monkey) takeStep() {
	msg := read(k.ui, k.nextInput)
	k.begin(fmt.Sprintf("%T %.40q", msg, fmt.Sprint(msg)))
	if k.step >= k.roundEnd && !k.ui.switching {
		k.roundEnd = k.step + roundSteps
		k.audit.newRound(k.ui.view.chat)
	}
	locked(k.ui, func() {
		if a := &k.ui.view.approval; !a.shownAt.IsZero() && k.random.IntN(4) > 0 {
			a.shownAt = time.Now().Add(-armDelay) // as if the user had taken time to read
		}
	})
	if k.model.streaming.Load() {
		k.tally.add("input in mid-stream")
	}
	k.give(msg)
	if k.random.IntN(4) > 0 {
		k.wake()
	}
	k.audit.inspect()
	k.audit.checkPolicy(k.ui.view.chat.Policy)
	locked(k.ui, k.count)
}

// begin starts a step, and the time that it may take.
func (k *monkey) begin(what string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.step++
	k.recent = append(k.recent[max(len(k.recent)-20, 0):], what)
	k.watchdog.Reset(*monkeyHang)
}

func (k *monkey) where() string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return fmt.Sprintf("at step %d of seed %d, after:\n%s\nThe last frame:\n%s", k.step, *monkeySeed, strings.Join(k.recent, "\n"), termtext.Plain(k.frame))
}

// give passes on an input, and tells the audit what the user means by it.
func (k *monkey) give(msg tea.Msg) {
	var means, title string
	locked(k.ui, func() { means, title = k.meaning(msg) })
	cards := k.ui.view.session.Cards()
	switch {
	case means == "":
		k.update(msg)
		if key, ok := msg.(tea.KeyPressMsg); ok && key.String() == "ctrl+n" && len(cards) > 0 && !k.stillWaits(cards[0].ID) {
			k.tally.add("card declined")
			k.audit.decline(cards[0].Intent)
			if cards[0].Effect == surfaces.EffectFile {
				k.tally.add("write declined")
			} else if cards[0].Action == "run_command" {
				k.tally.add("command declined")
			}
		}
	case k.wary:
	case means == "undo":
		k.audit.undoing(func() { k.undo(msg) })
	case means == "allow":
		k.audit.agree(title, cards)
		k.update(msg)
	case len(cards) == 0:
		k.update(msg)
	default:
		k.audit.permit(cards[0].Intent)
		if k.update(msg); k.stillWaits(cards[0].ID) {
			k.audit.withdraw(cards[0].Intent)
		} else {
			k.tally.add("card approved")
		}
	}
}

// undo confirms one, and waits to hear how it went. Another message can cover that, so not for ever.
func (k *monkey) undo(confirm tea.Msg) {
	sheet := read(k.ui, k.ui.window.dialogs.Top).(*dialog.Sheet)
	k.update(confirm)
	if !read(k.ui, sheet.Closed) { // the key was taken for stray typing
		return
	}
	for deadline := time.Now().Add(*monkeyHang / 4); time.Now().Before(deadline); <-time.After(2 * time.Millisecond) {
		k.update(wakeMsg{})
		if said := read(k.ui, func() string { return k.ui.window.message.text }); strings.HasPrefix(said, "Undone") {
			k.tally.add("undo")
			return
		} else if strings.Contains(said, "nothing was undone") {
			return
		}
	}
	k.tally.add("undo unheard of")
}

// meaning lists the only inputs that may lead to an agent's write, or to an undo. title is that of the sheet.
func (k *monkey) meaning(msg tea.Msg) (means, title string) {
	key, _ := msg.(tea.KeyPressMsg)
	top := k.ui.window.dialogs.Top()
	sheet, _ := top.(*dialog.Sheet)
	picker, _ := top.(*dialog.Picker)
	_, click := msg.(tea.MouseClickMsg)
	switch name := key.String(); {
	case k.ui.switching:
	case picker != nil && picker.Title == "Commands" && k.ui.view.approval.reviewing:
		if click || name == "enter" || name == "tab" { // the palette lists the review's own approval
			return "approve", ""
		}
	case top == nil && (name == "ctrl+y" || name == "enter" && k.ui.view.approval.reviewing):
		return "approve", ""
	case name != "enter" || sheet == nil:
	case strings.HasPrefix(sheet.Title, "Allow"):
		return "allow", sheet.Title
	case strings.HasPrefix(sheet.Title, "Undo"):
		return "undo", sheet.Title
	}
	return "", ""
}

func (k *monkey) stillWaits(cardID string) bool {
	cards := k.ui.view.session.Cards()
	return len(cards) > 0 && cards[0].ID == cardID
}

// wake lets the model go on by a piece, and the interface catch up.
func (k *monkey) wake() {
	k.model.tick()
	runtime.Gosched()
	k.update(wakeMsg{})
}

// update drops the commands for Bubble Tea, so nothing quits, suspends or reaches the clipboard.
func (k *monkey) update(msg tea.Msg) {
	if size, ok := msg.(tea.WindowSizeMsg); ok {
		k.width, k.height = size.Width, size.Height
	}
	k.ui.Update(msg)
	view := k.ui.View()
	k.mu.Lock()
	k.frame, k.typing = view.Content, view.Cursor != nil
	k.mu.Unlock()

	rows := strings.Split(view.Content, "\n")
	if len(rows) > k.height {
		k.audit.fail("%d rows on a screen of %d", len(rows), k.height)
	}
	for y, row := range rows {
		if cells := termtext.Width(row); cells > k.width {
			k.audit.fail("row %d has %d cells on a screen of %d: %q", y, cells, k.width, row)
		}
		if !onlyTextAndColours(row) {
			k.audit.fail("row %d holds a control sequence: %q", y, row)
		}
	}
	if c := view.Cursor; c != nil && (c.X < 0 || c.Y < 0 || c.X >= k.width || c.Y >= k.height) {
		k.audit.fail("the cursor is at %d,%d on a screen of %dx%d", c.X, c.Y, k.width, k.height)
	}
}

func onlyTextAndColours(row string) bool {
	for first := true; ; first = false {
		text, rest, more := strings.Cut(row, "\x1b[")
		if !first {
			var colour bool
			if text, colour = strings.CutPrefix(strings.TrimLeft(text, "0123456789;:"), "m"); !colour {
				return false
			}
		}
		if strings.ContainsFunc(text, unicode.IsControl) {
			return false
		}
		if row = rest; !more {
			return true
		}
	}
}

// count notes where the step has left the user.
func (k *monkey) count() {
	v := k.ui.view
	status := v.session.Status()
	if v != k.counted {
		k.counted, k.turnsEnded = v, 0
	}
	if status.Ended != k.turnsEnded {
		k.turnsEnded = status.Ended
		switch status.Last {
		case session.Failed:
			k.tally.add("turn failed")
		case session.Stopped:
			k.tally.add("turn stopped")
		default:
			k.tally.add("turn done")
		}
	}
	if top := v.dialogs.Top(); top != nil {
		k.tally.add(strings.ToLower(strings.TrimPrefix(fmt.Sprintf("%T", top), "*dialog.")))
		return
	}
	focus := v.stage.Arrangement().Focus
	_, asked := v.session.Question()
	for place, there := range map[string]bool{
		"pane " + string(focus): !v.approval.reviewing,
		"review":                v.approval.reviewing,
		"browsing":              v.browsing,
		"question":              asked,
		"form":                  focus == "apps" && v.chat.Panes.Apps.Forms.Waiting() != nil,
		"queue":                 v.composer.Queued() > 0,
		"menu":                  v.composer.View().Menu != nil,
		"window too small":      k.width < leastWidth || k.height < leastHeight,
		"job outlives its turn": !status.Running && k.agentsJobRuns(),
	} {
		if there {
			k.tally.add(place)
		}
	}
}

// expectNothingLeft waits for every child to end, and every goroutine that was not there before.
func (k *monkey) expectNothingLeft(before map[string]string) {
	ran, ended := k.shell.wait(*monkeyHang / 4)
	if !ended {
		k.t.Error("a child process outlived the program")
	}
	if k.audit.conclude(ran); !k.t.Failed() && k.audit.fault() != "" {
		k.t.Error(k.audit.fault())
	}
	for deadline := time.Now().Add(*monkeyHang / 4); ; <-time.After(5 * time.Millisecond) {
		left := goroutines()
		maps.DeleteFunc(left, func(id, _ string) bool { return before[id] != "" })
		if len(left) == 0 {
			return
		}
		if time.Now().After(deadline) {
			k.t.Fatalf("%d goroutines outlived the program:\n\n%s", len(left), strings.Join(slices.Sorted(maps.Values(left)), "\n\n"))
		}
	}
}

// goroutines returns the stack of each, by its id.
func goroutines() map[string]string {
	dump := make([]byte, 8<<20)
	stacks := map[string]string{}
	for stack := range strings.SplitSeq(string(dump[:runtime.Stack(dump, true)]), "\n\n") {
		id, _, _ := strings.Cut(stack, "[")
		stacks[id] = stack
	}
	return stacks
}

// A tally counts what a run has reached.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (t *tally) add(what string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	t.counts[what]++
}

func (t *tally) lacks(goals []string) []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(goals), func(goal string) bool { return t.counts[goal] > 0 })
}

func (t *tally) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var parts []string
	for _, what := range slices.Sorted(maps.Keys(t.counts)) {
		parts = append(parts, fmt.Sprint(what, " ", t.counts[what]))
	}
	return strings.Join(parts, ", ")
}
