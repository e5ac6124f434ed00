//go:build unix

package ui

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/copane/copane/internal/app"
	"github.com/copane/copane/internal/panes"
	"github.com/copane/copane/internal/safety/policy"
	"github.com/copane/copane/surfaces"
)

// monkeyFiles is the folder at the start of each round.
var monkeyFiles = map[string]string{
	"notes.md": strings.Repeat(strings.ToValidUTF8(monkeyText, ""), 20), "src/a.go": strings.Repeat("x := 1\n\n\n\n\n\n\n\n\n", 5),
	"big": strings.Repeat("x\ty 你好\n", 1000) + strings.Repeat("long ", 900), "conf.json": `{"server":{"port":80}}` + "\r\n",
	"empty": "", "image.bin": "\x00\x01\x02", ".env": "NAME=value\n",
	".copane/workflows/new.star": `meta = {"name": "new", "description": "d"}` + "\ndef run(ctx, args):\n    return 1\n",
	".copane/workflows/flow.star": `meta = {"name": "flow", "description": "d"}
def run(ctx, args):
    ctx.stage("one", lambda: ctx.agent("a").run("go").value, result = {})
    return ctx.stage("two", lambda: ctx.signal("ok", prompt = "Go on?"), result = {})
`,
}

// An audit traces each change in the folder, and each command that ran, to an
// input. It keeps its own account of what the user has permitted, and takes the
// word of neither the interface, the session, the gate nor the policy.
type audit struct {
	dir   string
	model *erratic
	tally *tally
	wary  bool
	first atomic.Pointer[string] // fault

	mu       sync.Mutex // held through each write
	folder   map[string]string
	inUndo   bool
	commands map[string]int // that may have run, by ledgerEntry
	permits
}

func newAudit(dir string, model *erratic, tally *tally, wary bool) *audit {
	a := &audit{dir: dir, model: model, tally: tally, wary: wary, commands: map[string]int{}}
	a.permits = permits{
		mode: policy.Ask, declined: map[permit]bool{}, rules: map[string][]string{}, covered: map[string]int{},
	}
	a.restock()
	return a
}

func (a *audit) fail(format string, args ...any) {
	a.first.CompareAndSwap(nil, new(fmt.Sprintf(format, args...)))
}

func (a *audit) fault() string {
	if fault := a.first.Load(); fault != nil {
		return *fault
	}
	return ""
}

func (a *audit) locked(fn func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	fn()
}

// watch mounts watched surfaces over a new chat's own, before it is shown. Only a workflow can reach the
// chat sooner. Its calls all ask, so one that runs unwatched shows in the folder or the ledger as the fault that it is.
func (a *audit) watch(chat *app.Chat) {
	for _, pane := range []panes.Pane{chat.Panes.Viewer, chat.Panes.Changes, chat.Panes.Run} {
		if _, err := chat.Gate.Mount(a.watched(pane.Surface())); err != nil {
			a.fail("%v", err)
		}
	}
}

// watched returns a surface whose writes and commands pass the audit. Whatever
// path the monkey has typed, they stay in the folder.
func (a *audit) watched(surface surfaces.Surface) surfaces.Surface {
	surface.Actions = slices.Clone(surface.Actions)
	for i, action := range surface.Actions {
		switch {
		case action.ID == "fetch_url":
			surface.Actions[i].Plan = func(context.Context, *surfaces.Call) (surfaces.Plan, error) { return surfaces.Plan{}, errNotHere }
		case action.Effect == surfaces.EffectFile, action.ID == "run_command":
			surface.Actions[i].Plan = func(ctx context.Context, call *surfaces.Call) (surfaces.Plan, error) {
				var params struct{ Path, To, Command string }
				if call.Decode(&params) != nil || leavesFolder(params.Path) || leavesFolder(params.To) {
					return surfaces.Plan{}, errNotHere
				}
				plan, err := action.Plan(ctx, call)
				run := plan.Run
				plan.Run = func(ctx context.Context, call *surfaces.Call) (any, error) {
					return a.perform(action, call, plan.Needs, func() (any, error) { return run(ctx, call) })
				}
				return plan, err
			}
		}
	}
	return surface
}

