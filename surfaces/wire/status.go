package wire

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/surfaces/internal/oui"
)

type reporter func(surfaces.Progress)

// statusID names the undeclared observation that holds the progress of a call's action.
func (c *call) statusID() string { return c.SurfaceID + ":" + c.ActionID + ":status" }

// setStatus passes the value to the calls whose status the observation is, in place of any that is unread.
func (l *link) setStatus(observation string, value json.RawMessage) {
	if value == nil || !strings.HasSuffix(observation, ":status") {
		return
	}
	for _, c := range l.calls.Values() {
		if c.statusID() == observation {
			channel.Replace(c.status, value)
		}
	}
}

// pollStatus reads the status of a job from a peer that sends no updates.
func (l *link) pollStatus(ctx context.Context, c *call) {
	params := encode(map[string]string{"surface": c.SurfaceID, "observation": c.statusID()})
	for channel.Sleep(ctx, statusInterval) {
		result, err := l.query(ctx, request{SurfaceID: runtimeID, ActionID: "read", Params: params, TurnID: c.TurnID})
		if err != nil || !result.flag("success") && result.object("error").text("code") != surfaces.CodeNotFound {
			return
		}
		l.setStatus(c.statusID(), result.object("data").value("value"))
	}
}

// endsWithoutResult knows the status of an async action that has nothing to poll.
func endsWithoutResult(status members) bool {
	return status.text("status") == "dispatched" && string(status["interim"]) == "false"
}

// progressOf puts a status in words. Its members are the application's own choice, so each simple one is shown.
func progressOf(status json.RawMessage) surfaces.Progress {
	tree, _ := oui.Parse(status) // it is part of a frame that parsed
	var parts []string
	if text, ok := tree.(string); ok {
		parts = append(parts, text)
	}
	counts := as[members](status)
	progress := surfaces.Progress{Done: as[int](counts["done"]), Total: as[int](counts["total"])}
	for name, value := range oui.AsObject(tree).All() {
		switch value := value.(type) {
		case string:
			switch {
			case name == "status" && value == "polling":
				parts = append(parts, "working")
			case name == "status" || name == "message":
				parts = append(parts, value)
			case name != "requestId":
				parts = append(parts, name+": "+value)
			}
		case oui.Number:
			switch n := value.Float(); {
			case name == "progress" && (n == 0 || 1 <= n && n <= 100):
				parts = append(parts, fmt.Sprintf("%.0f%%", n))
			case name == "done" && progress.Total > 0:
				parts = append(parts, fmt.Sprintf("%d of %d", progress.Done, progress.Total))
			case name != "total" || counts["done"] == nil:
				parts = append(parts, name+": "+string(value))
			}
		}
	}
	progress.Message = brief(strings.Join(parts, " · "))
	return progress
}
