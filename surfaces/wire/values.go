package wire

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/copane/copane/surfaces"
)

const (
	// readerAction is added to a surface once a value of it has come shortened.
	readerAction = "read_in_application"
	readerInput  = `{"type":"object","properties":{"observation":{"type":"string"},` +
		`"path":{"type":"string","description":"JSON Pointer"},"offset":{"type":"integer","minimum":0},` +
		`"limit":{"type":"integer","minimum":1}},"required":["observation"],"additionalProperties":false}`
	cutsNamed = 5
)

// takeValues keeps the observations of a result. Of one that was cut to fit, a
// peer that announces has sent the whole, and any other can be asked for the rest.
func (l *link) takeValues(result members) {
	cuts := map[[2]string][]members{}
	for _, cut := range result.object("fit").objects("observations") {
		key := [2]string{cut.text("surface"), cut.text("observation")}
		cuts[key] = append(cuts[key], cut)
	}
	for surface, raw := range result.object("observations") {
		values := as[members](raw)
		for id := range values {
			value := values.value(id)
			if places := cuts[[2]string{surface, id}]; len(places) > 0 {
				if l.discovery.announces.Load() {
					continue
				}
				value = encode(notedData{cutNote(places), value})
				l.remotes.addReader(surface)
			}
			l.observed(surface, id, value, result.number("timestamp"))
		}
	}
}

func (l *link) observed(surface, observation string, value json.RawMessage, at float64) {
	l.setStatus(observation, value)
	l.remotes.update(surface, observation, value, at)
}

func cutNote(cuts []members) string {
	note := "The application shortened this value to fit."
	for _, cut := range cuts[:min(len(cuts), cutsNamed)] {
		path := brief(cut.text("path"))
		note += fmt.Sprintf(" At %q it kept %.0f of %.0f.", path, cut.number("kept"), cut.number("total"))
	}
	return note + " The action " + readerAction + " gives any part of the whole."
}

// addReader mounts a surface again with the action that reads its values in parts.
func (rs *remotes) addReader(surface string) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	r := rs.byID[surface]
	if r == nil || r.hasReader {
		return
	}
	r.hasReader = true
	r.surface.Actions = append(r.surface.Actions, rs.link.readerOf(surface))
	r.withdraw()
	_ = rs.mount(r) // a refusal is kept in r.fault
	rs.showStatus()
}

// readerOf passes a call on to the "read" action of the peer's own runtime.
func (l *link) readerOf(surface string) surfaces.Action {
	return surfaces.Action{
		ID: readerAction, Effect: surfaces.EffectView, Input: json.RawMessage(readerInput),
		Description: "Read part of an observation that the application shortened. Lists come in pages.",
		Run: func(ctx context.Context, call *surfaces.Call) (any, error) {
			params := as[members](call.Params)
			params["surface"] = encode(surface)
			r := request{SurfaceID: runtimeID, ActionID: "read", Params: encode(params), TurnID: call.TurnID}
			result, err := l.query(ctx, r)
			return outcomeOf(result.members, err)
		},
	}
}
