package workflow

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
	"go.starlark.net/starlark"

	"github.com/copane/copane/internal/sys/crash"
)

// Signals with these prefixes carry the user's messages to agents.
const (
	replyPrefix = "reply."
	tellPrefix  = "tell."
)

func forAgent(name string) bool {
	return strings.HasPrefix(name, replyPrefix) || strings.HasPrefix(name, tellPrefix)
}

// signalWatch is how an attempt learns of signals, which all come through the record.
type signalWatch struct {
	listening sync.Once
	monitor   // held while a signal is taken
}

// listen delivers the user's messages, and wakes whatever awaits a signal, until the attempt ends.
func (r *runner) listen() {
	watcher := r.watchSignals()
	if watcher != nil {
		defer watcher.Close() //nolint:errcheck // nothing is lost
	}
	for more := true; more; more = r.waitForSignal(watcher) {
		r.deliverMessages()
		r.signals.notify()
	}
}

// watchSignals watches the file that a sender touches after each signal. It returns nil if no watch can be set.
func (r *runner) watchSignals() *fsnotify.Watcher {
	path, err := callSignalFile.Call(r.ctx, r.conn, none{})
	if err != nil {
		return nil
	}
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return nil
	}
	if watcher.Add(string(path)) != nil {
		_ = watcher.Close() // it watches nothing
		return nil
	}
	return watcher
}

func (r *runner) waitForSignal(watcher *fsnotify.Watcher) bool {
	if watcher == nil {
		return receive(r.ctx, time.After(time.Second)) == nil
	}
	select {
	case <-watcher.Events:
	case <-watcher.Errors:
	case <-r.ctx.Done():
	}
	return r.ctx.Err() == nil
}

func (r *runner) deliverMessages() {
	signals, err := callSignals.Call(r.ctx, r.conn, none{})
	if err != nil && r.ctx.Err() == nil {
		r.logLine("reading signals: " + err.Error())
	}
	for _, signal := range signals {
		if !forAgent(signal.Name) {
			continue
		}
		_, err := callDropSignal.Call(r.ctx, r.conn, signal)
		if err == nil {
			err = r.router.fromUser(signal.Name, signal.Text)
		}
		if err != nil {
			r.logLine(fmt.Sprintf("%s was not delivered: %v", signal.Name, err))
		}
	}
}

// offer records that the run awaits a signal, as its sender checks the record.
func (r *runner) offer(text string, awaited Awaited) error {
	r.signals.listening.Do(func() { crash.Go(r.listen) })
	return r.saveChange(text, func(s *Snapshot) { s.Awaited = append(s.Awaited, awaited) })
}

func (r *runner) withdraw(name string) {
	_ = r.saveChange("", func(s *Snapshot) { // if this fails, a late signal is kept or logged
		if at := slices.IndexFunc(s.Awaited, func(a Awaited) bool { return a.Name == name }); at >= 0 {
			s.Awaited = slices.Delete(s.Awaited, at, at+1)
		}
	})
}

func (r *runner) signal(a arguments) (starlark.Value, error) {
	var (
		awaited Awaited
		wanted  schema
		id      string
		l       limit
	)
	if err := a.unpack(l.with("name", &awaited.Name, "schema??", &wanted, "prompt??", &awaited.Prompt, "id??", &id)...); err != nil {
		return nil, err
	}
	if err := checkName("the name", awaited.Name); err != nil {
		return nil, a.errorf("%w", err)
	}
	if forAgent(awaited.Name) {
		return nil, a.errorf("names that start with %q or %q are for messages: choose another", replyPrefix, tellPrefix)
	}
	if id == "" {
		// Counted from the last stage, since a reused stage does not wait again.
		series := fmt.Sprintf("signal %s %s%s", r.lastStage(), r.here.frame.path, awaited.Name)
		if r.here.stage == "" {
			series += " after"
		}
		r.counts[series]++
		id = fmt.Sprint(series, " ", r.counts[series])
	}
	awaited.Prompt, awaited.Schema = oneLine(awaited.Prompt), wanted.source
	spec := awaited.Name + " " + string(wanted.source)
	return r.once(a, id, spec, l, func(key string) (json.RawMessage, error) {
		res, found := r.earlier(key, "signal", spec)
		if found {
			return res.Value, nil
		}
		err := r.wait(func(ctx context.Context) error { return r.awaitSignal(ctx, key, &res, awaited, wanted) })
		return res.Value, err
	})
}

func (r *runner) awaitSignal(ctx context.Context, key string, res *result, awaited Awaited, wanted schema) error {
	var failed error
	taken := func() bool {
		failed = r.takeSignal(key, res, awaited.Name, wanted)
		return failed != nil || res.Value != nil
	}
	r.signals.mu.Lock()
	early := taken()
	r.signals.mu.Unlock()
	if early {
		return failed
	}
	text := strings.TrimSpace(awaited.Prompt + " Waiting for: " + Snapshot{ID: r.id}.SignalCommand(awaited.Name) + " VALUE")
	if err := r.offer(text, awaited); err != nil {
		return err
	}
	defer r.withdraw(awaited.Name)
	if err := r.signals.until(ctx, taken); err != nil {
		return err
	}
	return failed
}

// takeSignal fills in res if a signal that fits has come. The caller holds the lock of r.signals.
func (r *runner) takeSignal(key string, res *result, name string, wanted schema) error {
	signals, err := callSignals.Call(r.ctx, r.conn, none{})
	if err != nil {
		return err
	}
	for _, signal := range signals {
		if signal.Name != name {
			continue
		}
		value, mismatch := wanted.read(signal.Text)
		if mismatch == nil {
			res.Value = value
			r.announce("signal " + name + ": received")
			return r.record(key, *res, &signal)
		}
		r.logLine(fmt.Sprintf("signal %s was dropped, as it does not fit: %v", name, mismatch))
		if _, err := callDropSignal.Call(r.ctx, r.conn, signal); err != nil {
			return err
		}
	}
	return nil
}
