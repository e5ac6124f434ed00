package panes

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
)

func TestEveryActionRefusesAnUnknownParamFromAnyCaller(t *testing.T) {
	ws, err := workspace.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	d, err := New(ws, Options{Instructions: func(string) string { return "" }, OnChange: func() {}})
	if err != nil {
		t.Fatal(err)
	}
	defer d.Close()
	d.OfferFetch(false) // as a sandbox does, which mounts the Viewer again
	for _, surface := range d.Gate.Surfaces() {
		for _, action := range surface.Actions {
			request := surfaces.Request{Surface: surface.ID, Action: action.ID, Params: json.RawMessage(`{"colour":1}`)}
			byUser := d.Gate.DoAsUser(t.Context(), request)
			request.Caller = "a peer"
			for _, result := range []surfaces.Result{byUser, d.Gate.Do(t.Context(), request)} {
				if result.Error == nil || !strings.Contains(result.Error.Message, `unknown param "colour"`) {
					t.Errorf("%s: got %v", action.ID, result.Error)
				}
			}
		}
	}
}
