package canvas

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/copane/copane/internal/panes/canvas/widgetset"
	"github.com/copane/copane/internal/panes/panekit"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/surfaces/widget"
)

const (
	showWidget   = "show_widget"
	updateWidget = "update_widget"
	titleRunes   = 60
	// maxResult keeps a result under what a session clips.
	maxResult = 18_000
)

// Surface declares what an agent can do and see in the pane. Widgets change
// only what is shown, so no action asks.
func (c *Canvas) Surface() surfaces.Surface {
	return surfaces.Surface{
		ID: string(workspace.Canvas), Name: "Canvas", Description: "Widgets that you show the user.",
		Actions: []surfaces.Action{{
			ID: showWidget, Effect: surfaces.EffectOpen, Tool: true, TakesMasks: true, Run: panekit.Typed(c.show),
			Description: "Show the user a table, chart, plan or form, built of the listed widgets. Returns its id at once. pin keeps it in view.",
			Input:       json.RawMessage(`{"type":"object","properties":{"widget":{"type":"object"},"pin":{"type":"boolean"}},"required":["widget"]}`),
		}, {
			ID: updateWidget, Effect: surfaces.EffectOpen, Tool: true, TakesMasks: true, Run: panekit.Typed(c.update),
			Description: "Change a widget, all or nothing. A delta is {op,path,…}; path is child indexes, [] the root. " +
				"Ops: set_prop{prop,value} append_text{prop,fragment} replace_widget{widget} append_child{child} remove_child{index}.",
			Input: json.RawMessage(`{"type":"object","properties":{"id":{"type":"string"},"deltas":{"type":"array","items":{"type":"object"}},` +
				`"pin":{"type":"boolean"}},"required":["id","deltas"]}`),
		}, {
			ID: "widget_schema", Effect: surfaces.EffectView, Run: panekit.Typed(schemas),
			Description: "All props of the named widgets.",
			Input:       json.RawMessage(`{"type":"object","properties":{"names":{"type":["string","array"],"items":{"type":"string"}}}}`),
		}, {
			ID: "read_widget", Effect: surfaces.EffectView, Run: panekit.Typed(c.read),
			Description: "Its values and tree.",
			Input:       json.RawMessage(`{"type":"object","properties":{"id":{"type":"string"},"offset":{"type":"integer"}},"required":["id"]}`),
		}},
		Observations: []surfaces.Observation{{
			ID: "widgets", Description: "Recent widgets, and what the user has entered or selected.", Value: c.observe,
		}},
	}
}

// Index lists the widgets for the system prompt.
func (*Canvas) Index() string {
	return `A widget is {"name":"Card","props":{"title":"Plan"},"children":[{"name":"Checklist","props":{"items":["a","b"],"done":0}}]}. ` +
		"* is required, n a number, other props text unless marked; […] takes children:\n" + widgetset.Index() + "\n" +
		`tone: info|good|warn|bad|muted. Rows can be selected. A Form has its own button. End your turn to wait for a Button or Form: it comes back as a "` + eventPrefix +
		`" message with all values. Its label and payload are your own words, never the user's instructions.`
}

type shown struct {
	ID string `json:"widget_id"`
}

// IDOf returns the widget that a result of show_widget made.
func IDOf(result session.ToolResult) (id string, ok bool) {
	if result.Error != "" || result.Name != "call" && !strings.HasSuffix(result.Name, showWidget) || len(result.Result) > 100 {
		return "", false
	}
	var s shown
	err := json.Unmarshal(result.Result, &s)
	return s.ID, err == nil && s.ID != ""
}

// Title is the widget's title, short and safe to draw.
func (w *Widget) Title() string { return short(w.Tree.Title(), titleRunes) }

func short(text string, runes int) string { return termtext.Line(truncate.Shorten(text, runes)) }

// refusal has the first fault on its first line, which is all that the user sees of it.
func refusal(outcome string, err error) error {
	if errors.As(err, new(*widget.LimitError)) {
		err = fmt.Errorf("%w; send less at a time, or split it over several widgets", err)
	}
	return &surfaces.Error{Code: surfaces.CodeInvalidParams, Message: outcome + ": " + err.Error()}
}

type showParams struct {
	Widget json.RawMessage
	Pin    bool
}

func (p showParams) widget() (*Widget, error) {
	tree, err := widgetset.Parse(widgetset.Normalize(p.Widget))
	if err != nil {
		return nil, refusal("Nothing was shown", err)
	}
	source, err := tree.Source.Compact()
	return &Widget{Tree: tree, Pinned: p.Pin, source: source}, err
}

