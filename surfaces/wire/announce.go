package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"
	"slices"

	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/surfaces/internal/oui"
)

// A state is what a side offers at one moment.
type state struct {
	manifests []manifest
	values    []surfaces.Observed
}

type manifest struct {
	id   string
	text json.RawMessage
}

func (s *side) state() state {
	var now state
	for _, surface := range s.Gate.Surfaces() {
		if s.Offer(surface.ID) {
			now.manifests = append(now.manifests, manifest{surface.ID, encode(manifestOf(surface))})
		}
	}
	now.values = slices.DeleteFunc(s.Gate.Snapshot(math.MaxInt), func(o surfaces.Observed) bool { return now.manifest(o.Surface) == nil })
	return now
}

func (s state) manifest(id string) json.RawMessage {
	if i := slices.IndexFunc(s.manifests, func(m manifest) bool { return m.id == id }); i >= 0 {
		return s.manifests[i].text
	}
	return nil
}

func (s state) value(surface, observation string) json.RawMessage {
	if i := slices.IndexFunc(s.values, func(o surfaces.Observed) bool { return o.Surface == surface && o.Observation == observation }); i >= 0 {
		return s.values[i].Value
	}
	return nil
}

func manifestOf(s surfaces.Surface) oui.Manifest {
	m := oui.Manifest{ID: s.ID, Name: cmp.Or(s.Name, s.ID), Description: s.Description, Actions: []oui.Action{}}
	for _, a := range s.Actions {
		m.Actions = append(m.Actions, oui.Action{
			ID: a.ID, Title: a.Title, Description: a.Description, Input: orJSON(a.Input, oui.NoParams),
			Effect: string(a.Effect), Confirm: a.Confirm, Async: a.Async,
		})
	}
	for _, o := range s.Observations {
		declared := oui.Observation{ID: o.ID, Description: o.Description, Schema: orJSON(o.Schema, "{}")}
		if o.OnRequest {
			declared.UpdateFrequency = "polling"
		}
		m.Observations = append(m.Observations, declared)
	}
	return m
}

func orJSON(raw json.RawMessage, fallback string) json.RawMessage {
	if len(raw) == 0 {
		return json.RawMessage(fallback)
	}
	return raw
}

// announceChanges sends only the latest state, so a busy surface builds no backlog.
func (l *link) announceChanges(changes <-chan struct{}) {
	for channel.Sleep(l.ctx, announceInterval) {
		if channel.Wait(l.ctx, changes) {
			l.announce()
		}
	}
}

func (l *link) announce() {
	l.announceMu.Lock()
	defer l.announceMu.Unlock()
	l.announceLocked()
}

// announceLocked tells the peer what differs from l.announced. The caller holds l.announceMu.
func (l *link) announceLocked() {
	was, now := l.announced, l.side.state()
	l.announced = now
	for _, m := range was.manifests {
		if now.manifest(m.id) == nil {
			l.notify(eventDeregister, notification{SurfaceID: m.id})
		}
	}
	registered := map[string]bool{}
	for _, m := range now.manifests {
		registered[m.id] = !bytes.Equal(was.manifest(m.id), m.text)
		if registered[m.id] {
			l.notify(eventRegister, notification{Surface: m.text})
		}
	}
	for _, o := range now.values {
		if registered[o.Surface] || !bytes.Equal(was.value(o.Surface, o.Observation), o.Value) {
			l.notify(eventUpdate, updateOf(o))
		}
	}
	for _, o := range was.values {
		o.Value = now.value(o.Surface, o.Observation)
		if o.Value == nil && now.manifest(o.Surface) != nil {
			l.notify(eventUpdate, updateOf(o))
		}
	}
}

func updateOf(o surfaces.Observed) notification {
	n := notification{SurfaceID: o.Surface, ObservationID: o.Observation, Value: orJSON(o.Value, "null")}
	if len(o.Value) > observationBudget {
		all, cuts := oui.Fit(bySurface([]surfaces.Observed{o}), observationBudget)
		n.Value, n.Fit = oui.Encode(all.Object(o.Surface).Get(o.Observation)), &fit{Observations: cuts}
	}
	return n
}

// bySurface returns {surface: {observation: value}}.
func bySurface(values []surfaces.Observed) *oui.Object {
	all := &oui.Object{}
	for _, o := range values {
		if !all.Has(o.Surface) {
			all.Set(o.Surface, &oui.Object{})
		}
		value, _ := oui.Parse(o.Value) // the gate encoded it
		all.Object(o.Surface).Set(o.Observation, value)
	}
	return all
}

// handlePull answers observation:request. A value that is never announced comes
// from "read", and one that is not there is null.
func (l *link) handlePull(body members) {
	o := surfaces.Observed{Surface: body.text("surfaceId"), Observation: body.text("observationId")}
	id := body.text("requestId")
	if !isID(o.Surface) || !isID(o.Observation) || len(id) > maxID {
		return
	}
	l.announceMu.Lock()
	defer l.announceMu.Unlock()
	l.announceLocked()
	o.Value = l.announced.value(o.Surface, o.Observation)
	if o.Value == nil {
		params := encode(map[string]any{"surface": o.Surface, "observation": o.Observation, "limit": math.MaxInt32})
		read := as[members](l.side.Gate.Do(l.ctx, surfaces.Request{
			Surface: runtimeID, Action: "read", Params: params, Identity: surfaces.Peer, Sees: l.side.Offer,
		}).Data)
		o.Value = read["rows"]
		if o.Value == nil {
			o.Value = read["value"]
		}
	}
	update := updateOf(o)
	update.RequestID = id
	l.notify(eventUpdate, update)
}
