package acp

import (
	wire "github.com/coder/acp-go-sdk"

	"github.com/copane/copane/internal/panes/canvas"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

// showPlan keeps one pinned checklist for a conversation. An agent sends its whole plan each time.
func (t *turn) showPlan(entries []wire.PlanEntry) {
	var id string
	t.locked(func() { id = t.planWidget })
	if t.chat.Canvas.Widget(id) == nil {
		id = ""
	}
	request := surfaces.Request{Surface: string(workspace.Canvas), Action: "update_widget"}
	switch {
	case id == "" && len(entries) == 0:
	case id == "":
		request.Action, request.Params = "show_widget", object{"widget": checklist(entries), "pin": true}.encode()
		id, _ = canvas.IDOf(session.ToolResult{Name: request.Action, Result: t.do(t.ctx, request).Data})
		t.locked(func() { t.planWidget = id })
	case len(entries) == 0:
		request.Params = object{"id": id, "deltas": []object{}, "pin": false}.encode()
		t.doQuietly(t.ctx, request)
		t.locked(func() { t.planWidget = "" })
	default:
		request.Params = object{"id": id, "deltas": []object{{"op": "replace_widget", "path": []int{}, "widget": checklist(entries)}}}.encode()
		t.doQuietly(t.ctx, request)
	}
}

func checklist(entries []wire.PlanEntry) object {
	items := make([]object, len(entries))
	for i, entry := range entries {
		status := "todo"
		switch entry.Status {
		case wire.PlanEntryStatusInProgress:
			status = "active"
		case wire.PlanEntryStatusCompleted:
			status = "done"
		}
		items[i] = object{"text": entry.Content, "status": status}
	}
	list := object{"name": "Checklist", "props": object{"items": items}}
	return object{"name": "Card", "props": object{"title": "Plan"}, "children": []object{list}}
}