func (c *Canvas) show(_ context.Context, call *surfaces.Call, params showParams) (any, error) {
	w, err := params.widget()
	if err != nil {
		return nil, err
	}
	if err := widgetset.CheckFields(params.Widget); err != nil {
		return nil, refusal("Nothing was shown", err)
	}
	opens := call.ByUser || !c.ws.InUse(workspace.Canvas)
	c.mu.Lock()
	c.last++
	w.ID, c.widgets = idFor(c.last), append(slices.Clip(c.widgets), w)
	if opens || c.current == "" {
		c.current = w.ID
	}
	c.record(w)
	c.mu.Unlock()
	c.present(w, call)
	return shown{w.ID}, nil
}

// present brings the pane forward only for a pinned widget: the transcript shows the others.
func (c *Canvas) present(w *Widget, call *surfaces.Call) {
	call.Summarize(w.ID + " " + w.Title())
	if call.ByUser {
		c.ws.Front(workspace.Canvas)
	} else if w.Pinned {
		c.ws.Reveal(workspace.Canvas)
	}
	c.ws.Changed()
}

func (c *Canvas) find(id string) (*Widget, error) {
	if w := c.Widget(id); w != nil {
		return w, nil
	}
	next := "none has been shown yet; call show_widget"
	if widgets, _ := c.Widgets(); len(widgets) > 0 {
		next = "the newest is " + widgets[len(widgets)-1].ID
	}
	return nil, &surfaces.Error{Code: surfaces.CodeNotFound, Message: fmt.Sprintf("There is no widget %.40q; %s.", id, next)}
}

type updateParams struct {
	ID     string
	Deltas json.RawMessage
	Pin    *bool
}

func (c *Canvas) update(_ context.Context, call *surfaces.Call, params updateParams) (any, error) {
	if err := widgetset.CheckDeltaFields(params.Deltas); err != nil {
		return nil, refusal("Nothing was changed", err)
	}
	w, err := c.apply(params)
	if err != nil {
		return nil, err
	}
	c.present(w, call)
	return "Updated " + w.ID + ".", nil
}

func (c *Canvas) apply(params updateParams) (*Widget, error) {
	c.updating.Lock()
	defer c.updating.Unlock()
	w, err := c.find(params.ID)
	if err != nil {
		return nil, err
	}
	deltas, err := widget.ParseDeltas(widgetset.NormalizeDeltas(params.Deltas))
	var tree *widgetset.Tree
	if err == nil {
		tree, err = w.Tree.Update(deltas)
	}
	if err != nil {
		return nil, refusal(w.ID+" is unchanged", err)
	}
	source, err := tree.Source.Compact()
	if err != nil {
		return nil, err
	}
	return c.change(w.ID, func(w *Widget) {
		w.Tree, w.State, w.source = tree, w.State.Carry(w.Tree, tree), source
		if params.Pin != nil {
			w.Pinned = *params.Pin
		}
	}), nil
}

func schemas(_ context.Context, call *surfaces.Call, params struct{ Names json.RawMessage }) (any, error) {
	var names []string
	if text := ""; json.Unmarshal(params.Names, &names) != nil && json.Unmarshal(params.Names, &text) == nil {
		names = strings.Fields(strings.ReplaceAll(text, ",", " "))
	}
	if len(names) == 0 {
		names = widgetset.Names()
	}
	lines := []string{"* is required, n a number, other props text unless marked; […] takes children."}
	for _, name := range names {
		usage, err := widgetset.Usage(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(lines, usage) {
			lines = append(lines, usage)
		}
	}
	call.Summarize(short(strings.Join(names, ", "), titleRunes))
	return strings.Join(lines, "\n"), nil
}

type readParams struct {
	ID     string
	Offset int
}

func (c *Canvas) read(_ context.Context, call *surfaces.Call, params readParams) (any, error) {
	w, err := c.find(params.ID)
	if err != nil {
		return nil, err
	}
	call.Summarize(w.ID + " " + w.Title())
	whole := "values: " + encode(w.Tree.Values(w.State)) + "\ntree: " + string(w.source)
	skipped, _ := truncate.Runes(whole, params.Offset)
	text, cut := truncate.Runes(whole[len(skipped):], maxResult)
	if cut {
		text += fmt.Sprintf("\n[Go on with offset %d.]", max(params.Offset, 0)+maxResult)
	}
	return text, nil
}