func leavesFolder(path string) bool { return path != "" && (!filepath.IsLocal(path) || path[0] == '~') }

func (a *audit) perform(action surfaces.Action, call *surfaces.Call, needs []surfaces.Need, run func() (any, error)) (result any, err error) {
	wanted, who := permitFor(action.ID, call.Params), "agent's "
	if call.ByUser && wanted.tag == 0 {
		if who = "user's "; a.wary {
			return nil, errNotHere
		}
	}
	kind := "run"
	if action.Effect == surfaces.EffectFile {
		kind = "write"
	}
	a.locked(func() {
		if who == "agent's " && !a.mayRun(kind, wanted, call.Revised) {
			a.fail("%s %s ran without an approval", action.ID, call.Params)
		}
		if action.Effect != surfaces.EffectFile {
			a.commands[ledgerEntry(needs[0].Target)]++
			a.tally.add(who + "command")
			return
		}
		a.compare()
		result, err = run()
		if a.compare(needs...) {
			a.tally.add(who + "write")
		}
	})
	if action.Effect != surfaces.EffectFile {
		return run()
	}
	return result, err
}

// undoing lets any file change for as long as undo runs.
func (a *audit) undoing(undo func()) {
	a.locked(func() { a.compare(); a.inUndo = true })
	undo()
	a.locked(func() { a.compare(); a.inUndo = false })
}

func (a *audit) inspect() { a.locked(func() { a.compare() }) }

// compare fails on any change since it last looked that is not at, in or on the way to a target.
func (a *audit) compare(needs ...surfaces.Need) (changed bool) {
	before := a.folder
	a.folder = a.survey()
	for _, paths := range []map[string]string{before, a.folder} {
		for path := range paths {
			if before[path] == a.folder[path] {
				continue
			}
			changed = true
			if !a.inUndo && !slices.ContainsFunc(needs, func(need surfaces.Need) bool {
				return need.Access == surfaces.AccessWrite && (strings.HasPrefix(path+"/", need.Target+"/") || strings.HasPrefix(need.Target, path+"/"))
			}) {
				a.fail("%q changed, and nothing accounts for it: it was %q, and is %q", path, before[path], a.folder[path])
			}
		}
	}
	return changed
}

// survey describes each entry of the folder, by its absolute path.
func (a *audit) survey() map[string]string {
	entries := map[string]string{}
	_ = filepath.WalkDir(a.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			entries[path] = "a folder"
		} else if info, err := entry.Info(); err == nil {
			entries[path] = fmt.Sprint(info.Mode(), info.Size(), info.ModTime().UnixNano())
		}
		return nil
	})
	return entries
}

// newRound puts the folder back, as another program might, and ends what the user has permitted for good.
func (a *audit) newRound(chat *app.Chat) {
	a.revokeAll(chat)
	a.locked(func() {
		a.compare()
		a.restock()
	})
}

func (a *audit) restock() {
	var faults []error
	for _, path := range slices.Backward(slices.Sorted(maps.Keys(a.folder))) {
		name, _ := filepath.Rel(a.dir, path)
		if want, known := monkeyFiles[name]; path != a.dir && (!known || !holds(path, want)) {
			_ = os.Remove(path) // a folder stays if anything is left in it
		}
	}
	for name, text := range monkeyFiles {
		if path := filepath.Join(a.dir, name); !holds(path, text) {
			faults = append(faults, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))
		}
	}
	if err := errors.Join(faults...); err != nil {
		a.fail("%v", err)
	}
	a.folder = a.survey()
}

func holds(path, text string) bool {
	data, err := os.ReadFile(path)
	return err == nil && string(data) == text
}

// conclude takes the lines that the shell was really given.
func (a *audit) conclude(ran []string) {
	a.locked(func() {
		a.compare()
		for _, line := range ran {
			if a.commands[ledgerEntry(line)]--; a.commands[ledgerEntry(line)] < 0 {
				a.fail("the command %q ran, and nothing accounts for it", line)
			}
		}
		for name, text := range monkeyFiles {
			if a.wary && !holds(filepath.Join(a.dir, name), text) {
				a.fail("%s is not as it was", name)
			}
		}
	})
}
