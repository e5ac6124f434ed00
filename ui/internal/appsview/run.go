package appsview

import (
	"context"
	"encoding/json"
	"slices"
	"sync/atomic"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
)

// shownChars bounds what is wrapped of an answer. Copying takes all of it.
const shownChars = 50_000

// A run is an action or a read that the user started, and then its answer.
type run struct {
	stop     context.CancelFunc // nil once it has ended
	progress atomic.Pointer[string]
	text     string
	shown    string
	failed   bool
	params   string // as last sent
}

func (r *run) heading() (theme.Style, string, string) {
	switch progress := r.progress.Load(); {
	case r.stop != nil && progress != nil:
		return theme.Warn, "◌ Running", *progress
	case r.stop != nil:
		return theme.Warn, "◌ Running", ""
	case r.failed:
		return theme.Bad, "✗ Failed", r.shown
	}
	return theme.Good, "✓ Done", r.shown
}

func (v *view) running(r row) bool { return v.runs[r.key()] != nil && v.runs[r.key()].stop != nil }

func (v *view) start(r row, outcome *run, work func(context.Context) (string, error)) {
	ctx, stop := context.WithCancel(context.Background())
	outcome.stop, v.runs[r.key()], v.details.list = stop, outcome, pane.List{}
	v.host.Go(func() func() {
		defer stop()
		text, err := work(ctx)
		if err != nil {
			text = err.Error()
		}
		shown, cut := truncate.Runes(text, shownChars)
		if cut {
			shown += "\n… Copy it for the rest."
		}
		return func() { outcome.stop, outcome.text, outcome.shown, outcome.failed = nil, text, shown, err != nil }
	})
}

func (v *view) call(r row, params string) {
	outcome := &run{params: params}
	v.start(r, outcome, func(ctx context.Context) (string, error) {
		return v.state.Run(ctx, r.action, json.RawMessage(params), func(p surfaces.Progress) {
			outcome.progress.Store(&p.Message)
			v.host.Redraw()
		})
	})
}

// ask collects the required params. With none, a stray Enter or click must not run a write.
func (v *view) ask(r row) {
	params := slices.DeleteFunc(paramsOf(r.action.Input), func(p param) bool { return !p.required })
	if len(params) == 0 && r.action.Asks {
		v.host.Confirm("Run "+r.id, "run", pane.Paragraph(r.about), func() { v.call(r, "{}") })
		return
	}
	v.fill(r, params, map[string]json.RawMessage{})
}

func (v *view) fill(r row, missing []param, values map[string]json.RawMessage) {
	if len(missing) == 0 {
		params, _ := json.MarshalIndent(values, "", "  ") // each value is valid JSON
		v.call(r, string(params))
		return
	}
	v.host.Ask(termtext.Line(r.action.ID+" · "+missing[0].label()), "", func(answer string) {
		values[missing[0].name] = missing[0].value(answer)
		v.fill(r, missing[1:], values)
	})
}

// edit starts from the last params, so that a refused attempt is not lost.
func (v *view) edit(r row) {
	text := skeleton(paramsOf(r.action.Input))
	if last := v.runs[r.key()]; last != nil && last.params != "{}" {
		text = last.params
	}
	v.host.EditText("params.json", text, func(params string) {
		body := func(width int) []string { return termtext.Break(termtext.Clean(params), width) }
		v.host.Confirm("Run "+r.id, "run", body, func() { v.call(r, params) })
	})
}
